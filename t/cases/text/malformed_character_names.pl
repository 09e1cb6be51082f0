# A name that no character has is an error, and a quick one, however odd it is.
for my $name ('-A', ' -', '-:a', 'a:' x 200, 'greek:alpha') {
    print eval qq{sprintf '%x', ord "\\N{$name}"} // $@ =~ s/ '.*//sr, "\n";
}
