our $global = 1;
my ($name, @name) = ('scalar', 'first', 'second', 'third');
my ($one, $record, $list) = (1, { index => 2 }, \@name);
for my $inside (
    '$one', '$record->{index}', '$global*2', '-1', '-$one', '$#name', '1', '$one+1', 'length $one',
    '01', 'abc', 'a-z', '0-9', '^1', '\w', '$one\n', '0,1', '123', '$one-z',
) {
    my $pattern = eval "qr/\$name[$inside]/";
    print "$inside: ", $pattern // 'an error', "\n";
}
print qr/@{$list}[0, 1]/, qr/${$list}[0 + 2]/, qr/@name[$one]/, qr/@name/, "\n";
