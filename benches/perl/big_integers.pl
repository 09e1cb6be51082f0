# Arithmetic on overloaded objects: digits of pi, factorials and modular powers with Math::BigInt.
use strict;
use warnings;
use Math::BigInt only => 'Calc';

sub arctangent_of_inverse {
    my ($inverse, $unit) = @_;
    my $term = $unit / $inverse;
    my $sum  = $term->copy;
    for (my $n = 3; $term; $n += 2) {
        $term /= $inverse * $inverse;
        $sum = $n % 4 == 3 ? $sum - $term / $n : $sum + $term / $n;
    }
    return $sum;
}

my $unit = Math::BigInt->new(10)**1_500;
my $pi   = 4 * (4 * arctangent_of_inverse(5, $unit) - arctangent_of_inverse(239, $unit));

my $factorial = Math::BigInt->new(1);
$factorial *= $_ for 2 .. 1_500;

my $residue = Math::BigInt->new(7)->bmodpow(Math::BigInt->new(2)**300 + 1, $factorial % (Math::BigInt->new(10)**200 + 357));
my $small = Math::BigInt->new(0);
$small = ($small * 31 + $_) % 1_000_003 for 1 .. 8_000;
print substr($pi, 1_480, 10), ' ', length $factorial, ' ', $residue % 1_000_000, " $small\n";
