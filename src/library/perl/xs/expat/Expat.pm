package XML::Parser::Expat;

use strict;

# In the order of the native half's events.
my @events = qw(
    StartElement EndElement CharacterData ProcessingInstruction Comment StartCdata EndCdata Default UnparsedEntityDecl
    NotationDecl ExternalEntityRef EntityDecl ElementDecl AttListDecl Doctype EndDoctype XMLDecl
);

# What stands between expat and a handler whose arguments are not expat's own.
my %adapters = (
    NotationDecl => sub { my $code = shift; pop while @_ > 2 && !defined $_[-1]; &$code },
    EntityDecl   => sub { my $code = shift; $_[-1] ? ($_[-1] = !0) : pop;        &$code },
    Doctype      => sub { my $code = shift; $code->(@_[ 0 .. 3 ], !!$_[4]) },
    XMLDecl      => sub { my $code = shift; $code->(@_[ 0 .. 2 ], $_[3] < 0 ? undef : !!$_[3]) },
    AttListDecl  => sub {
        my ($code, $default, $is_required) = (shift, splice @_, 4);
        $code->(@_,
            defined $default ? ("'$default'", $is_required ? !0 : ()) : $is_required ? '#REQUIRED' : '#IMPLIED');
    },
    ExternalEntityRef => \&_read_entity,
);

for my $index (0 .. @events) {
    my $event   = $events[$index] // 'ExtEntFinish';
    my $adapter = $adapters{$event};
    no strict 'refs';
    *{"Set${event}Handler"} = sub {
        my ($parser, $code) = ($_[0], $_[1] || undef);
        my $handlers = _owner($parser)->{_Handlers} //= {};
        _set_handler($parser, $index, $code && $adapter ? sub { $adapter->($code, @_) } : $code) if $index < @events;
        (my $old, $handlers->{$event}) = ($handlers->{$event}, $code);
        return $old;
    };
}

sub UnsetAllHandlers { ParserRelease($_[0]) }

sub ParserRelease {
    delete _owner($_[0])->{_Handlers};
    _release($_[0]);
}

# A parser, and an encoding's map, go with their last reference.
sub ParserFree   { }
sub FreeEncoding { }

sub _note_error {
    my ($parser, $problem) = @_;
    my $self = _owner($parser);
    my $context =
        defined $self->{ErrorContext} ? ":\n" . ($self->position_in_context($self->{ErrorContext}) // '') : '';
    $self->{ErrorMessage} .= sprintf "\n%s at line %d, column %d, byte %d%s",
        $problem // ErrorString(GetErrorCode($parser)),
        GetCurrentLineNumber($parser), GetCurrentColumnNumber($parser), GetCurrentByteIndex($parser), $context;
    return 0;
}

sub ParseString  { _feed($_[0], $_[1] // '', 1) || _note_error($_[0]) }
sub ParsePartial { _feed($_[0], $_[1],       0) || _note_error($_[0]) }
sub ParseDone    { _feed($_[0], '',          1) || _note_error($_[0]) }

sub ParseStream {
    my ($parser, $handle, $delimiter) = @_;
    if (defined $delimiter) {
        my $document = $handle->getline // '';
        return ParseString($parser, $document =~ s/(?<=\n)\Q$delimiter\E\n\z//r);
    }
    while (1) {
        my $count = $handle->read(my $chunk, 32768) // die 'read error';
        return ParseDone($parser) unless $count;
        ParsePartial($parser, $chunk) or return 0;
    }
}

sub _read_entity {
    my ($code, $self, $base, $system, $public) = @_;
    my $parser = $self->{Parser};
    my $source = $code->($self, $base, $system, $public // ());
    return _note_error($parser, "Handler couldn't resolve external entity") unless defined $source;
    my $is_read =
        eval { ref $source || ref \$source eq 'GLOB' ? ParseStream($parser, $source) : ParseString($parser, $source) };
    my $error = $@;
    $_->($self) for $self->{_Handlers}{ExtEntFinish} // ();
    return $error ? _note_error($parser, $error) : $is_read;
}

sub OriginalString {
    my ($text) = _input($_[0], 0, 0);
    return $text // '';
}

# The lines around the current position, and where its own line ends among them.
sub PositionContext {
    my ($parser, $lines) = @_;
    my ($text,   $at)    = _input($parser, 1 << 16, 1 << 16) or return;
    my @before = substr($text, 0, $at) =~ /^.*\n?/mg;
    push @before, '' if !@before || $before[-1] =~ /\n\z/;
    my ($rest, @after) = substr($text, $at) =~ /^.*\n?/mg;
    splice @before, 0, -1 - $lines if @before > $lines + 1;
    splice @after, $lines if @after > $lines;
    my $start = join '', @before, $rest // '';
    return (join('', $start, @after), length $start);
}

sub LoadEncoding {
    my $map = shift;
    return undef if length $map < 1072;
    my ($magic, $name, $prefixes, $entries) = unpack 'N Z40 n n', $map;
    return undef if $magic != 0xfeebface || length $map != 1072 + 68 * $prefixes + 2 * $entries;
    $XML::Parser::Expat::Encoding_Table{ uc $name } = bless \$map, 'XML::Parser::Encinfo';
    return uc $name;
}

sub _encoding_map {
    my $name = uc shift;
    load_encoding($name) unless $XML::Parser::Expat::Encoding_Table{$name};
    return ${ $XML::Parser::Expat::Encoding_Table{$name} // \undef };
}

1;
