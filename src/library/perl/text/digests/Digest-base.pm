package Digest::base;

# What every digest can do, given new, add and digest.

sub _croak { require Carp; goto &Carp::croak }

sub reset     { shift->new(@_) }
sub hexdigest { unpack 'H*', shift->digest(@_) }
sub b64digest { shift->base64_padded_digest(@_) =~ tr/=//dr }

sub base64_padded_digest {
    require MIME::Base64;
    return MIME::Base64::encode_base64(shift->digest(@_), '');
}

sub addfile {
    my ($self, $handle) = @_;
    my ($count, $block);
    $self->add($block) while $count = read $handle, $block, 4096;
    _croak("Read failed: $!") unless defined $count;
    return $self;
}

sub add_bits {
    my ($self, $data, $count) = @_;
    ($data, $count) = (pack('B*', $data), length $data) if @_ == 2;
    _croak('Number of bits must be multiple of 8 for this algorithm') if $count % 8;
    return $self->add(substr $data, 0, $count / 8);
}

1;
