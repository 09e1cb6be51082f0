use Storable qw(freeze thaw read_magic);
my $image = freeze [1];
for my $length (1, 5, length($image) - 1) {
    my $data = eval { thaw substr $image, 0, $length };
    print defined $data ? 'data' : 'nothing', ': ', $@ =~ /^(.*?) at /, "\n";
}
print read_magic("pst0$image")->{file}, "\n";
