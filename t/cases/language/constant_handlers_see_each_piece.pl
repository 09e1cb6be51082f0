# `overload::constant` hands each piece of text in a quote to its handler, with its spelling and its kind of quote.
use overload;

package Marked {
    use overload '""' => sub { "<$_[0][0]>" }, '.' => sub { bless [$_[2] ? "$_[1]+$_[0][0]" : "$_[0][0]+$_[1]"] };
}

my ($name, @made) = 'ann';
{
    BEGIN { overload::constant(q => sub { push @::seen, "$_[2]: $_[0]"; bless [$_[1]], 'Marked' }) }
    @made = ("plain", 'back\\slash', "escaped\x21", "dear\x20$name, hello", qw(two words), <<'END');
as it stands
END
    push @made, $name =~ s/n+/x/r;
}
print "$_\n" for @::seen, map { (ref || 'text') . " $_" } @made;
