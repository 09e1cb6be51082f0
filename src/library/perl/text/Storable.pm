package Storable;

# It comes first, so that the code sees none of the variables below.
sub _evaluate { eval $_[0] }

require Exporter;
our @ISA       = 'Exporter';
our @EXPORT    = qw(store retrieve);
our @EXPORT_OK = qw(nstore store_fd nstore_fd fd_retrieve retrieve_fd freeze nfreeze thaw dclone lock_store lock_nstore
    lock_retrieve file_magic read_magic BLESS_OK TIE_OK FLAGS_COMPAT stack_depth stack_depth_hash);

use constant { BLESS_OK => 2, TIE_OK => 4, FLAGS_COMPAT => 6, BIN_MAJOR => 2, BIN_MINOR => 11, BIN_WRITE_MINOR => 11, CAN_FLOCK => 1 };

our ($Deparse, $Eval, $canonical, $forgive_me, $recursion_limit, $recursion_limit_hash);
our $flags //= FLAGS_COMPAT;
our ($_activity, $_was_network) = ('', '');
my $FILE_MAGIC = 'pst0';

sub _croak { require Carp; goto &Carp::croak }

sub is_storing          { $_activity eq 'storing' }
sub is_retrieving       { $_activity eq 'retrieving' }
sub last_op_in_netorder { $_was_network }
sub stack_depth         { $recursion_limit      = $_[0] // $recursion_limit      // -1 }
sub stack_depth_hash    { $recursion_limit_hash = $_[0] // $recursion_limit_hash // -1 }

# Gives a reference to the sub, or else to its source if that is to be forgiven.
sub _compile {
    my $source = "sub $_[1]";
    unless ($Eval) {
        return \$source if $forgive_me;
        _croak(q{Can't eval, please set $Storable::Eval to a true value});
    }
    local $@;
    my $code = ref $Eval eq 'CODE' ? $Eval->($source) : _evaluate("package main; $source");
    ref $code eq 'CODE' or _croak($@ ? "code $source caused an error: $@" : "code $source did not evaluate to a subroutine reference");
    return $code;
}

sub _image {
    my ($data, $is_network, $is_cloning) = @_;
    _croak('not a reference') unless ref $data;
    local $_activity = 'storing';
    return _freeze($data, $_was_network = !!$is_network, $is_cloning);
}

sub _data {
    my ($source, $permitted, $is_cloning) = @_;
    local $_activity = 'retrieving';
    ($_was_network, my $data) = _thaw($source, $permitted // $flags, $is_cloning);
    return $data;
}

sub freeze  { _image($_[0], 0) }
sub nfreeze { _image($_[0], 1) }
sub thaw    { defined $_[0] ? _data("$_[0]", $_[1]) : undef }
sub dclone  { ref $_[0] ? _data(_image($_[0], 0, 1), FLAGS_COMPAT, 1) : _croak('Not a reference') }

sub _write {
    my ($image, $handle) = @_;
    _croak('not a valid file descriptor') unless defined fileno $handle;
    local ($\, $,);
    return print({$handle} $FILE_MAGIC, $image) || undef;
}

# The image is made first, so that data which cannot be stored leaves the file as it was.
sub _store {
    my ($image, $file, $is_locked) = @_;
    open my $handle, $is_locked ? '>>:raw' : '>:raw', $file or _croak("can't create $file: $!");
    flock $handle, 2 and truncate $handle, 0 or _croak("can't get exclusive lock on $file: $!") if $is_locked;
    return _write($image, $handle) && close $handle || undef;
}

sub _handle { ref $_[0] || ref \$_[0] eq 'GLOB' || $_[0] =~ /::|\ASTD/ ? \*{ $_[0] } : \*{ caller(1) . "::$_[0]" } }

sub store       { _store(freeze($_[0]),  $_[1]) }
sub nstore      { _store(nfreeze($_[0]), $_[1]) }
sub lock_store  { _store(freeze($_[0]),  $_[1], 1) }
sub lock_nstore { _store(nfreeze($_[0]), $_[1], 1) }
sub store_fd    { _write(freeze($_[0]),  _handle($_[1])) }
sub nstore_fd   { _write(nfreeze($_[0]), _handle($_[1])) }

sub _read_magic {
    read($_[0], my $magic, length $FILE_MAGIC) == length $FILE_MAGIC or _croak('Magic number checking on storable file failed');
    _croak('File is not a perl storable') if $magic ne $FILE_MAGIC;
}

sub fd_retrieve {
    my $handle = _handle($_[0]);
    _croak('not a valid file descriptor') unless defined fileno $handle;
    _read_magic($handle);
    return _data(sub { read $handle, my $bytes, $_[0]; $bytes }, $_[1]);
}
*retrieve_fd = \&fd_retrieve;

sub _retrieve {
    my ($is_locked, $file, $permitted) = @_;
    open my $handle, '<:raw', $file or _croak("can't open $file: $!");
    flock $handle, 1 or _croak("can't get shared lock on $file: $!") if $is_locked;
    _read_magic($handle);
    return _data(do { local $/; <$handle> } // '', $permitted);
}

sub retrieve      { _retrieve(0, @_) }
sub lock_retrieve { _retrieve(1, @_) }

sub read_magic {
    my ($image, $file) = @_;
    my $has_magic = $image =~ s/\A$FILE_MAGIC//;
    return undef if length $image < 2 || $file && !$has_magic;
    my ($first, $minor) = unpack 'CC', $image;
    my %facts = (major => $first >> 1, minor => $minor, netorder => $first & 1, hdrsize => $has_magic ? 6 : 2);
    return undef if $facts{major} > 4;
    @facts{qw(version version_nv)} = map { sprintf $_, $facts{major}, $minor } '%d.%d', '%d.%03d';
    if (!$facts{netorder}) {
        @facts{qw(byteorder intsize longsize ptrsize nvsize)} = unpack 'x2 C/a C4', $image;
        return undef unless defined $facts{nvsize};
        $facts{hdrsize} += 5 + length $facts{byteorder};
    }
    return \%facts;
}

sub file_magic {
    my $file = shift;
    open my $handle, '<:raw', $file or die "Can't open '$file': $!";
    defined read $handle, my $start, 32 or die "Can't read from '$file': $!";
    return { %{ read_magic($start, $file) // return undef }, file => $file };
}

1;
