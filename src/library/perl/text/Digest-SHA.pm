package Digest::SHA;

require Exporter;
our @ISA       = 'Exporter';
our @EXPORT_OK = ('$errmsg',
    map { ($_, "${_}_hex", "${_}_base64") } map { ("sha$_", "hmac_sha$_") } 1, 224, 256, 384, 512, 512224, 512256);

sub _croak { require Carp; goto &Carp::croak }

sub new {
    my ($class, $algorithm) = @_;
    my $number = defined $algorithm ? $algorithm =~ tr/0-9//cdr : ref $class ? $$class : 1;
    return $number == 5 ? undef : _start(ref $class ? $class : bless(\my $state, $class), $number);
}

sub reset     { shift->new(@_) }
sub clone     { _copy(bless(\my $state, ref $_[0]), $_[0]) }
sub algorithm { 0 + ${ $_[0] } }
sub hashsize  { 8 * length $_[0]->clone->digest }

sub add_bits {
    my ($self, $data, $count) = @_;
    ($data, $count) = (pack('B*', $data), length $data) unless defined $count;
    $count = 8 * length $data if $count > 8 * length $data;
    _croak('perlite does not support digests of a part of a byte') if $count % 8;
    return $self->add(substr $data, 0, $count / 8);
}

sub addfile {
    my ($self, $file, $mode) = (@_, '');
    my $handle = $file;
    if (ref \$file eq 'SCALAR' && $file eq '-') { $handle = \*STDIN }
    elsif (ref \$file eq 'SCALAR') { undef $handle; open $handle, '<:raw', $file or _croak("Open failed: $!") }
    if ($mode eq '0' || $mode eq 'U' && -T $file) {
        my $content = do { local $/; <$handle> } // '';
        return $mode eq '0' ? $self->add_bits($content =~ tr/01//cdr) : $self->add($content =~ s/\r\n?/\n/gr);
    }
    my ($count, $block);
    $self->add($block) while $count = read $handle, $block, 65536;
    _croak("Read failed: $!") unless defined $count;
    return $self;
}

sub base64_padded_digest {
    my $digest = $_[0]->b64digest;
    return $digest . '=' x (-length($digest) % 4);
}

for my $method (qw(getstate putstate dump load)) {
    *$method = sub { _croak("perlite does not support Digest::SHA::$method") };
}

1;
