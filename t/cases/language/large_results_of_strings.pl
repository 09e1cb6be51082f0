# Past 1e15 a float prints with an exponent, which shows whether arithmetic was done in integers.
sub text { "$_[0]" }
my ($large, $unset) = 9223372036854775807;

print "an exponent spells an integer: @{[ map { text($_) + 1 } qw(1e17 -1.5e17 1e19) ]}\n";
print "unless it is too large, or a literal: @{[ text('1e20') + 0, 1e17 ]}\n";
print "a point spells a float: @{[ text('100000000000000000.0') + 0 ]}\n";

print "undef is a float: @{[ $large + $unset, $large - $unset ]}\n";
print "so is what is not wholly a number: @{[ $large - text(''), $large * text('1x'), $large / text('1x') ]}\n";
print "a clean string is not: @{[ $large - text('1') ]}\n";
my $total;
$total += $large;
print "nor is a total that starts undefined: $total\n";
