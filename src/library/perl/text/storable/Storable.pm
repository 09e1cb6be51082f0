package Storable;

# It comes first, so that the code sees none of the variables below.
sub _evaluate { eval $_[0] }

require Exporter;
our @ISA       = 'Exporter';
our @EXPORT    = qw(store retrieve);
our @EXPORT_OK = qw(nstore store_fd nstore_fd fd_retrieve retrieve_fd freeze nfreeze thaw dclone lock_store lock_nstore
    lock_retrieve file_magic read_magic BLESS_OK TIE_OK FLAGS_COMPAT stack_depth stack_depth_hash);

use constant { BLESS_OK => 2, TIE_OK => 4, FLAGS_COMPAT => 6, BIN_MAJOR => 2, BIN_MINOR => 11, BIN_WRITE_MINOR => 11,
    BIN_VERSION_NV => '2.011', BIN_WRITE_VERSION_NV => '2.011', CAN_FLOCK => 1 };

our ($Deparse, $Eval, $canonical, $forgive_me);
our $recursion_limit      //= -1;
our $recursion_limit_hash //= -1;
our $accept_future_minor  //= 1;
our $downgrade_restricted //= 1;
our $flags //= FLAGS_COMPAT;
our ($_activity, $_was_network) = ('', '');
my $FILE_MAGIC = 'pst0';

sub is_storing          { $_activity eq 'storing' }
sub is_retrieving       { $_activity eq 'retrieving' }
sub last_op_in_netorder { $_was_network }
sub stack_depth         { $recursion_limit      = $_[0] // $recursion_limit }
sub stack_depth_hash    { $recursion_limit_hash = $_[0] // $recursion_limit_hash }

# Gives a reference to the sub, or else to its source if that is to be forgiven.
sub _compile {
    my $source = "sub $_[1]";
    unless ($Eval) {
        return \$source if $forgive_me;
        Carp::croak(q{Can't eval, please set $Storable::Eval to a true value});
    }
    local $@;
    my $code = ref $Eval eq 'CODE' ? $Eval->($source) : _evaluate("package main; $source");
    ref $code eq 'CODE' or Carp::croak($@ ? "code $source caused an error: $@" : "code $source did not evaluate to a subroutine reference");
    return $code;
}

sub _image {
    my ($data, $is_network, $is_cloning) = @_;
    Carp::croak('not a reference') unless ref $data;
    local $_activity = 'storing';
    return _freeze($data, $_was_network = !!$is_network, $is_cloning);
}

sub _data {
    my ($source, $permitted, $is_cloning, $medium) = @_;
    local $_activity = 'retrieving';
    ($_was_network, my $data) = _thaw($source, $permitted // $flags, $is_cloning);
    Carp::croak("Magic number checking on storable $medium failed") if !defined $data && $medium && !read_magic($source);
    return $data;
}

sub freeze  { _image($_[0], 0) }
sub nfreeze { _image($_[0], 1) }
sub dclone ($) { ref $_[0] ? _data(_image($_[0], 0, 1), FLAGS_COMPAT, 1) : Carp::croak('Not a reference') }

sub thaw {
    my ($image, $permitted) = @_;
    return undef unless defined $image;
    utf8::downgrade($image = "$image", 1) or Carp::croak('Frozen string corrupt - contains characters outside 0-255');
    return _data($image, $permitted, 0, 'string');
}

# The names that perl's C half has for them, which some modules call.
*mstore     = \&freeze;
*net_mstore = \&nfreeze;
*mretrieve  = \&thaw;

sub _write {
    my ($image, $handle) = @_;
    Carp::croak('not a valid file descriptor') unless defined fileno $handle;
    local ($\, $,);
    require IO;
    return print({$handle} $FILE_MAGIC, $image) && IO::Handle::flush($handle) ? 1 : undef;
}

# The image is made first, so that data which cannot be stored leaves the file as it was.
sub _store {
    my ($image, $file, $is_locked) = @_;
    open my $handle, $is_locked ? '>>:raw' : '>:raw', $file or Carp::croak("can't create $file: $!");
    flock $handle, 2 and truncate $handle, 0 or Carp::croak("can't get exclusive lock on $file: $!") if $is_locked;
    my $is_written = _write($image, $handle);
    return 1 if close($handle) && $is_written;

    # Half an image is of no use. A device, a pipe or a link is not this call's to remove.
    my $error = $!;
    unlink $file if !-l $file && -f _;
    $! = $error;
    return undef;
}

sub _handle { ref $_[0] || ref \$_[0] eq 'GLOB' || $_[0] =~ /::|\ASTD/ ? \*{ $_[0] } : \*{ caller(1) . "::$_[0]" } }

sub store       { _store(freeze($_[0]),  $_[1]) }
sub nstore      { _store(nfreeze($_[0]), $_[1]) }
sub lock_store  { _store(freeze($_[0]),  $_[1], 1) }
sub lock_nstore { _store(nfreeze($_[0]), $_[1], 1) }
sub store_fd    { _write(freeze($_[0]),  _handle($_[1])) }
sub nstore_fd   { _write(nfreeze($_[0]), _handle($_[1])) }

sub _read_magic {
    read($_[0], my $magic, length $FILE_MAGIC) == length $FILE_MAGIC or Carp::croak('Magic number checking on storable file failed');
    Carp::croak('File is not a perl storable') if $magic ne $FILE_MAGIC;
}

sub fd_retrieve {
    my $handle = _handle($_[0]);
    Carp::croak('not a valid file descriptor') unless defined fileno $handle;
    _read_magic($handle);
    return _data(sub { read $handle, my $bytes, $_[0]; $bytes }, $_[1]);
}
*retrieve_fd = \&fd_retrieve;

sub _retrieve {
    my ($is_locked, $file, $permitted) = @_;
    open my $handle, '<:raw', $file or Carp::croak("can't open $file: $!");
    flock $handle, 1 or Carp::croak("can't get shared lock on $file: $!") if $is_locked;
    _read_magic($handle);
    return _data(do { local $/; <$handle> } // '', $permitted, 0, 'file');
}

sub retrieve      { _retrieve(0, @_) }
sub lock_retrieve { _retrieve(1, @_) }

# Before 2.0 a header had no minor version, and before 1.0 a file had another magic string, and no major version.
sub read_magic {
    my ($image, $file) = @_;
    my $length = length $image;
    my $magic  = $image =~ s/\A(pst0|perl-store)// ? $1 : '';
    return undef if $image eq '' || $file && !$magic;
    my $first = ord $image;
    my %facts = $magic eq 'perl-store' && $first > 1
        ? (netorder => 0, version => -1)
        : (major => $first >> 1, netorder => $first & 1);
    return undef if $facts{major} > 4;
    if (!$facts{version}) {
        $image =~ s/\A.//s;
        $facts{version} = $facts{major};
    }
    $facts{version_nv} = $facts{version};
    if ($facts{major} > 1) {
        $facts{minor} = ord(($image =~ s/\A(.)//s ? $1 : return undef));
        @facts{qw(version version_nv)} = map { sprintf $_, @facts{qw(major minor)} } '%d.%d', '%d.%03d';
    }
    if (!$facts{netorder}) {
        my @sizes = (qw(intsize longsize ptrsize), $facts{version_nv} >= 2.002 ? 'nvsize' : ());
        return undef if length $image < 1 + ord($image) + @sizes;
        (@facts{ 'byteorder', @sizes }, $image) = unpack 'C/a C' . @sizes . ' a*', $image;
    }
    $facts{file} = $file || 1 if $magic;
    return { %facts, hdrsize => $length - length $image };
}

sub file_magic {
    my $file = shift;
    open my $handle, '<:raw', $file or die "Can't open '$file': $!";
    defined read $handle, my $start, 32 or die "Can't read from '$file': $!";
    return read_magic($start, $file);
}

1;
