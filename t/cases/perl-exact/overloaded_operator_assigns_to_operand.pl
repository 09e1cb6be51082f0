package Source { use overload '<' => sub { $_[1] = 'filled' }, '>>' => sub { $_[1] .= ' more' } }
my $source = bless [], 'Source';
my $data < $source;
$source >> $data;
print "$data\n";
our $global;
print "$global\n" if $global < $source;
