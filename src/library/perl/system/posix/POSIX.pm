package POSIX;

sub croak { goto &Carp::croak }
sub usage { croak("Usage: POSIX::$_[0]") }

# The tag of a header needs no colon.
sub import { @_ = map { s/\A(\w+_h)\z/:$1/r } @_; goto &Exporter::import }

sub AUTOLOAD {
    my $name = $AUTOLOAD =~ s/.*:://r;
    require POSIX::Wrappers;
    _supply($name);
    goto &$name;
}

sub ctermid       { '/dev/tty' }
sub cuserid       { scalar CORE::getpwuid($>) }
sub fegetround    { FE_TONEAREST }
sub perror        { print STDERR @_ ? "@_: " : '', "$!\n" }
sub printf        { @_ ? CORE::printf STDOUT @_ : usage('printf(pattern, args...)') }
sub sprintf       { @_ ? CORE::sprintf(shift, @_) : usage('sprintf(pattern, args...)') }
sub setpayload    { $_[0] = nan($_[1]) }
sub setpayloadsig { $_[0] = _signalling_nan($_[1]) }
sub sleep         { $_[0] - CORE::sleep($_[0]) }

# The multibyte functions keep no state, so there is none to reset when they are given undef.
sub mblen { mbtowc(my $unused, @_) }

sub mbtowc {
    my (undef, $bytes, $length) = @_;
    return 0 unless defined $bytes;
    utf8::encode($bytes) if utf8::is_utf8($bytes);
    (my $used, $_[0]) = _first_character(substr $bytes, 0, $length // length $bytes);
    return $used;
}

sub wctomb {
    return 0 if Internals::SvREADONLY($_[0]) && !defined $_[0];
    $_[0] = _bytes_for($_[1]) // return -1;
    return length $_[0];
}

# What was last given for each signal, with what that put in %SIG.
my %actions;

sub _handler_for {
    my ($number, $name, $action) = @_;
    my ($handler, $mask, $flags) = @$action{qw(HANDLER MASK FLAGS)};
    return $handler if $handler =~ /\A(?:DEFAULT|IGNORE|)\z/ || !(ref $mask && %$mask) && !($flags & (SA_RESETHAND | SA_SIGINFO));
    return sub {
        $SIG{$name} = 'DEFAULT' if $flags & SA_RESETHAND;
        my $unblock = bless {}, 'POSIX::SigSet::Restorer';
        sigprocmask(SIG_BLOCK, ref $mask ? $mask : undef, $unblock);
        &{ ref $handler || $handler =~ /::/ ? $handler : "main::$handler" }(@_, $flags & SA_SIGINFO ? _details($number) : ());
    };
}

sub POSIX::SigSet::Restorer::DESTROY { sigprocmask(SIG_SETMASK, $_[0]) }

sub sigaction {
    my ($number, $new, $old) = @_;
    ($number) = (grep(_signal_name($_) eq $1, 1 .. SIGRTMAX), 0) if $number =~ /\A(?:SIG)?([A-Z]\w*)\z/;
    croak('Negative signals are not allowed') if $number < 0;
    croak('action is not of type POSIX::SigAction') if $new && !UNIVERSAL::isa($new, 'POSIX::SigAction');
    my $name = _signal_name($number);
    if (!$name || $new && ($number == SIGKILL || $number == SIGSTOP)) { $! = EINVAL; return undef }
    if ($old) {
        my ($action, $installed) = @{ $actions{$name} // [] };
        %$old = $action && $installed eq ($SIG{$name} // '') ? %$action : (HANDLER => $SIG{$name} || 'DEFAULT', SAFE => 1);
        $old->{MASK}  //= POSIX::SigSet->new;
        $old->{FLAGS} //= 0;
    }
    if ($new) {
        croak("Can't supply an action without a HANDLER") unless exists $new->{HANDLER};
        $SIG{$name} = _handler_for($number, $name, $new);
        $actions{$name} = [{%$new}, $SIG{$name}];
        _set_flags($number, $new->{FLAGS} // 0);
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

sub _name { POSIX::_signal_name(&_number // POSIX::croak("No POSIX::SigRt signal $_[1]")) }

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

sub new {
    my $set = bless {}, shift // __PACKAGE__;
    $_ >= 0 && $set->addset($_) or POSIX::croak("POSIX::Sigset->new: failed to add signal $_") for @_;
    return $set;
}

sub addset   { _is_signal($_[1]) or return undef; $_[0]{ 0 + $_[1] } = 1;    '0 but true' }
sub delset   { _is_signal($_[1]) or return undef; delete $_[0]{ 0 + $_[1] }; '0 but true' }
sub emptyset { %{ $_[0] } = (); '0 but true' }
sub fillset  { %{ $_[0] } = map { $_ => 1 } grep POSIX::_signal_name($_), 1 .. 127; '0 but true' }
sub ismember { $_[0]{ 0 + $_[1] } // 0 }

sub _is_signal {
    POSIX::croak("Negative signals are not allowed $_[0]") if $_[0] < 0;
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

sub _control_index { 0 <= $_[1] < POSIX::NCCS ? 6 + $_[1] : POSIX::croak("Bad $_[0] subscript") }

my @FIELDS = qw(iflag oflag cflag lflag ispeed ospeed);
for my $index (keys @FIELDS) {
    *{"get$FIELDS[$index]"} = sub { $_[0][$index] };
    *{"set$FIELDS[$index]"} = sub { $_[0][$index] = $_[1]; '0 but true' };
}

1;
