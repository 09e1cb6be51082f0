# A tokenizer, a recursive-descent parser and a tree walker for a small expression language.
use v5.36;

package Lexer {
    sub new ($class, $source) {
        my @tokens;
        for ($source) {
            while (1) {
                next if /\G\s+/gc;
                if    (/\G(\d+(?:\.\d+)?)/gc) { push @tokens, [number => $1] }
                elsif (/\G([a-z]\w*)/gc)      { push @tokens, [name => $1] }
                elsif (/\G([-+*(),=;<?:])/gc) { push @tokens, [$1] }
                else                          { last }
            }
        }
        return bless { tokens => \@tokens, at => 0 }, $class;
    }
    sub peek ($self)        { my $token = $self->{tokens}[ $self->{at} ]; $token ? $token->[0] : '' }
    sub take ($self)        { $self->{tokens}[ $self->{at}++ ] }
    sub skip ($self, $kind) { $self->peek eq $kind or die "expected $kind"; $self->take }
}

package Number { sub value ($self, $) { $self->{number} } }

package Name { sub value ($self, $scope) { $scope->{ $self->{name} } // 0 } }

package Choice {
    sub value ($self, $scope) { $self->{ $self->{test}->value($scope) ? 'yes' : 'no' }->value($scope) }
}

package Binary {
    my %apply = (
        '+' => sub { $_[0] + $_[1] },
        '-' => sub { $_[0] - $_[1] },
        '*' => sub { $_[0] * $_[1] % 10_007 },
        '<' => sub { $_[0] < $_[1] },
    );
    sub value ($self, $scope) { $apply{ $self->{operator} }->(map { $_->value($scope) } @{ $self->{operands} }) }
}

my %precedence = ('<' => 1, '+' => 2, '-' => 2, '*' => 3);

sub term ($lexer) {
    my ($kind, $text) = @{ $lexer->take };
    return bless { $kind => $text }, ucfirst $kind if $kind ne '(';
    my $inner = choice($lexer);
    $lexer->skip(')');
    return $inner;
}

sub binary ($lexer, $least = 1) {
    my $left = term($lexer);
    while (($precedence{ $lexer->peek } || 0) >= $least) {
        my $operator = $lexer->take->[0];
        $left = bless { operator => $operator, operands => [$left, binary($lexer, $precedence{$operator} + 1)] }, 'Binary';
    }
    return $left;
}

sub choice ($lexer) {
    my $test = binary($lexer);
    return $test if $lexer->peek ne '?';
    my %sides = map { $lexer->take; $_ => choice($lexer) } qw(yes no);
    return bless { test => $test, %sides }, 'Choice';
}

my $source = join "\n", map { "v$_ = v@{[ $_ - 1 ]} * 3 < 5000 ? (seed + $_) * v@{[ $_ >> 1 ]} + 7 : seed - $_ * 2;" } 1 .. 200;
my $checksum = 0;
for my $round (1 .. 40) {
    my ($lexer, @program) = Lexer->new($source);
    while ($lexer->peek) {
        my $name = $lexer->skip('name')->[1];
        $lexer->skip('=');
        push @program, [$name, choice($lexer)];
        $lexer->skip(';');
    }
    for my $seed (1 .. 8) {
        my %scope = (seed => $seed * $round);
        $scope{ $_->[0] } = $_->[1]->value(\%scope) for @program;
        $checksum += $scope{v200};
    }
}
say $checksum;
