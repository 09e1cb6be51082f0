package Digest::SHA;

require Exporter;
our @ISA       = qw(Exporter Digest::base);
our @EXPORT_OK = ('$errmsg',
    map { ($_, "${_}_hex", "${_}_base64") } map { ("sha$_", "hmac_sha$_") } 1, 224, 256, 384, 512, 512224, 512256);

our $errmsg;

sub _bail {
    $errmsg = $!;
    Digest::base::_croak("$_[0]: $!");
}

sub new {
    my ($class, $algorithm) = @_;
    my $number = defined $algorithm ? $algorithm =~ tr/0-9//cdr : ref $class ? $$class : 1;
    return $number == 5 ? undef : _start(ref $class ? $class : bless(\my $state, $class), $number);
}

sub clone     { _copy(bless(\my $state, ref $_[0]), $_[0]) }
sub algorithm { 0 + ${ $_[0] } }
sub hashsize  { 8 * length $_[0]->clone->digest }

sub add_bits {
    my ($self, $data, $count) = @_;
    return defined $count ? _add_bits($self, $data, $count) : _add_bits($self, pack('B*', $data), length $data);
}

# Mode 0 reads bits that are spelt as digits, and mode U reads text with any kind of line end.
sub addfile {
    my ($self, $file, $mode) = @_;
    my $handle = ref \$file ne 'SCALAR' ? $file : $file eq '-' ? \*STDIN : undef;
    $handle // open $handle, '<:raw', $file or _bail('Open failed');
    if ($mode eq '0' || $mode eq 'U' && -T $file) {
        my $content = do { local $/; <$handle> } // '';
        return $mode eq '0' ? $self->add_bits($content =~ tr/01//cdr) : $self->add($content =~ s/\r\n?/\n/gr);
    }
    my ($count, $block);
    $self->add($block) while $count = read $handle, $block, 65536;
    return defined $count ? $self : _bail('Read failed');
}

sub _block_length { $_[0] <= 256 ? 64 : 128 }

sub getstate {
    my $self = shift;
    my ($high, $low, $pending, @words) = _state($self);
    my $length = _block_length($self->algorithm);
    my @lines  = (
        [ alg      => $self->algorithm ],
        [ H        => map sprintf('%0*x', $length / 8, $_), @words ],
        [ block    => unpack '(H2)*', pack "a$length", $pending ],
        [ blockcnt => $low % (8 * $length) ],
        [ lenhh    => $high >> 32 ],
        [ lenhl    => $high & 0xFFFF_FFFF ],
        [ lenlh    => $low >> 32 ],
        [ lenll    => $low & 0xFFFF_FFFF ],
    );
    return join '', map join(':', @$_) . "\n", @lines;
}

sub putstate {
    my ($class, $text) = @_;
    my %state = map { my ($name, @values) = split /[:\s]+/; $name => \@values } $text =~ /^\s*([^#\s].*)/mg;
    my ($algorithm, $pending_count, @counts) = map $state{$_}[0] // return, qw(alg blockcnt lenhh lenhl lenlh lenll);
    my $length = _block_length($algorithm);
    return if @{ $state{H} // [] } != 8 || @{ $state{block} // [] } > $length || $pending_count >= 8 * $length;
    my $self = new($class, $algorithm) or return;
    my ($high, $low) = ($counts[0] << 32 | $counts[1], $counts[2] << 32 | $counts[3]);
    $low += $pending_count - $low % (8 * $length);
    return _restore($self, $high, $low, pack('(H2)*', @{ $state{block} }), map hex, @{ $state{H} });
}

sub dump {
    my ($self, $file) = @_;
    open my $handle, length $file ? "> $file" : '>-' or return;
    local ($,, $\);
    return print({$handle} $self->getstate) && close $handle ? $self : ();
}

sub load {
    my ($class, $file) = @_;
    open my $handle, length $file ? "< $file" : '<-' or return;
    local $/;
    return $class->putstate(scalar <$handle>);
}

1;
