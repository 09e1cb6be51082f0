package PerlIO::encoding::Driver;

# Drives :encoding(NAME) for an encoding that is written in Perl. It is given whole lines, which serves those that
# need them and harms no other.

use parent 'PerlIO::Driver';

sub new {
    my ($class, $encoding, $mode, $below) = @_;
    my $check = $PerlIO::encoding::fallback & ~Encode::LEAVE_SRC() | Encode::STOP_AT_PARTIAL();
    $encoding = $encoding->renew if $encoding->can('renew');
    return bless { encoding => $encoding, check => $check, mode => $mode, below => $below, input => '', output => '' },
        $class;
}

sub begin {
    my $self = shift;
    $self->SUPER::begin;
    binmode $self->{below}, ':bytes';
    return 1;
}

# The encoding leaves in its argument what it has not converted.
sub convert {
    my ($self, $method) = @_;
    return $self->{encoding}->$method($_[2], $self->{check}) // '';
}

sub fill {
    my $self = shift;
    local ($., $/) = ($., "\n");
    $self->{input} .= readline($self->{below}) // return undef;
    utf8::encode(my $text = $self->convert(decode => $self->{input}));
    return $text;
}

sub write {
    my ($self, $bytes) = @_;
    $self->{output} .= $bytes;
    return index($bytes, "\n") < 0 || $self->send(1 + rindex $self->{output}, "\n");
}

# Encodes and writes the first $length bytes of the output.
sub send {
    my ($self, $length) = @_;
    return 1 unless $length;
    utf8::decode(my $text = substr $self->{output}, 0, $length, '');
    return $self->write_below($self->convert(encode => $text));
}

sub flush {
    my $self = shift;
    return $self->send(length $self->{output}) && $self->flush_below;
}

# How many bytes of the file the unread text came from.
sub read_ahead {
    my ($self, $unread) = @_;
    utf8::decode($unread);
    return length($self->{input}) + (length $unread ? length $self->convert(encode => $unread) : 0);
}

sub tell {
    my ($self, $unread) = @_;
    return $self->flush ? CORE::tell($self->{below}) - $self->read_ahead($unread) : -1;
}

sub seek {
    my ($self, $unread, $offset, $whence) = @_;
    $offset -= $self->read_ahead($unread) if $whence == 1;
    return 0 unless $self->flush && CORE::seek($self->{below}, $offset, $whence);
    $self->{input} = '';
    return 1;
}

sub pop {
    my ($self, $unread) = @_;
    $self->seek($unread, 0, 1) if length $unread;
    return $self->SUPER::pop;
}

1;
