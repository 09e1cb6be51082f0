# What the installed Compress::Raw::Zlib expects of its C half, and through it IO::Compress and Compress::Zlib.
package Compress::Raw::Zlib;
require Carp;
require Scalar::Util;

our $gzip_os_code = 3;

my %constants = (
    ZLIB_VERSION => '1.2.13', ZLIB_VERNUM => 0x12d0, OS_CODE => 3, MAX_MEM_LEVEL => 9, MAX_WBITS => 15, DEF_WBITS => 15,
    Z_DEFLATED => 8, Z_NULL => 0, Z_BINARY => 0, Z_ASCII => 1, Z_UNKNOWN => 2,
    Z_DEFAULT_COMPRESSION => -1, Z_NO_COMPRESSION => 0, Z_BEST_SPEED => 1, Z_BEST_COMPRESSION => 9,
    Z_DEFAULT_STRATEGY => 0, Z_FILTERED => 1, Z_HUFFMAN_ONLY => 2, Z_RLE => 3, Z_FIXED => 4,
    Z_NO_FLUSH => 0, Z_PARTIAL_FLUSH => 1, Z_SYNC_FLUSH => 2, Z_FULL_FLUSH => 3, Z_FINISH => 4, Z_BLOCK => 5, Z_TREES => 6,
    Z_NEED_DICT => 2, Z_STREAM_END => 1, Z_OK => 0, Z_ERRNO => -1, Z_STREAM_ERROR => -2, Z_DATA_ERROR => -3,
    Z_MEM_ERROR => -4, Z_BUF_ERROR => -5, Z_VERSION_ERROR => -6,
);
my %messages = (
    2 => 'need dictionary', 1 => 'stream end', 0 => '', -1 => 'file error', -2 => 'stream error', -3 => 'data error',
    -4 => 'insufficient memory', -5 => 'buffer error', -6 => 'incompatible version',
);
my ($OK, $ENDED, $NEEDS_DICTIONARY, $MISUSED, $CORRUPT, $STALLED) =
    @constants{qw(Z_OK Z_STREAM_END Z_NEED_DICT Z_STREAM_ERROR Z_DATA_ERROR Z_BUF_ERROR)};

sub constant { exists $constants{ $_[0] } ? (undef, $constants{ $_[0] }) : "$_[0] is not a valid Zlib macro\n" }
sub zlib_version     { $constants{ZLIB_VERSION} }
sub ZLIB_VERNUM ()   { 0x12d0 }
sub zlibCompileFlags () { 0xa9 }    # the sizes of C's types: 32 bits for an int, and 64 for the rest
sub haveScalarReadonly { 1 }

sub crc32   { _crc32(substr(${ _buffer($_[0]) }, $_[2] // 0) // '', $_[1] // 0) }
sub adler32 { _adler32(${ _buffer($_[0]) } // '', $_[1] // 1) }

# A buffer is a scalar, or a reference to one.
sub _buffer {
    return \$_[0] unless ref $_[0];
    builtin::reftype($_[0]) =~ /\A(?:SCALAR|LVALUE|REF)\z/ or Carp::croak('buffer parameter is not a SCALAR reference');
    ref ${ $_[0] } and Carp::croak('buffer parameter is a reference to a reference');
    $_[0];
}

sub _status { Scalar::Util::dualvar($_[0], $messages{ $_[0] }) }

sub _deflateInit {
    my ($flags, $level, undef, $window_bits, $memory_level, $strategy, $size, $dictionary) = @_;
    _open(deflateStream => $flags, Level => $level, Strategy => $strategy, Bufsize => $size, dictionary => $dictionary,
        window_bits => $window_bits, memory_level => $memory_level);
}

sub _inflateInit {
    my ($flags, $window_bits, $size, $dictionary) = @_;
    _open(inflateStream => $flags, Bufsize => $size, dictionary => $dictionary, window_bits => $window_bits);
}

sub _inflateScanInit { Carp::croak('perlite does not support Compress::Raw::Zlib::InflateScan, which merging needs') }

sub _open {
    my ($class, $flags, %self) = @_;
    @self{qw(appends keeps_crc32 keeps_adler32 consumes is_limited)} = map $flags & 1 << $_, 0 .. 4;
    my $self   = bless \%self, "Compress::Raw::Zlib::$class";
    my $status = $self->_restart;
    undef $self if $status != $OK;
    wantarray ? ($self, $status) : $self;
}

package Compress::Raw::Zlib::Stream;
*$_ = \&{"Compress::Raw::Zlib::$_"} for qw(_buffer _status _convert _set_dictionary);

for my $field (qw(crc32 adler32 dict_adler total_in total_out msg status inflateCount)) {
    *$field = sub { $_[0]{$field} };
}
for my $field (qw(Level Strategy Bufsize)) {
    *{"get_$field"} = sub { $_[0]{$field} };
}

sub _start {
    my ($self, $stream) = @_;
    @$self{qw(stream crc32 adler32 dict_adler total_in total_out)} = ($stream, 0, $self->{keeps_adler32} ? 1 : 0, 0, 0, 0);
    _status($stream ? $OK : $MISUSED);
}

# Gives the status, the length of input used, and the output.
sub _run {
    my ($self, $input, $flush) = @_;
    my ($status, $used, $output) = _convert($self->{stream}, $input // '', $flush, $self->{is_limited});
    $self->{total_in}  += $used;
    $self->{total_out} += length $output;
    ($status, $used, $output);
}

sub _sum {
    my ($self, $plain) = @_;
    $self->{crc32}   = Compress::Raw::Zlib::_crc32($plain // '', $self->{crc32})     if $self->{keeps_crc32};
    $self->{adler32} = Compress::Raw::Zlib::_adler32($plain // '', $self->{adler32}) if $self->{keeps_adler32};
}

sub _deliver {
    my ($self, $buffer, $output, $status) = @_;
    $self->{appends} ? ($$buffer .= $output) : ($$buffer = $output);
    $self->{msg} = $status < 0 && $status != $STALLED ? $messages{$status} : undef;
    _status($self->{status} = $status);
}

package Compress::Raw::Zlib::deflateStream;
our @ISA = 'Compress::Raw::Zlib::Stream';
*$_ = \&{"Compress::Raw::Zlib::$_"} for qw(_buffer _status _deflater _set_dictionary _set_level);

sub compressedBytes   { $_[0]{total_out} }
sub uncompressedBytes { $_[0]{total_in} }
sub deflateReset      { $_[0]->_restart }

sub _restart {
    my ($self) = @_;
    my $status = $self->_start(_deflater(@$self{qw(Level window_bits memory_level Strategy)}));
    $self->{dict_adler} = _set_dictionary(@$self{qw(stream dictionary)}) if $self->{stream} && length $self->{dictionary};
    $status;
}

sub _compress {
    my ($self, $input, $buffer, $flush) = @_;
    my ($status, undef, $output) = $self->_run($input, $flush);
    $self->_sum($input);
    $self->_deliver($buffer, delete($self->{pending}) . $output, $status == $ENDED || $status == $STALLED ? $OK : $status);
}

sub deflate { $_[0]->_compress(${ _buffer($_[1]) }, _buffer($_[2]), $constants{Z_NO_FLUSH}) }
sub flush   { $_[0]->_compress('', _buffer($_[1]), $_[2] // $constants{Z_FINISH}) }

sub _deflateParams {
    my ($self, $flags, $level, $strategy, $size) = @_;
    Carp::croak('perlite does not support changing the strategy of a deflate stream')
        if $flags & 2 && $strategy != $self->{Strategy};
    $self->{Bufsize} = $size if $flags & 4;
    return _status($OK) unless $flags & 1;
    $self->{pending} .= ($self->_run('', $constants{Z_BLOCK}))[2];
    _status(_set_level($self->{stream}, $self->{Level} = $level) ? $OK : $MISUSED);
}

package Compress::Raw::Zlib::inflateStream;
our @ISA = 'Compress::Raw::Zlib::Stream';
*$_ = \&{"Compress::Raw::Zlib::$_"} for qw(_buffer _inflater _set_dictionary);

sub compressedBytes   { $_[0]{total_in} }
sub uncompressedBytes { $_[0]{total_out} }
sub get_Append        { $_[0]{appends} }
sub set_Append        { (my $old, $_[0]{appends}) = ($_[0]{appends}, $_[1]); $old }
sub inflateReset      { $_[0]->_restart }

# Passes over input up to the next full flush. What follows is a raw stream, and then a checksum that cannot be checked.
sub inflateSync {
    my ($self, $input) = ($_[0], _buffer($_[1]));
    my $held = length $self->{before_sync};
    my $seen = delete($self->{before_sync}) . $$input;
    my $mark = index $seen, "\0\0\xFF\xFF";
    $self->{total_in} += length substr $$input, 0, $mark < 0 ? length $$input : $mark + 4 - $held, '';
    $self->{before_sync} = substr $seen, -3 if $mark < 0;
    return $self->_deliver(\my $unused, '', $CORRUPT) if $mark < 0;
    $self->{stream}         = _inflater(-15);
    $self->{trailer_length} = $self->{window_bits} < 0 ? 0 : $self->{window_bits} > 15 ? 8 : 4;
    return $self->_deliver(\my $unused, '', $OK);
}

sub _restart {
    my ($self) = @_;
    delete @$self{qw(before_sync trailer_length)};
    my $status = $self->_start(_inflater($self->{window_bits}));
    _set_dictionary(@$self{qw(stream dictionary)}) if $self->{stream} && $self->{window_bits} < 0 && length $self->{dictionary};
    $status;
}

sub inflate {
    my ($self, $input, $buffer) = ($_[0], _buffer($_[1]), _buffer($_[2]));
    my ($status, $used, $output) = $self->_run($$input);
    if ($status == $NEEDS_DICTIONARY && length $self->{dictionary}) {
        $self->{dict_adler} = _set_dictionary(@$self{qw(stream dictionary)}) // return $self->_deliver($buffer, '', $CORRUPT);
        ($status, my $more, $output) = $self->_run(substr $$input, $used);
        $used += $more;
    }
    if ($status == $ENDED && $self->{trailer_length}) {
        my $passed = length substr $$input, $used, $self->{trailer_length};
        $_ += $passed for $used, $self->{total_in};
        $status = $OK if $self->{trailer_length} -= $passed;
    }
    $status = $OK if $status == $STALLED && !$self->{is_limited};
    substr $$input, 0, $used, '' if $used && ($self->{consumes} || $self->{is_limited});
    $self->_sum($output);
    $self->{inflateCount} = length $output;
    $self->_deliver($buffer, $output, $status);
}

1;
