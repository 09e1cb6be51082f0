# The counts of nested groups multiply, and a template that asks for too many steps is refused at once.
use strict;
use warnings;

my @many_passes = ('((x0)20000)20000', 'C((((C X)55)552)55)552', '(((x0)*)1000000)1000000', '(()20000)20000');
my @long_passes = ('((a a a)10000)10000', '((d100 @0)10000)1000');
for my $template (@many_passes, @long_passes) {
    eval { my $packed = pack $template, 1; 1 } or print "pack: $@";
    eval { my @items = unpack $template, 'abc'; 1 } or print "unpack: $@";
}
print scalar(() = unpack '((a X)300)300', 'abc'), "\n";

# Outside a group, a count beyond the data costs nothing.
print join(',', unpack 'C999999999', 'abc'), "\n";
