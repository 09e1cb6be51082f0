use strict;
use warnings;
use B;
use Data::Dumper;
$Data::Dumper::Indent = 0;

my ($used, $unused) = ('12', '12');
my $sum = $used + 0;
print join(' ', $used | '1', $unused | '1'), "\n";

my $copy = $used;
print "a copy: ", $copy & '6', "\n";
$copy = '12';
print "assigned again: ", $copy & '6', "\n";

my @list = ('007', '7');
my %table = (key => '24');
$sum = $list[0] * $table{key};
print join(' ', ++$list[0], $table{key} ^ '1', unpack 'H*', $list[1] ^ '1'), "\n";

for my $text ('12', '1.5', '4e3') {
    my $string = $text;
    $sum = $string + 1;
    my $flags = B::svref_2object(\$string)->FLAGS;
    print "$text: ", join(' ', map { $flags & B->can("SVf_$_")->() ? $_ : () } qw(IOK NOK POK)), ' ', Dumper($string), "\n";
}

my $whole = 1e15;
print "$whole\n";
$sum = $whole + 1;
print "$whole\n";
