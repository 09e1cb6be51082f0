package Digest::MD5;

use Exporter 'import';
our @ISA       = 'Digest::base';
our @EXPORT_OK = qw(md5 md5_hex md5_base64);

sub new   { _start(ref $_[0] ? $_[0] : bless(\my $state, $_[0]), 5) }
sub reset { $_[0]->new }
sub clone { _copy(bless(\my $state, ref $_[0]), $_[0]) }

# The bytes are digested, whatever characters the handle takes them for.
sub addfile {
    my ($self, $handle) = @_;
    $handle = caller() . "::$handle" unless ref $handle || $handle =~ /::|\ASTDIN\z/;
    Digest::base::_croak('Bad filehandle: ' . *$handle{NAME}) unless *$handle{IO};
    Digest::base::_croak('No filehandle passed') unless tied *$handle || defined fileno $handle;
    my ($count, $block);
    while ($count = read $handle, $block, 65536) {
        utf8::encode($block) if utf8::is_utf8($block);
        $self->add($block);
    }
    Digest::base::_croak('Reading from filehandle failed') unless defined $count;
    return $self;
}

# The number of whole blocks, the state after them, and any bytes that follow.
sub context {
    my ($self, $block_count, $words, $rest) = @_;
    return _restore($self, 0, 512 * $block_count, '', unpack 'V4', $words)->add($rest // '') if @_ > 2;
    return unless wantarray;
    my (undef, $bit_count, $pending, @words) = _state($self);
    return $bit_count >> 9, pack('V4', @words), length $pending ? $pending : ();
}

1;
