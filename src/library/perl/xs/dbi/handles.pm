package DBI;

# A handle is an outer hash, which the program holds, tied to an inner one, which the driver gets. The inner one keeps
# DBI's own state, its "core", under the key `dbi_core`. A child keeps its parent's inner hash alive.

use strict;

our $_last;    # the core of the handle that was used last

my @inherited_flags = qw(
    Warn CompatMode PrintError PrintWarn RaiseError RaiseWarn ShowErrorStatement ChopBlanks LongTruncOk LongReadLen
    AutoInactiveDestroy MultiThread TaintIn TaintOut
);
my @inherited_entries = qw(Err Errstr State TraceLevel FetchHashKeyName HandleError HandleSetErr Profile ReadOnly);

sub _inner {
    my $handle = shift;
    die "DBI given an undefined handle (perhaps returned from a previous call which failed)" unless defined $handle;
    die "handle '$handle' is not a DBI handle" unless (Scalar::Util::reftype($handle) // '') eq 'HASH';
    my $inner = tied(%$handle) // $handle;
    return $inner->{dbi_core} ? $inner : die "handle $handle is not a DBI handle (has no magic)";
}

sub _core { _inner($_[0])->{dbi_core} }

sub _handles {
    my $inner = _inner($_[0]);
    return wantarray ? ($inner->{dbi_core}{outer}, $inner) : $inner->{dbi_core}{outer};
}

sub DBI::st::TIEHASH { bless $_[1], $_[0] }

sub _new_handle {
    my ($class, $parent, $inner, $private, $implementor) = @_;
    my $outer = bless {}, $class;
    tie %$outer, $class, $inner;
    _setup_handle($outer, $implementor, $parent, $private);
    return wantarray ? ($outer, $inner) : $outer;
}

sub _setup_handle {
    my ($outer, $implementor, $parent, $private) = @_;
    my $inner = tied %$outer;
    my $core  = {
        implementor => $implementor,
        private     => $private,
        depth       => 0,
        pid         => $$,
        changes     => 0,
        ErrCount    => 0,
        Kids        => 0
    };
    die "Can't use dbi_imp_data: perlite does not support it" if defined $inner->{dbi_imp_data};
    Scalar::Util::weaken($core->{outer} = $outer);
    Scalar::Util::weaken($core->{inner} = $inner);
    @$inner{qw(dbi_core ImplementorClass)} = ($core, $implementor);
    if ($parent) { _adopt(_inner($parent), $inner) }
    else         { @$core{qw(Type Warn PrintWarn LongReadLen Active AutoCommit)} = ('dr', 1, 1, 80, 1, 1) }
    @$core{qw(err errstr state)} = @$inner{qw(Err Errstr State)};
    $core->{trace}               = $inner->{TraceLevel} || 0;
    $inner->{Statement}          = undef if $core->{Type} eq 'db';
    return;
}

sub _adopt {
    my ($parent, $inner) = @_;
    my ($above, $core) = map $_->{dbi_core}, $parent, $inner;
    $core->{Type}            = $above->{Type} eq 'dr' ? 'db' : 'st';
    $core->{parent}          = $above;
    @$core{@inherited_flags} = @$above{@inherited_flags};
    defined $parent->{$_} and $inner->{$_} //= $parent->{$_} for @inherited_entries;
    $inner->{ $core->{Type} eq 'db' ? 'Driver' : 'Database' } = $parent;
    my $callbacks = $parent->{Callbacks} && $parent->{Callbacks}{ChildCallbacks};
    $inner->{Callbacks} = $callbacks if ref $callbacks eq 'HASH';
    $above->{Kids}++;
    my $children = $parent->{ChildHandles} ||= [];
    if (@$children > 2 * $above->{Kids} + 120) {
        @$children = grep defined, @$children;
        Scalar::Util::weaken($_) for @$children;
    }
    push @$children, $core->{outer};
    Scalar::Util::weaken($children->[-1]);
}

sub _set_active {
    my ($core, $is_active) = @_;
    return if !$core->{Active} == !$is_active;
    $core->{Active} = $is_active;
    $core->{parent}{ActiveKids} += $is_active ? 1 : -1 if $core->{parent};
}

# The driver's DESTROY has run.
sub _release {
    my $core = shift;
    if ($core->{Active} && $core->{Warn} && $core->{Type} ne 'dr' && ${^GLOBAL_PHASE} ne 'DESTRUCT') {
        my $is_harmless = $core->{Type} eq 'db' && $core->{AutoCommit};
        warn sprintf 'DBI %s handle 0x%x cleared whilst still active', $core->{Type}, $core unless $is_harmless;
    }
    _set_active($core, 0);
    $core->{parent}{Kids}-- if $core->{parent};
    delete @$core{qw(driver row private )};
    $_last = $core->{parent} if $_last && $_last == $core;
}

sub _get_imp_data { _core($_[0])->{private} }

sub DBI::var::FETCH {
    my $name = substr ${ $_[0] }, 1;
    my $core = $_last or return undef;
    return $core->{outer}    if $name eq 'lasth';
    return ${ $core->{err} } if $name eq 'err';
    return _state_of($core)  if $name eq 'state';
    my $method = $core->{implementor}->can($name)
        or die qq{Can't locate \$DBI::$name object method "$name" via package "$core->{implementor}"};
    return $core->{inner} ? $method->($core->{inner}) : undef;
}

sub _state_of {
    my $state = ${ $_[0]{state} };
    $state ? $state eq '00000' ? '' : $state : ${ $_[0]{err} } ? 'S1000' : ''
}

package DBD::_::common;

sub DESTROY      { }
sub private_data { DBI::_core($_[0])->{private} }
sub err          { ${ DBI::_core($_[0])->{err} } }
sub state        { DBI::_state_of(DBI::_core($_[0])) }
sub rows         { -1 }

sub errstr {
    my $core = DBI::_core($_[0]);
    return ${ $core->{errstr} } || !${ $core->{err} } ? ${ $core->{errstr} } : ${ $core->{err} };
}

sub set_err {
    my ($handle, $number, $text, $state, $method, $result) = @_;
    my $inner = DBI::_inner($handle);
    my $core  = $inner->{dbi_core};
    return if $inner->{HandleSetErr} && $inner->{HandleSetErr}->($handle, $number, $text, $state, $method);
    $core->{blamed} = $method;
    if (defined $number) { _add_error($core, $number, $text // $number, $state) }
    else                 { ${ $core->{$_} } = undef for qw(err errstr state) }
    return $result;
}

# An error outranks a warning, which outranks information. The messages of all are kept.
sub _add_error {
    my ($core, $number, $text, $state) = @_;
    my ($err, $errstr, $old_state) = @$core{qw(err errstr state)};
    if ($$errstr) {
        $$errstr .= " [err was $$err now $number]"        if $$err       && $number && $$err ne $number;
        $$errstr .= " [state was $$old_state now $state]" if $$old_state && $state  && $$old_state ne $state;
        $$errstr .= "\n$text"                             if $$errstr ne $text;
    }
    else { $$errstr = $text }
    return unless $number || !defined $$err || length $number > length $$err;
    $$err = $number;
    $core->{changes}++;
    $core->{ErrCount}++ if $number;
    if ($state && length $state != 5) {
        warn "set_err: state ('$state') is not a 5 character string, using 'S1000' instead";
        $state = 'S1000';
    }
    $$old_state = $state || undef;
}

sub swap_inner_handle {
    my ($one, $other, $may_reparent) = @_;
    my @inners = map DBI::_inner($_), $one, $other;
    my @cores  = map $_->{dbi_core}, @inners;
    my @outers = map $_->{outer},    @cores;
    if ($cores[0]{Type} ne $cores[1]{Type}) {
        set_err($one, 1, "Can't swap_inner_handle between $cores[0]{Type}h and $cores[1]{Type}h");
        return !1;
    }
    if (!$may_reparent && ($cores[0]{parent} // 0) != ($cores[1]{parent} // 0)) {
        set_err($one, 1, "Can't swap_inner_handle with handle from different parent");
        return !1;
    }
    for my $at (0, 1) {
        tie %{ $outers[$at] }, 'DBI::_Retie', $inners[ 1 - $at ];
        Scalar::Util::weaken($cores[ 1 - $at ]{outer} = $outers[$at]);
    }
    return !0;
}

sub DBI::_Retie::TIEHASH       { $_[1] }
sub DBD::_::dr::dbixs_revision { 15167 }
sub DBD::_::db::connected      { return }
sub DBD::_::db::preparse       { die 'perlite does not support preparse in DBI' }
sub DBD::_::db::take_imp_data  { die 'perlite does not support take_imp_data in DBI' }

