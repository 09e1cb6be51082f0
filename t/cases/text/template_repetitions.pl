# The counts of nested groups multiply, and a template that asks for too many passes is refused at once.
use strict;
use warnings;

for my $template ('((x0)20000)20000', 'C((((C X)55)552)55)552', '(((x0)*)1000000)1000000') {
    eval { my $packed = pack $template, 1; 1 } or print "pack: $@";
    eval { my @items = unpack $template, 'abc'; 1 } or print "unpack: $@";
}
print scalar(() = unpack '((a X)300)300', 'abc'), "\n";
