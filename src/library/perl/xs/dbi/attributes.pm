package DBD::_::common;

# The attributes that DBI defines. Flags and counts are in the handle's core, and the others in its inner hash.

use strict;

my %is_flag = map { $_ => 1 } qw(
    Warn CompatMode InactiveDestroy AutoInactiveDestroy RaiseError RaiseWarn PrintError PrintWarn ShowErrorStatement
    ChopBlanks LongTruncOk MultiThread TaintIn TaintOut Executed BegunWork Active
);
my %is_count = map { $_ => 1 } qw(Kids ActiveKids ErrCount LongReadLen);
my %is_entry = map { $_ => 1 } qw(
    HandleError HandleSetErr Callbacks CachedKids ReadOnly Profile FetchHashKeyName RootClass DbTypeSubclass Username
    ImplementorClass Statement RowCacheSize Attribution Name Version Database Driver CursorName ParamValues
    ParamTypes ParamArrays
);
my %is_read_only =
    map { $_ => 1 } qw(Version Attribution Database Driver CursorName ParamValues ParamTypes ParamArrays);
my %reference_in = (HandleError => 'CODE', HandleSetErr => 'CODE', Callbacks => 'HASH', CachedKids => 'HASH');

sub FETCH {
    my ($handle, $key) = @_;
    my $inner = DBI::_inner($handle);
    my $core  = $inner->{dbi_core};
    return !!$core->{$key}    if $is_flag{$key};
    return $core->{$key} // 0 if $is_count{$key};
    return $core->{trace}     if $key eq 'TraceLevel';
    return $core->{Type}      if $key eq 'Type';
    return $core->{parent}{outer} // $inner->{$key}
        if $core->{parent} && $key eq ($core->{Type} eq 'st' ? 'Database' : 'Driver');
    return !!($core->{TaintIn} && $core->{TaintOut}) if $key eq 'Taint';
    return $inner->{ChildHandles} // []              if $key eq 'ChildHandles';
    return !!$core->{AutoCommit}                     if $key eq 'AutoCommit' && $core->{Type} ne 'st';
    if ($core->{Type} eq 'st') {
        return $core->{NUM_OF_FIELDS}       if $key eq 'NUM_OF_FIELDS';
        return $core->{NUM_OF_PARAMS} // 0  if $key eq 'NUM_OF_PARAMS';
        return _names($inner, $key, $1, $2) if $key =~ /\ANAME(?=_)(?:_([lu]c))?(_hash)?\z/;
        return undef                        if $key eq 'RowsInCache';
    }
    return $inner->{$key} if exists $inner->{$key} || $is_entry{$key} || $key !~ /\A[A-Z]/;
    warn sprintf "Can't get %s->{%s}: unrecognised attribute name", DBI::neat($handle), $key;
    return undef;
}

sub _names {
    my ($inner, $key, $case, $is_hash) = @_;
    my $names = $inner->FETCH('NAME') or return undef;
    my @names = map { !$case ? $_ : $case eq 'lc' ? lc : uc } @$names;
    return $inner->{$key} = $is_hash ? { map { $names[$_] => $_ } 0 .. $#names } : \@names;
}

sub STORE {
    my ($handle, $key, $value) = @_;
    my $inner = DBI::_inner($handle);
    my $core  = $inner->{dbi_core};
    if    ($key eq 'Active')     { _activate($core, $value) }
    elsif ($is_flag{$key})       { $core->{$key}                = !!$value }
    elsif ($key eq 'Taint')      { @$core{qw(TaintIn TaintOut)} = (!!$value) x 2 }
    elsif ($key eq 'ErrCount')   { $core->{$key}                = 0 + $value }
    elsif ($key eq 'TraceLevel') { trace($inner, $value) }
    elsif ($key eq 'Profile')    { $inner->{Profile} = _profile_from($value) }
    elsif ($key eq 'LongReadLen') {
        die "Can't set LongReadLen < 0 or > 2147483647" if $value < 0 || $value > 2147483647;
        $core->{$key} = $inner->{$key} = 0 + $value;
    }
    elsif ($key eq 'AutoCommit' && $core->{Type} ne 'st') {
        # A driver in Perl that has dealt with the attribute passes one of these two numbers on.
        die 'DBD driver has not implemented the AutoCommit attribute' unless ($value // '') =~ /\A-90[01]\z/;
        $core->{AutoCommit} = $value == -901;
    }
    elsif ($key eq 'NUM_OF_FIELDS' && $core->{Type} eq 'st') { DBD::_::st::_set_width($inner, $value) }
    elsif ($key eq 'NUM_OF_PARAMS' && $core->{Type} eq 'st') { $core->{$key} = $inner->{$key} = $value }
    elsif ($reference_in{$key} && defined $value && (Scalar::Util::reftype($value) // '') ne $reference_in{$key}) {
        die sprintf "Can't set %s to '%s'", $key, DBI::neat($value);
    }
    elsif ($is_entry{$key} && !$is_read_only{$key} || $key =~ /\A(?:private_|dbd_|dbi_|NAME_)/) {
        $inner->{$key} = $value
    }
    elsif ($key =~ /\A[A-Z]/) {
        warn sprintf "Can't set %s->{%s}: unrecognised attribute name or invalid value", DBI::neat($handle), $key;
        return !1;
    }
    else { return !1 }
    return !0;
}

sub _activate {
    my ($core, $is_active) = @_;
    DBI::_set_active($core, !!$is_active);
    $core->{rows} = 0 if $is_active && $core->{Type} eq 'st';
}

sub _profile_from {
    my $value = shift;
    return undef unless $value;
    return $value if Scalar::Util::blessed($value);
    require DBI::Profile;
    return ref $value ? bless($value, 'DBI::Profile') : DBI::Profile->_auto_new($value);
}

sub DELETE {
    my ($handle, $key) = @_;
    return $key =~ /\Aprivate_/ ? delete DBI::_inner($handle)->{$key} : FETCH($handle, $key);
}

