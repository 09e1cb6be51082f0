# B's quoting is there. Asking for the part that walks perl's ops is an error that can be caught, and names it.
use B 'perlstring';
print perlstring("a\tb"), "\n";
eval { B->import('main_root') };
print $@ =~ s/ at .*//r;
