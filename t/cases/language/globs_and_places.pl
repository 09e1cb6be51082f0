*alias = *original;
print *alias, "\n";
print \$::{original} == \*original ? "same glob\n" : "a copy\n";
our $scrubbed = 1;
undef $::{scrubbed};
print $scrubbed // 'cleared', "\n";

my $object = bless {};
sub items : lvalue { $_[0]{items} }
push @{ $object->items }, 'vivified';
print "@{ $object->{items} }\n";

sub Alias::TIESCALAR { bless \\$_[1], $_[0] }
sub Alias::FETCH     { $${ $_[0] } }
sub Alias::TIEHASH   { bless [] , $_[0] }
tie my $view, 'Alias', my $source;
$source = 'seen through the tie';
print "$view\n";
tie my %tied, 'Alias';
print ref tied($source ? %tied : @ARGV), "\n";

my %fonts = (fixed => { 100 => 'CW' });
print "CW" =~ /^$fonts{fixed}{100}$/ ? "subscript\n" : "quantifier\n";
print -d ('/', 'no such file')[0] ? "slice\n" : "call\n";

%Point::FIELDS = (x => 1);
eval 'my Point $point; $point->{z}';
print $@ =~ s/ at \(eval.*//r;
