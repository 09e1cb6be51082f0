package PerlIO::Driver;

# What the interpreter calls for a layer that runs a program's code. A driver is made by
#
#     CLASS->new($subject, $mode, $below)
#
# which gives nothing to refuse. $below is a handle on the lower layers, which may open only later. Besides
# the methods here, a driver has:
#
#     fill                                the next bytes, or undef at the end
#     write($bytes)                       whether all were written
#     seek($unread, $offset, $whence)     whether it moved; $unread came from fill, and the program has not read it
#     tell($unread)                       the position, or -1
#     open($path)                         whether it could, if it can_open

# The layer is now in place. Returns whether it gives characters.
sub begin { $_[0]{is_active} = 1; 0 }

sub can_open  { 0 }    # whether it opens the file itself, with no layers below
sub is_binary { 0 }    # whether it stays after binmode
sub eof       { 0 }    # whether it knows, without reading, that the input has ended
sub fileno    { CORE::fileno($_[0]{below}) }
sub flush     { $_[0]->flush_below }

sub flush_below {
    my $self = shift;
    return 1 if $self->{mode} eq 'r' || !defined CORE::fileno($self->{below});
    require IO;
    return IO::Handle::flush($self->{below});
}

sub write_below {
    my ($self, $bytes) = @_;
    local ($,, $\);
    return print { $self->{below} } $bytes;
}

sub pop {
    my $self = shift;
    $self->{is_active} = 0;
    return $self->flush;
}

sub close {
    my $self = shift;
    $self->{is_active} = 0;
    my $is_flushed = $self->flush;
    return (!defined CORE::fileno($self->{below}) || CORE::close($self->{below})) && $is_flushed;
}

sub DESTROY {
    my $self = shift;
    return unless $self->{is_active};
    local ($!, $?, $@);
    $self->close or !$! or $self->{mode} eq 'r' or warn "Warning: unable to close filehandle properly: $!.\n";
}

1;
