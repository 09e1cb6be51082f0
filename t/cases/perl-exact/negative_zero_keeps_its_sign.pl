my $zero = unpack 'd', pack 'Q', 1 << 63;
printf "%g %g %g\n", $zero / 1, $zero / -1, $zero;
