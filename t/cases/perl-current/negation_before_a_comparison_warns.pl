use v5.36;
$SIG{__WARN__} = sub ($message) { print $message =~ s/ at .*//r };
for ('!$x == $y', '!$x lt $y', '!$x =~ /a/', '!$x !~ /a/', '!$x isa Foo', '!$x < $y < 2',
    '!!$x == $y', '!$x == !$y', '(!$x) == $y', '!$x <=> $y', '!$x + $y', '!($x == $y)')
{
    say;
    eval "sub (\$x, \$y) { $_ }" or die;
}
