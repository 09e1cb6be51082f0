for ('"cost: $"' . ' . "a$"', '($a ? $x : ($y)) = 5', 'tie FOO, "Foo"', 'read $in, FILE, 1', 'lc(($a, $b))', 's::zyx',
    'sub { print $out /2 }', 'sub twice(__); twice(1, 2)', "\$a\n=======\n", "\$a =\n>>>>>>> theirs\n",
    'BEGIN { *CORE::GLOBAL::readpipe = sub () { 1 } } `true`')
{
    print eval "$_; 1" ? "accepted: $_\n" : $@ =~ s/ at .*//sr . "\n";
}
