BEGIN { $^P |= 0x10 }
use Sub::Util ();

sub plain { 1 }

package Shop;
Sub::Util::set_subname('price', \&main::plain);
print Sub::Util::subname(\&main::plain), "\n";
print $DB::sub{'Shop::price'} =~ s/.*://r, "\n";
