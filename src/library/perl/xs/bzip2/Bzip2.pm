package Compress::Raw::Bzip2;

use strict;
require Scalar::Util;

my %constants = qw(
    BZ_RUN 0  BZ_FLUSH 1  BZ_FINISH 2  BZ_OK 0  BZ_RUN_OK 1  BZ_FLUSH_OK 2  BZ_FINISH_OK 3  BZ_STREAM_END 4
    BZ_SEQUENCE_ERROR -1  BZ_PARAM_ERROR -2  BZ_MEM_ERROR -3  BZ_DATA_ERROR -4  BZ_DATA_ERROR_MAGIC -5  BZ_IO_ERROR -6
    BZ_UNEXPECTED_EOF -7  BZ_OUTBUFF_FULL -8  BZ_CONFIG_ERROR -9
);

# From the highest status down.
my @messages = (
    'Stream End',
    'Finish Ok',
    'Flush Ok',
    'Run Ok',
    '',
    'Sequence Error',
    'Param Error',
    'Memory Error',
    'Data Error',
    'Data Error Magic',
    'IO Error',
    'Unexpected EOF',
    'Output Buffer Full',
    'Config Error',
);

sub constant { exists $constants{ $_[0] } ? (undef, 0 + $constants{ $_[0] }) : "$_[0] is not a valid Bzip2 macro\n" }
sub _status  { Scalar::Util::dualvar($_[0], $messages[ 4 - $_[0] ]) }

sub _new {
    my ($class, $settings, $status, $stream) = @_;
    my $self =
        $status ? undef : bless { %$settings, stream => $stream, read => 0, written => 0, last => 0, status => 0 },
        $class;
    return wantarray ? ($self, _status($status)) : $self;
}

# A buffer is a variable, or a reference to one.
sub _buffer {
    my ($buffer, $method, $role) = @_;
    if (ref $$buffer) {
        $buffer = $$buffer;
        die "$method: buffer parameter is not a SCALAR reference"
            if Scalar::Util::reftype($buffer) !~ /\A(?:SCALAR|REF|LVALUE)\z/;
        die "$method: buffer parameter is a reference to a reference" if ref $$buffer;
    }
    die "$method: buffer parameter is read-only" if $role eq 'output' && Scalar::Util::readonly($$buffer);
    return $buffer;
}

sub _run {
    my ($self, $method, $input, $output, $action) = @_;
    $output = _buffer($output, $method, 'output');
    my $bytes = $$input // '';
    utf8::downgrade($bytes, 1) or die 'Wide character in ' . ref($self) . "::$method input parameter";
    my ($status, $used, $result) =
           length $bytes
        || $action
        || $method eq 'bzinflate' ? _convert($self->{stream}, $bytes, $action, $self->{limits}) : (1, 0, '');
    $self->{appends} ? $$output .= $result : ($$output = $result);
    $$input = substr $bytes, $used if $self->{consumes} && $status >= 0;
    $self->{read} += $used;
    $self->{written} += $self->{last} = length $result;
    return _status($self->{status} = $status);
}

sub new {
    my ($class, $appends, $block_size, $effort) = @_;
    return _new($class, { appends => $appends // 1 }, _start($block_size // 1, $effort // 0));
}

sub bzdeflate         { _run($_[0], 'bzdeflate', _buffer(\$_[1], 'deflate', 'input'), \$_[2], 0) }
sub bzflush           { _run($_[0], 'bzflush',   \'',                                 \$_[1], 1) }
sub bzclose           { _run($_[0], 'bzclose',   \'',                                 \$_[1], 2) }
sub total_in_lo32     { $_[0]{read} & 0xffffffff }
sub total_out_lo32    { $_[0]{written} & 0xffffffff }
sub uncompressedBytes { $_[0]{read} }
sub compressedBytes   { $_[0]{written} }
sub DESTROY           { }

package Compress::Raw::Bunzip2;

sub new {
    my ($class, $appends, $consumes, $is_small, undef, $limits) = @_;
    my %settings = (appends => $appends // 1, consumes => $limits || ($consumes // 1), limits => $limits);
    return Compress::Raw::Bzip2::_new($class, \%settings, Compress::Raw::Bzip2::_start(undef, $is_small ? 1 : 0));
}

sub bzinflate {
    my $input = Compress::Raw::Bzip2::_buffer(\$_[1], 'bzinflate', 'input');
    die 'input parameter cannot be read-only when ConsumeInput is true'
        if $_[0]{consumes} && Scalar::Util::readonly($$input);
    return Compress::Raw::Bzip2::_run($_[0], 'bzinflate', $input, \$_[2], 0);
}

sub inflateCount      { $_[0]{last} }
sub status            { $_[0]{status} }
sub total_in_lo32     { $_[0]{read} & 0xffffffff }
sub total_out_lo32    { $_[0]{written} & 0xffffffff }
sub compressedBytes   { $_[0]{read} }
sub uncompressedBytes { $_[0]{written} }

1;
