# The object that holds a deparser's options. The work is done in Rust.
package B::Deparse;

require B;

sub new {
    my ($class, @options) = @_;
    return bless { options => \@options, hints => 0 }, $class;
}

my %strictures = (refs => 0x2, subs => 0x200, vars => 0x400);
my %switches   = (integer => 0x1, bytes => 0x8, utf8 => 0x800000);

sub ambient_pragmas {
    my ($self, @settings) = @_;
    @settings % 2 and _croak('The ambient_pragmas method expects an even number of args');
    @$self{qw(hints warnings)} = 0;
    while (my ($name, $value) = splice @settings, 0, 2) {
        my @words = ref $value eq 'ARRAY' ? @$value : grep $_ ne 'none', split ' ', $value // '';
        if ($name eq 'strict') {
            $self->{hints} |= $strictures{$_} for map { $_ eq 'all' ? keys %strictures : $_ } @words;
        }
        elsif ($switches{$name})        { $self->{hints} |= $switches{$name} if $value }
        elsif ($name eq 'hint_bits')    { $self->{hints} = $value }
        elsif ($name eq 'warning_bits') { $self->{warnings} = $value }
        elsif ($name eq 'warnings')     { require warnings; $self->{warnings} = @words ? warnings::bits(@words) : $warnings::NONE }
        elsif ($name !~ /\A(?:re|%\^H|\$\[)\z/) { _croak("Unknown pragma type: $name") }
    }
}

sub coderef2text {
    my ($self, $code) = @_;
    (builtin::reftype($code) // '') eq 'CODE' or _croak('Usage: ->coderef2text(CODEREF)');
    return _text($code, ref $self ? (@$self{qw(hints warnings)}, @{ $self->{options} // [] }) : (0, undef));
}

sub _croak { require Carp; goto &Carp::croak }

1;
