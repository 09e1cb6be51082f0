use warnings;
$SIG{__WARN__} = sub { print $_[0] =~ s/ at .*//r };
my $outer = 'outer';
sub report {
    my $inner = 'inner';
    format STDOUT =
@<<<<< @<<<<<
$outer, $inner // 'none'
.
    write;
}
report();
write;
