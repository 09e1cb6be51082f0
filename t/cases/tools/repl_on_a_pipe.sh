$PERL -MList::Util=sum --repl 2>&1 <<'INPUT'
my @numbers = (1 .. 3);
sum @numbers
sub double {
    2 * shift
}
double 21
my $text = <<END;
one
END
use strict;
$undeclared
my $ring = bless { list => \@numbers, code => \&double }, 'Ring'; $ring->{self} = $ring
"unfinished
string"
1 +
2 # a comment
1 +* 2
package Other;
__PACKAGE__
:concise $text x 2
if (1) {
INPUT
echo "status $?"
