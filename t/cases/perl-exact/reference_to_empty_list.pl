sub nothing { }
my @empty;
print ref, "\n" for scalar \(), scalar \(nothing()), scalar \(@empty);
my @none = \();
print scalar @none, "\n";
my $reference = \my $variable;
print &Internals::SvREFCNT($reference), Internals::SvREFCNT($variable), "\n";
