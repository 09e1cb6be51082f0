use B::Deparse;

my $sub = sub {
    my ($self, @rest) = @_;
    my $total = 0;
    for my $item (@rest) { $total += $item->{size} * 2 unless $item->{skip} }
    return "$self: $total";
};
my $before = B::Deparse->new->coderef2text($sub);
$sub->('box', { size => 1 });
print B::Deparse->new->coderef2text($sub) eq $before ? "$before\n" : "changed\n";

{
    package Strict;
    use strict;
    use warnings;
    print B::Deparse->new->coderef2text(sub ($$) { no strict 'refs'; print $_[0] }), "\n";
}
