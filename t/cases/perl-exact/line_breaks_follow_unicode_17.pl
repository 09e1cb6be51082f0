binmode STDOUT, ':utf8';
for my $text ('a -b c-d', 'pay $(12.50)% or .5 , now', "\x{AB} a \x{BB} b", "a \x{2010}b", "\x{4E00}\x{201C}\x{4E00}\x{201D}\x{4E00}",
    "\x{1B05}\x{1B44}\x{1B05}\x{1B05}", "\x{1F1E6}" x 5, "a\r\nb\x{301}/c", "caf\xe9 au", '')
{
    my @breaks;
    push @breaks, pos $text while $text =~ /\b{lb}/g;
    print "@breaks\n";
}
