use warnings;
$SIG{__WARN__} = sub { print $_[0] };
open my $out, '>:utf8', \my $bytes;
print $out "\x{1F600}\x{D800}\x{FFFE}\x{110000}";
use strict;
my $name = 'STDOUT';
eval { print $name "no\n" };
print $@, 'written: ', length $bytes, "\n";
