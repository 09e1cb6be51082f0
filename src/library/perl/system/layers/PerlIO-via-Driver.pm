package PerlIO::via::Driver;

# Drives :via(CLASS) by calling the methods that PerlIO::via documents, where the class has them.

use parent 'PerlIO::Driver';

use constant BLOCK => 8192;

# Calls a method of the layer, with the handle below if that is open. Gives $default if there is no such method.
sub ask {
    my ($self, $name, $default) = splice @_, 0, 3;
    my $method = UNIVERSAL::can($self->{layer}, $name) or return $default;
    return scalar $self->{layer}->$method(@_, $self->{has_below} ? $self->{below} : ());
}

sub new {
    my ($class, $package, $mode, $below) = @_;
    my $self  = bless { layer => $package, mode => $mode, below => $below, has_below => defined CORE::fileno $below }, $class;
    my $layer = $self->ask('PUSHED', undef, $mode);
    $self->{layer} = $layer if ref $layer;
    return ref $layer || $layer == 0 ? $self : ();
}

sub can_open { UNIVERSAL::can($_[0]{layer}, 'OPEN') }

sub open {
    my ($self, $path) = @_;
    my $opened = $self->ask('OPEN', 0, $path);
    $self->{layer} = $opened if builtin::blessed($opened);
    return $opened;
}

sub begin {
    my $self = shift;
    $self->SUPER::begin;
    $self->{has_below} = defined CORE::fileno($self->{below});
    my $is_utf8_below = (PerlIO::get_layers($self->{below}))[-1] eq 'utf8';

    # A layer is given bytes to write, and must not have them encoded again.
    binmode $self->{below}, ':bytes' if $is_utf8_below;
    return $self->ask('UTF8', 0, $is_utf8_below);
}

sub is_binary { defined $_[0]->ask('BINMODE') }
sub eof       { $_[0]->ask('EOF',    0) }
sub fileno    { $_[0]->ask('FILENO', $_[0]->SUPER::fileno) }
sub flush     { $_[0]->ask('FLUSH',  0) == 0 }
sub tell      { $_[0]->ask('TELL',   -1) }
sub seek      { $_[0]->ask('SEEK',   -1, @_[ 2, 3 ]) >= 0 }

sub fill {
    my $self = shift;
    return $self->ask('FILL') if UNIVERSAL::can($self->{layer}, 'FILL');
    my $bytes;
    my $count = $self->ask('READ', 0, $bytes, BLOCK);
    return $count > 0 ? substr $bytes, 0, $count : undef;
}

sub write {
    my ($self, $bytes) = @_;
    return $self->ask('WRITE', -1, $bytes) > 0;
}

sub pop {
    my $self = shift;
    my $is_flushed = $self->SUPER::pop;
    $self->ask('POPPED');
    return $is_flushed;
}

sub close {
    my $self = shift;
    my $is_closed = $self->SUPER::close;
    $is_closed = 0 if $self->ask('CLOSE', 0) != 0;
    $self->ask('POPPED');
    return $is_closed;
}

1;
