cat > shapes.pl <<'PERL'
sub shapes {
    my ($self, $text) = @_;
    my $first = shift;
    my @fields = split /$first/, $text;
    $text =~ s/(\w+)/<$1>/g if -d $first;
    if (!$first && !$text) { print {$self->{out}} "none\n" }
    elsif (keys %$self)    { push @{ $self->{seen} }, 1 .. 3 }
    $self->SUPER::finish(\&shapes, index($text, 'x') == -1);
    return $self->{a}{ lc $text };
}
PERL
$PERL -MO=Concise,shapes shapes.pl 2>/dev/null | sed -E '1d; s/^[^ ]+ +<.> ([a-z_0-9-]+).*/\1/' | tr '\n' ' ' | fold -sw 110
echo
