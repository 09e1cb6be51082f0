use utf8;
no warnings;
binmode STDOUT, ':utf8';
print q§one§, "\n";
{
    use feature 'extra_paired_delimiters';
    print q«a «nested» quote», ' ', q»reversed«, ' ', qq〈@{[ 1 + 1 ]}〉, "\n";
    print 'cat' =~ s«c» «b»r, "\n";
    eval 'q«open«' or print $@;
}
eval 'my $— = 1' or print $@ =~ s/;.*//sr, "\n";
print join(' ', map { $_ + 0 } qw(1.#INF -1#INF00 qnan 1.#IND nan(123) 1.#X -12.50 7. -0)), "\n";
