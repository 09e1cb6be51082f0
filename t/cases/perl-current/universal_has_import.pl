print join(' ', map { $_->can('import') == \&UNIVERSAL::import ? 1 : 0 } qw(UNIVERSAL main Unknown)), "\n";
print Unknown->can('unimport') ? "unimport\n" : "none\n";
print scalar(() = Unknown->import), "\n";
eval { UNIVERSAL->import('isa') } or print $@ =~ s/ at .*//r;
