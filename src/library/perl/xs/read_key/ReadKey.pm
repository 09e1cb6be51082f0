package Term::ReadKey;

use strict;

# Which of the ways that the Perl half knows this system has: O_NONBLOCK and select, termios, and TIOCGWINSZ.
sub blockoptions    { 1 | 4 }
sub termoptions     { 1 }
sub termsizeoptions { 2 }

sub _descriptor { fileno($_[0] // \*STDIN) // -1 }

sub _settings {
    my $settings = POSIX::Termios->new;
    return $settings->getattr($_[0]) ? $settings : undef;
}

my %original;    # by descriptor

sub SetReadMode {
    my ($mode, $descriptor) = ($_[0], _descriptor($_[1]));
    die "ReadMode $mode is not implemented on this architecture." unless 0 <= $mode <= 5;
    my $settings = _settings($descriptor) or return;
    my $original = $original{$descriptor} //= _settings($descriptor);
    return delete($original{$descriptor})->setattr($descriptor, POSIX::TCSANOW()) if $mode == 0;
    my $echo  = POSIX::ECHO() | POSIX::ECHOE() | POSIX::ECHOK() | POSIX::ECHONL();
    my $local = $original->getlflag | POSIX::ICANON() | POSIX::ISIG() | POSIX::IEXTEN();
    my ($input, $output) = ($original->getiflag, $original->getoflag);
    $local = $mode == 1 ? $local | POSIX::ECHO() : $local & ~$echo;
    $local &= ~POSIX::ICANON() if $mode >= 3;
    if ($mode >= 4) {
        $local &= ~(POSIX::ISIG() | POSIX::IEXTEN());
        $input &= ~(POSIX::IXON() | POSIX::BRKINT());
    }
    if ($mode == 5) {
        $input  &= ~(POSIX::ICRNL() | POSIX::IXOFF() | POSIX::ISTRIP());
        $output &= ~POSIX::OPOST();
    }
    $settings->setlflag($local);
    $settings->setiflag($input);
    $settings->setoflag($output);
    $settings->setcc($_->[0], $mode >= 3 ? $_->[1] : $original->getcc($_->[0]))
        for [ POSIX::VMIN(), 1 ], [ POSIX::VTIME(), 0 ];
    $settings->setattr($descriptor, POSIX::TCSANOW());
    return;
}

sub setnodelay {
    my ($file, $is_on) = @_;
    my $flags = fcntl $file, POSIX::F_GETFL(), 0 or return 0;
    fcntl $file, POSIX::F_SETFL(), $is_on ? $flags | POSIX::O_NONBLOCK() : $flags & ~POSIX::O_NONBLOCK();
    return 0;
}

sub selectfile {
    my ($file, $delay) = @_;
    return 1 if _has_buffered_input($file);
    vec(my $wanted = '', _descriptor($file), 1) = 1;
    return select(my $readable = $wanted, undef, my $broken = $wanted, $delay > 0 ? $delay : 0) > 0 ? -1 : 0;
}

sub GetTermSizeGWINSZ {
    ioctl $_[0] // \*STDIN, _GET_SIZE(), my $size = "\0" x 8 or return;
    return (unpack 'S4', $size)[ 1, 0, 2, 3 ];
}

sub SetTerminalSize {
    my ($width, $height, $across, $down, $file) = @_;
    ioctl $file // \*STDIN, _SET_SIZE(), my $size = pack 'S4', $height, $width, $across, $down
        or die "TIOCSWINSZ ioctl call to set terminal size failed: $!";
    @ENV{qw(COLUMNS LINES)} = ($width, $height);
    return 0;
}

sub GetSpeed {
    my $settings = _settings(&_descriptor) or return;
    my %speeds =
        map { POSIX->can("B$_")->() => $_ } qw(0 50 75 110 134 150 200 300 600 1200 1800 2400 4800 9600 19200 38400);
    return map { $speeds{$_} // $_ } $settings->getispeed, $settings->getospeed;
}

my %characters = (
    DISCARD   => _VDISCARD(),
    EOF       => POSIX::VEOF(),
    EOL       => POSIX::VEOL(),
    EOL2      => _VEOL2(),
    ERASE     => POSIX::VERASE(),
    KILL      => POSIX::VKILL(),
    INTERRUPT => POSIX::VINTR(),
    QUIT      => POSIX::VQUIT(),
    MIN       => POSIX::VMIN(),
    TIME      => POSIX::VTIME(),
    REPRINT   => _VREPRINT(),
    QUOTENEXT => _VLNEXT(),
    START     => POSIX::VSTART(),
    STOP      => POSIX::VSTOP(),
    SUSPEND   => POSIX::VSUSP(),
    ERASEWORD => _VWERASE(),
);

sub GetControlChars {
    my $settings = _settings(&_descriptor) or die 'Unable to read terminal settings in GetControlChars';
    return map { $_ => chr $settings->getcc($characters{$_}) } sort keys %characters;
}

sub SetControlChars {
    my $descriptor = _descriptor(@_ % 2 ? pop : undef);
    my $settings   = _settings($descriptor) or die 'Unable to read terminal settings in SetControlChars';
    while (my ($name, $value) = splice @_, 0, 2) {
        die "Invalid control character passed to SetControlChars" unless exists $characters{$name};
        $settings->setcc($characters{$name}, builtin::created_as_number($value) ? $value : ord $value);
    }
    $settings->setattr($descriptor, POSIX::TCSANOW()) or die 'Unable to write terminal settings in SetControlChars';
    return;
}

1;
