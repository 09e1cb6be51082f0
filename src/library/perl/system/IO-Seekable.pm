package IO::Seekable;

require Exporter;
require IO::Handle;
use Fcntl ':seek';
our @ISA    = 'Exporter';
our @EXPORT = qw(SEEK_SET SEEK_CUR SEEK_END);

sub seek    { CORE::seek($_[0], $_[1], $_[2]) }
sub sysseek { CORE::sysseek($_[0], $_[1], $_[2]) }
sub tell    { CORE::tell($_[0]) }

sub getpos {
    my $position = CORE::tell($_[0]);
    return $position < 0 ? undef : pack 'q', $position;
}

sub setpos {
    return CORE::seek($_[0], unpack('q', $_[1]), SEEK_SET) ? '0 but true' : undef if length $_[1] == 8;
    require Errno;
    $! = Errno::EINVAL();
    return undef;
}

1;
