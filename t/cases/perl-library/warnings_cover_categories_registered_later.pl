use warnings;

# Some of these take the spare bits of the mask that is already in force, and some lie past its end.
for my $number (1 .. 6) {
    eval "package Late$number; use warnings::register; sub is_on { warnings::enabled() } 1" or die $@;
    print "Late$number"->can('is_on')->() ? 'on' : 'off', "\n";
}
