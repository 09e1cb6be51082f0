package Upper;
use Filter::Util::Call;
sub import { filter_add(sub { my $status = filter_read(); $main::lines++; s/word/WORD/; $status }) }
BEGIN { *unimport = \&Filter::Util::Call::unimport; $INC{'Upper.pm'} = 1 }

package main;
use Upper;
print "word\n";
no Upper;
print "word\n";
print "$main::lines lines filtered\n";
