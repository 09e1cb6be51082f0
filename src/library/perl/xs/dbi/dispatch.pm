package DBI::_Dispatch;

# Every method of a handle passes through here on its way to the driver: errors are cleared before it, and reported
# after it.

use strict;

$Carp::Internal{ +__PACKAGE__ } = 1;

# The bits of a method's `O` attribute in DBI.pm.
sub REDIRECTS ()          { 0x2 }
sub KEEPS_ERROR ()        { 0x4 }
sub KEEPS_ERROR_INSIDE () { 0x8 }
sub COPIES_STATEMENT ()   { 0x40 }
sub ENDS_WORK ()          { 0x80 }
sub CLEARS_STATEMENT ()   { 0x200 }
sub IS_UNRELATED ()       { 0x400 }
sub IS_OPTIONAL ()        { 0x800 }
sub EXECUTES ()           { 0x1000 }
sub SHOWS_STATEMENT ()    { 0x2000 }
sub HIDES_PARAMETERS ()   { 0x4000 }
sub CLEARS_CACHE ()       { 0x10000 }
sub PREPARES ()           { COPIES_STATEMENT | CLEARS_STATEMENT | CLEARS_CACHE }

sub DBI::_install_method {
    my (undef, $full_name, undef, $attributes) = @_;
    my ($name) = $full_name =~ /\ADBI::.*::(\w+)\z/ or die "install_method $full_name: invalid class";
    my $method = dispatcher($name, $attributes || {});
    no strict 'refs';
    no warnings 'redefine';
    if ($full_name eq "DBI::st::$name" && defined &{"DBI::_Rows::$name"}) {
        *{"DBI::_General::$name"} = $method;
        $method = \&{"DBI::_Rows::$name"};
    }
    *$full_name = $name eq 'can' ? \&can_do : $name eq 'DESTROY' ? destructor($method) : $method;
    return 1;
}

sub can_do {
    my ($handle, $name) = @_;
    my $core = ref $handle && (tied(%$handle) // $handle)->{dbi_core};
    my $own  = UNIVERSAL::can($handle, $name);
    return $own if !$core || $core->{implementor}->can($name);
    my $is_only_declared = grep { $_ && exists $_->{$name} } values %DBI::DBI_methods;
    return $is_only_declared ? undef : $own;
}

sub dispatcher {
    my ($own_name, $attributes) = @_;
    my ($flags,    $usage)      = ($attributes->{O} // 0, $attributes->{U});
    my ($fewest,   $most)       = ($usage && $usage->[0] || 0, $usage && $usage->[1] || ~0);
    my ($is_fetch, $is_set_err) = map $own_name eq $_, qw(FETCH set_err);
    my $takes_statement = $own_name =~ /\A(?:do|prepare|prepare_cached)\z/;
    return sub {
        misused($own_name, $usage, scalar @_) if @_ < $fewest || @_ > $most;
        my $handle      = shift;
        my $inner       = ref $handle && (tied(%$handle) // $handle);
        my $core        = $inner      && $inner->{dbi_core} or return no_handle($own_name, $handle);
        my $name        = $flags & REDIRECTS ? pop : $own_name;
        my $parent      = $core->{parent};
        my $is_nested   = $core->{depth}       || $parent                     && $parent->{depth};
        my $keeps_error = $flags & KEEPS_ERROR || $flags & KEEPS_ERROR_INSIDE && $is_nested;
        my $changes     = $core->{changes};
        if (defined ${ $core->{err} } && !$keeps_error && !$is_set_err) {
            ${ $core->{$_} } = undef for qw(err errstr state)
        }
        prepare($inner, $core, $flags, $takes_statement ? $_[0] : undef) if $flags & PREPARES;
        $DBI::_last = $core unless $own_name eq 'DESTROY';
        my $is_watched = $core->{trace} || $DBI::dbi_debug || $inner->{Profile};
        my $started    = $is_watched && DBI::_before_call($inner, $name, $attributes, $is_nested, @_);
        my @results;
        {
            local $core->{depth} = 1;
            if    ($inner->{Callbacks} && call_back($inner, $name, wantarray, \@results, @_)) { }
            elsif ($is_fetch && is_stored($inner, $_[0])) { @results = $inner->{ $_[0] } }
            elsif (my $code = UNIVERSAL::can($core->{implementor}, $name) || missing($inner, $name, $flags)) {
                $core->{Executed} = $parent->{Executed} = 1 if $flags & EXECUTES;
                @results = wantarray ? $code->($inner, @_) : scalar $code->($inner, @_);
            }
            end_work($inner, $core) if $flags & ENDS_WORK;
        }
        $DBI::_last = $core unless $own_name eq 'DESTROY';
        DBI::_after_call($inner, $name, $attributes, $is_nested, $started, \@_, @results) if $is_watched;
        if (defined ${ $core->{err} } && !$is_nested && (!$keeps_error || $core->{changes} > $changes)) {
            report($inner, $is_set_err && $core->{blamed} || $name, $flags, \@results);
        }
        return wantarray ? @results : $results[0];
    };
}

sub is_stored { defined $_[0]{ $_[1] } && $_[1] !~ /\A(?:_|(?:TraceLevel|Driver|Database|dbi_core)\z)/ }

sub misused {
    my ($name, $usage, $count) = @_;
    die sprintf "DBI %s: invalid number of arguments: got handle + %d, expected handle + between %d and %d\n"
        . 'Usage: $h->%s(%s)', $name, $count - 1, $usage->[0] - 1, $usage->[1] - 1, $name, $usage->[2] // '...?';
}

sub no_handle {
    my ($name, $handle) = @_;
    return if ${^GLOBAL_PHASE} eq 'DESTRUCT' || $name eq 'DESTROY';
    die sprintf "Can't call %s method on handle %s: it is not a DBI handle", $name, DBI::neat($handle);
}

sub prepare {
    my ($inner, $core, $flags, $statement) = @_;
    my $parent = $core->{parent};
    $parent->{inner}{Statement} = $inner->{Statement} if $flags & COPIES_STATEMENT && $parent->{inner};
    $inner->{Statement}         = $statement          if $flags & CLEARS_STATEMENT;
    %{ $inner->{CachedKids} } = () if $flags & CLEARS_CACHE && $inner->{CachedKids};
}

sub missing {
    my ($inner, $name, $flags) = @_;
    my $class = $inner->{dbi_core}{implementor};
    my $code  = $flags & REDIRECTS && UNIVERSAL::can($inner, $name);
    return $code if $code || $flags & IS_OPTIONAL;
    if (UNIVERSAL::can($class, 'AUTOLOAD')) {
        my $qualified = "${class}::$name";
        return sub { shift->$qualified(@_) };
    }
    die qq{Can't locate DBI object method "$name" via package "$class"};
}

# Returns whether the callback has taken the method's place, which it does by undefining $_.
sub call_back {
    my ($inner, $name, $wants_list, $results) = splice @_, 0, 4;
    my $callbacks = $inner->{Callbacks};
    my $code      = $callbacks->{$name} // ($name !~ /\A(?:FETCH|STORE|DESTROY|set_err)\z/ && $callbacks->{'*'});
    return 0 if ref $code ne 'CODE' || ${^GLOBAL_PHASE} eq 'DESTRUCT';
    local $_ = $name;
    @$results = $code->($inner->{dbi_core}{outer} // $inner, @_);
    return 1 unless defined;
    die sprintf 'Callback for %s returned %d values but must not return any (temporary restriction in current version)',
        $name, scalar @$results
        if @$results;
    return 0;
}

sub end_work {
    my ($inner, $core) = @_;
    $core->{Executed} = 0;
    return unless $core->{BegunWork};
    $core->{BegunWork} = 0;
    $inner->STORE(AutoCommit => 1) unless $core->{AutoCommit};
}

sub report {
    my ($inner, $name, $flags, $results) = @_;
    my $core = $inner->{dbi_core};
    my $err  = ${ $core->{err} };
    return unless length $err;
    my ($prints, $raises) = $err ? @$core{qw(PrintError RaiseError)} : @$core{qw(PrintWarn RaiseWarn)};
    my $handler = ($err || $raises) && $inner->{HandleError};
    my $message = "$core->{implementor} $name " . ($err ? 'failed' : 'warning') . ': ' . (${ $core->{errstr} } // $err);
    if ($core->{ShowErrorStatement} && !($flags & IS_UNRELATED) && ($core->{Type} eq 'st' || $flags & SHOWS_STATEMENT))
    {
        $message .= statement_of($inner, $flags);
    }
    return        if $handler && $handler->($message, $core->{outer} // $inner, $results->[0]);
    warn $message if $prints;
    die $message  if $raises;
}

sub statement_of {
    my ($inner, $flags) = @_;
    return '' unless defined $inner->{Statement};
    my $core = $inner->{dbi_core};
    local $core->{depth} = 1;
    my $values =
        $core->{Type} eq 'st' ? !($flags & HIDES_PARAMETERS) && $inner->FETCH('ParamValues') : $inner->{ParamValues};
    my $shown = ref $values eq 'HASH'
        && %$values ? ' with ParamValues: ' . DBI::_concat_hash_sorted($values, '=', ', ', 1) : '';
    return qq{ [for Statement "$inner->{Statement}"$shown]};
}

# The driver hears only of the inner hash. The outer one goes first, and its cached children with it.
sub destructor {
    my $dispatch = shift;
    return sub {
        my $handle = shift;
        if (my $inner = tied %$handle) {
            %{ $inner->{CachedKids} } = () if $inner->{CachedKids} && ${^GLOBAL_PHASE} ne 'DESTRUCT';
            return;
        }
        my $core = $handle->{dbi_core} or return;
        local ($@, $!, $?, $_);
        $core->{InactiveDestroy} = 1 if $core->{AutoInactiveDestroy} && $core->{pid} != $$;
        DBI::_set_active($core, 0)   if $core->{InactiveDestroy};
        $dispatch->($handle);
        my $parent = $core->{parent};
        if ($parent && ${ $core->{err} } && $core->{err} != $parent->{err}) {
            ${ $parent->{$_} } = ${ $core->{$_} } for qw(err errstr state);
        }
        DBI::_release($core);
    };
}

