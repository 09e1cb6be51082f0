use overload;
BEGIN { overload::constant(q => sub { push @seen, "$_[2]:$_[0]:$_[1]"; $_[2] eq 'tr' ? uc $_[1] : $_[1] }) }
my $text = chr(65) . chr(98);
$text =~ tr/a-c/x/;
$text =~ s'b'$1';
BEGIN { overload::remove_constant(q => 0) }
print "$_\n" for $text, grep /^tr|\$1/, @seen;
