use v5.42;
say eval qq{"\xe9"; 1} ? 'accepted' : $@ =~ s/ at .*//sr;
