# A function without its operands is an error wherever it stands.
eval or print $@ =~ s/ at \(eval.*//sr, "\n" for 'local keys', 'keys = 1', '++substr', 'tie substr', 'push %ENV, 1';
