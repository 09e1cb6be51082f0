package IO::File;

use Carp;
use Symbol;
require IO::Seekable;
our @ISA    = qw(IO::Handle IO::Seekable Exporter);
our @EXPORT = (@IO::Seekable::EXPORT, grep /\AO_/, @Fcntl::EXPORT);
Fcntl->import(@EXPORT);

sub new {
    my $class = shift // __PACKAGE__;
    croak("usage: $class->new([FILENAME [,MODE [,PERMS]]])") if @_ > 3;
    my $handle = (ref $class || $class)->SUPER::new;
    return !@_ || $handle->open(@_) ? $handle : undef;
}

sub new_tmpfile {
    my $handle = IO::Handle::new(shift);
    return CORE::open($handle, '+>', undef) ? $handle : undef;
}

sub open {
    croak('usage: $fh->open(FILENAME [,MODE [,PERMS]])') unless 2 <= @_ <= 4;
    my ($handle, $file, $mode, $permissions) = @_;
    return CORE::open($handle, $file) if @_ == 2;
    return CORE::sysopen($handle, $file, $mode, $permissions // 0666) if $mode =~ /\A\d+\z/;
    return CORE::open($handle, $mode =~ /:/ ? $mode : IO::Handle::_open_mode_string($mode), $file);
}

sub binmode { $_[1] ? CORE::binmode($_[0], $_[1]) : CORE::binmode($_[0]) }

1;
