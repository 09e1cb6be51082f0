package Digest::MD5;

require Exporter;
our @ISA       = 'Exporter';
our @EXPORT_OK = qw(md5 md5_hex md5_base64);

sub _croak { require Carp; goto &Carp::croak }

sub new   { _start(ref $_[0] ? $_[0] : bless(\my $state, $_[0]), 5) }
sub reset { $_[0]->new }
sub clone { _copy(bless(\my $state, ref $_[0]), $_[0]) }

sub addfile {
    my ($self, $handle) = @_;
    $handle = caller() . "::$handle" unless ref $handle || $handle =~ /::|\ASTDIN\z/;
    _croak('No filehandle passed') unless tied *$handle || defined fileno $handle;
    my ($count, $block);
    $self->add($block) while $count = read $handle, $block, 65536;
    _croak('Reading from filehandle failed') unless defined $count;
    return $self;
}

sub add_bits {
    my ($self, $data, $count) = @_;
    ($data, $count) = (pack('B*', $data), length $data) if @_ == 2;
    _croak('Number of bits must be multiple of 8 for this algorithm') if $count % 8;
    return $self->add(substr $data, 0, $count / 8);
}

sub base64_padded_digest { $_[0]->b64digest . '==' }
sub context              { _croak('perlite does not support Digest::MD5::context') }

1;
