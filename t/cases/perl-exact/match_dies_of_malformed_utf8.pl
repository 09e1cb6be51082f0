no warnings;
sub malformed { open my $in, '<:utf8', \$_[0] or die; scalar <$in> }
my $line = malformed("name: caf\xe9 au lait");
for my $pattern (qr/^(\w+): (.*)$/, qr/lait/, qr/^\s*#/, qr/: \w+/, qr/^[\w: ]+$/) {
    print "$pattern ", eval { $line =~ $pattern ? 'matches' : 'fails' } // $@ =~ s/ at .*//sr, "\n";
}
