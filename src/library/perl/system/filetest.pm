package filetest;

our $hint_bits = 0x0020_0000;

sub _bits { ($_[1] // '') eq 'access' ? $hint_bits : die "filetest: the only implemented subpragma is 'access'.\n" }

sub import   { $^H |= &_bits }
sub unimport { $^H &= ~&_bits }

1;
