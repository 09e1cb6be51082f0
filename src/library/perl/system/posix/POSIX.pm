package POSIX;

sub _refuse { require Carp; Carp::croak(@_) }

# The tag of a header needs no colon.
sub import { @_ = map { s/\A(\w+_h)\z/:$1/r } @_; goto &Exporter::import }

# Functions that Perl has in another form. Each is compiled when it is first called.
my %BODIES = (
    (map { $_ => "CORE::$_(\$_[0])" } qw(abs alarm chdir closedir cos exit exp fileno getc getgrgid getgrnam getpwnam
        getpwuid gmtime localtime log readdir rewinddir rmdir sin sqrt stat system umask unlink)),
    (map { $_ => "CORE::$_(\$_[0], \$_[1])" } qw(atan2 chmod link mkdir rename waitpid)),
    (map { $_ => "CORE::$_()" } qw(fork getlogin getpgrp getppid time wait)),
    assert    => '$_[0] or _refuse("Assertion failed")',
    chown     => 'CORE::chown($_[0], $_[1], $_[2])',
    creat     => 'POSIX::open($_[0], O_WRONLY | O_CREAT | O_TRUNC, $_[1])',
    ctermid   => '"/dev/tty"',
    cuserid   => 'scalar CORE::getpwuid($>)',
    fcntl     => 'CORE::fcntl($_[0], $_[1], $_[2])',
    fegetround => 'FE_TONEAREST',
    getchar   => 'CORE::getc(STDIN)',
    getegid   => '0 + $)',
    getenv    => '$ENV{ $_[0] }',
    geteuid   => '0 + $>',
    getgid    => '0 + $(',
    getgroups => 'my %seen; grep !$seen{$_}++, split " ", $)',
    getpid    => '$$',
    gets      => 'scalar <STDIN>',
    getuid    => '0 + $<',
    isatty    => '-t $_[0]',
    kill      => 'CORE::kill($_[1], $_[0])',
    opendir   => 'CORE::opendir(my $folder, $_[0]) or return undef; $folder',
    perror    => 'print STDERR @_ ? "@_: " : "", "$!\n"',
    printf    => 'CORE::printf STDOUT @_',
    raise     => 'CORE::kill($_[0], $$)',
    remove    => '-d $_[0] ? CORE::rmdir($_[0]) : CORE::unlink($_[0])',
    rewind    => 'CORE::seek($_[0], 0, 0)',
    setpayload => '$_[0] = nan($_[1])',
    sleep     => '$_[0] - CORE::sleep($_[0])',
    sprintf   => 'CORE::sprintf(shift, @_)',
    strstr    => 'CORE::index($_[0], $_[1])',
    utime     => 'CORE::utime($_[1], $_[2], $_[0])',
);

sub AUTOLOAD {
    my $name = $AUTOLOAD =~ s/.*:://r;
    if (my $body = $BODIES{$name}) {
        local ($@, $!);
        eval "sub $name { $body } 1" or die $@;
        goto &$name;
    }
    _refuse("$name is not a valid POSIX macro") unless grep $_ eq $name, @EXPORT, @EXPORT_OK;
    _refuse($name =~ /\A[A-Z]/ ? "Your vendor has not defined POSIX macro $name, used" : "Unimplemented: POSIX::$name()");
}

# What was last given for each signal, with what that put in %SIG.
my %actions;

sub _handler_for {
    my ($number, $name, $action) = @_;
    my ($handler, $mask, $flags) = @$action{qw(HANDLER MASK FLAGS)};
    return $handler if $handler =~ /\A(?:DEFAULT|IGNORE)\z/ || !($mask && %$mask) && !($flags & (SA_RESETHAND | SA_SIGINFO));
    return sub {
        $SIG{$name} = 'DEFAULT' if $flags & SA_RESETHAND;
        my $unblock = bless {}, 'POSIX::SigSet::Restorer';
        sigprocmask(SIG_BLOCK, $mask, $unblock);
        &{ ref $handler || $handler =~ /::/ ? $handler : "main::$handler" }(@_, $flags & SA_SIGINFO ? { signo => $number } : ());
    };
}

sub POSIX::SigSet::Restorer::DESTROY { sigprocmask(SIG_SETMASK, $_[0]) }

sub sigaction {
    my ($number, $new, $old) = @_;
    _refuse('Negative signals are not allowed') if $number < 0;
    _refuse('action is not of type POSIX::SigAction') if $new && !UNIVERSAL::isa($new, 'POSIX::SigAction');
    my $name = _signal_name($number);
    if (!$name || $new && ($number == SIGKILL || $number == SIGSTOP)) { $! = EINVAL; return undef }
    if ($old) {
        my ($action, $installed) = @{ $actions{$name} // [] };
        %$old = $action && $installed eq ($SIG{$name} // '') ? %$action : (HANDLER => $SIG{$name} || 'DEFAULT', SAFE => 1);
        $old->{MASK}  //= POSIX::SigSet->new;
        $old->{FLAGS} //= 0;
    }
    if ($new) {
        $SIG{$name} = _handler_for($number, $name, $new) // _refuse("Can't supply an action without a HANDLER");
        $actions{$name} = [{%$new}, $SIG{$name}];
        _restart_calls_after($number) if $new->{FLAGS} & SA_RESTART;
    }
    return '0 but true';
}

# `%SIGRT` is `%SIG` for the real-time signals, under names such as `SIGRTMIN+1`.
package POSIX::SigRt;

tie %POSIX::SIGRT, __PACKAGE__;
our $SIGACTION_FLAGS = 0;

sub _number {
    my ($end, $offset) = $_[1] =~ /\A(?:SIGRT(MIN|MAX))?([-+]?\d*)\z/ or return;
    my $number = ($end ? &{"POSIX::SIGRT$end"} : 0) + ($offset || 0);
    return POSIX::SIGRTMIN() <= $number <= POSIX::SIGRTMAX() ? $number : ();
}

sub _name { POSIX::_signal_name(&_number // POSIX::_refuse("No POSIX::SigRt signal $_[1]")) }

sub TIEHASH { bless {}, shift }
sub FETCH   { $SIG{&_name} }
sub EXISTS  { defined &_number }
sub DELETE  { delete $SIG{&_name} }
sub CLEAR   { $_[0]->DELETE($_) for POSIX::SIGRTMIN() .. POSIX::SIGRTMAX() }
sub SCALAR  { POSIX::SIGRTMAX() - POSIX::SIGRTMIN() + 1 }
sub STORE   { &_name; POSIX::sigaction(&_number, POSIX::SigAction->new($_[2], undef, $SIGACTION_FLAGS)) }

package POSIX::SigAction;

sub new { bless { HANDLER => $_[1], MASK => $_[2], FLAGS => $_[3] || 0, SAFE => 0 }, $_[0] }

for my $field (qw(HANDLER MASK FLAGS SAFE)) {
    *{ lc $field } = sub { $_[0]{$field} = $_[1] if @_ > 1; $_[0]{$field} };
}

package POSIX::SigSet;

sub new      { my $set = bless {}, shift // __PACKAGE__; $set->addset($_) for @_; $set }
sub addset   { _is_signal($_[1]) or return undef; $_[0]{ 0 + $_[1] } = 1;    '0 but true' }
sub delset   { _is_signal($_[1]) or return undef; delete $_[0]{ 0 + $_[1] }; '0 but true' }
sub emptyset { %{ $_[0] } = (); '0 but true' }
sub fillset  { %{ $_[0] } = map { $_ => 1 } grep POSIX::_signal_name($_), 1 .. 127; '0 but true' }
sub ismember { $_[0]{ 0 + $_[1] } // 0 }

sub _is_signal {
    POSIX::_refuse("Negative signals are not allowed $_[0]") if $_[0] < 0;
    return POSIX::_signal_name($_[0]) || ($! = POSIX::EINVAL) && 0;
}

package POSIX::Termios;

sub new { bless [(0) x (6 + POSIX::NCCS)], shift // __PACKAGE__ }

sub getattr {
    my @settings = POSIX::_terminal_settings($_[1] // 0) or return undef;
    @{ $_[0] } = @settings;
    return '0 but true';
}

sub setattr { POSIX::_set_terminal($_[1] // 0, $_[2] // POSIX::TCSANOW, @{ $_[0] }) }
sub getcc   { $_[0][ _control_index(getcc => $_[1]) ] }
sub setcc   { $_[0][ _control_index(setcc => $_[1]) ] = $_[2]; return }

sub _control_index { 0 <= $_[1] < POSIX::NCCS ? 6 + $_[1] : POSIX::_refuse("Bad $_[0] subscript") }

my @FIELDS = qw(iflag oflag cflag lflag ispeed ospeed);
for my $index (keys @FIELDS) {
    *{"get$FIELDS[$index]"} = sub { $_[0][$index] };
    *{"set$FIELDS[$index]"} = sub { $_[0][$index] = $_[1]; '0 but true' };
}

1;
