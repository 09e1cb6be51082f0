package Tie::Hash::NamedCapture;

my ($FIRST, $ALL) = (0x100, 0x200);

sub _croak { require Carp; goto &Carp::croak }
sub _usage { _croak("Usage: Tie::Hash::NamedCapture::$_[0]") }

sub flags { $FIRST, $ALL }

sub TIEHASH {
    my ($class, %options) = @_;
    return bless \(my $flag = $options{all} ? $ALL : $FIRST), $class;
}

sub _is_all { ref $_[0] && ${ $_[0] } == $ALL }

sub FETCH    { @_ == 2 or _usage('FETCH($key)');  ref $_[0] ? re::regname($_[1], &_is_all) : undef }
sub EXISTS   { @_ == 2 or _usage('EXISTS($key)'); ref $_[0] ? defined &FETCH : undef }
sub FIRSTKEY { @_ == 1 or _usage('FIRSTKEY()');   ref $_[0] ? (re::regnames(&_is_all))[0] : undef }
sub SCALAR   { @_ == 1 or _usage('SCALAR()');     ref $_[0] ? scalar(() = re::regnames(&_is_all)) : undef }

sub NEXTKEY {
    @_ == 2 or _usage('NEXTKEY($lastkey)');
    my @names = ref $_[0] ? re::regnames(&_is_all) : ();
    while (@names) { last if shift @names eq $_[1] }
    return $names[0];
}

sub _refuse { ref $_[0] ? _croak('Modification of a read-only value attempted') : undef }

sub STORE  { @_ == 3 or _usage('STORE($key, $value)'); &_refuse }
sub DELETE { @_ == 2 or _usage('DELETE($key)');        &_refuse }
sub CLEAR  { @_ == 1 or _usage('CLEAR()');             &_refuse }

1;
