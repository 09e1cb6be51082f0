package DBI;

# Traces and profiles of the calls that pass through the dispatcher.

use strict;

my $log;    # undefined for standard error

sub _log {
    local ($\, $,, $!);
    print { $log // \*STDERR } @_;
    return 1;
}

sub _log_to {
    my $target = shift // return;
    return $log = $target                                if ref $target || ref \$target eq 'GLOB';
    return $log = $target eq 'STDOUT' ? \*STDOUT : undef if $target =~ /\A(?:STDOUT|STDERR|)\z/;
    open my $file, '>>', $target or return warn "Can't open trace file $target: $!";
    require IO::Handle;
    $file->autoflush(1);
    $log = $file;
}

sub _trace_setting {
    my ($invocant, $setting) = @_;
    return
          !$setting                                 ? 0
        : Scalar::Util::looks_like_number($setting) ? $setting
        :                                             $invocant->parse_trace_flags($setting);
}

sub trace {
    my ($class, $setting, $target) = @_;
    my $old = $DBI::dbi_debug;
    return $old unless defined $setting;
    $setting = _trace_setting($class, $setting);
    _log_to($target) if $setting;
    if ($setting != $old && $setting & 0xF) {
        _log(
            sprintf "    DBI %s default trace level set to 0x%x/%d (pid %d)\n",
            $DBI::VERSION,
            $setting & ~0xFF,
            $setting & 0xF, $$
        );
    }
    _log_to($target) unless $setting;
    $DBI::dbi_debug = $setting;
    return $old;
}
*_debug_dispatch = \&trace;

sub DBD::_::common::trace {
    my ($handle, $setting, $target) = @_;
    my $inner = _inner($handle);
    my $old   = $inner->{dbi_core}{trace};
    _log_to($target);
    return $old unless defined $setting;
    $setting = _trace_setting($handle, $setting);
    if ($setting != $old && $setting & 0xF) {
        _log(
            sprintf "    %s trace level set to 0x%x/%d (DBI @ 0x%x/%d) in DBI %s (pid %d)\n",
            neat($handle), map({ ($_ & ~0xFF, $_ & 0xF) } $setting, $DBI::dbi_debug),
            $DBI::VERSION, $$
        );
    }
    $inner->{TraceLevel} = $inner->{dbi_core}{trace} = $setting;
    return $old;
}
*DBD::_::common::debug = \&DBD::_::common::trace;

sub _trace_level {
    my ($own, $global) = map $_ & 0xF, $_[0] // 0, $DBI::dbi_debug // 0;
    return $own > $global ? $own : $global;
}

sub DBD::_::common::trace_msg {
    my ($handle, $message, $least) = @_;
    return _trace_level(ref $handle ? _core($handle)->{trace} : 0) >= ($least // 1) ? _log($message) : !1;
}

sub dump_handle {
    my ($handle, $title) = @_;
    my $core  = _core($handle);
    my @facts = map "        $_ " . neat($core->{$_}) . "\n", grep /\A[A-Z]/ && $core->{$_}, sort keys %$core;
    return _log('    ' . ($title // 'DBI::dump_handle') . " ($core->{Type}h $handle, imp $core->{implementor}):\n",
        @facts);
}

sub _is_traced {
    my ($inner, $attributes, $least) = @_;
    my ($own, $wanted) = ($inner->{dbi_core}{trace}, $attributes->{T} // 0);
    my $level = _trace_level($own);
    $level = 2 if $level < 2 && ($own | $DBI::dbi_debug) & $wanted & ~0xFF;
    return $level >= $least && $level >= ($wanted & 0xF);
}

sub _shown_arguments {
    my ($attributes, @arguments) = @_;
    return map { $_ + 1 == ($attributes->{H} // 0) ? '****' : neat($arguments[$_]) } 0 .. $#arguments;
}

# Returns the time, if the call is to be profiled.
sub _before_call {
    my ($inner, $name, $attributes, $is_nested, @arguments) = @_;
    if (_is_traced($inner, $attributes, $is_nested ? 4 : 2)) {
        my $core = $inner->{dbi_core};
        my $call = join ' ', ($core->{outer} // 'INNER') . sprintf('~0x%x', $inner),
            _shown_arguments($attributes, @arguments);
        _log("    -> $name for $core->{implementor} ($call)\n");
    }
    return $inner->{Profile} && !($name eq 'FETCH' && $arguments[0] eq 'Profile') && dbi_time();
}

sub _after_call {
    my ($inner, $name, $attributes, $is_nested, $started, $arguments, @results) = @_;
    if (_is_traced($inner, $attributes, $is_nested ? 4 : 1)) {
        my $core = $inner->{dbi_core};
        my ($err, $errstr) = (${ $core->{err} }, ${ $core->{errstr} });
        _log(sprintf "    !! %s: %s %s\n", $err ? 'ERROR' : length $err ? 'warn' : 'info', neat($err), neat($errstr))
            if defined $err;
        my $call =
            _trace_level($core->{trace}) > 1 ? '' : '(' . join(', ', _shown_arguments($attributes, @$arguments)) . ')';
        my $shown = join ' ', map { ref eq 'ARRAY' ? '[ ' . join(' ', map neat($_), @$_) . ' ]' : neat($_) } @results;
        _log(sprintf "    <- %s%s= ( %s ) [%d items] at %s\n", $name, $call, $shown, scalar @results, _place(0, 0));
    }
    return if !$started || $is_nested || !$inner->{Profile};
    my $is_unrelated = ($attributes->{O} // 0) & DBI::_Dispatch::IS_UNRELATED();
    dbi_profile($inner, $is_unrelated ? '' : undef, $name, $started, dbi_time());
}

# Where the program made the call, and with $with_caller where that was called from.
sub _place {
    my ($is_file_only, $with_caller) = @_;
    my @places;
    for (my $level = 0; my ($package, $file, $line) = caller $level; $level++) {
        next if $package =~ /\ADB[ID](?:::|\z)/;
        push @places, ($file =~ s{.*/}{}r) . ($is_file_only ? '' : " line $line");
        last if @places > $with_caller;
    }
    return join ' via ', @places;
}

sub _profile_keys {
    my ($inner, $element, $statement, $method, $started) = @_;
    if (ref $element eq 'CODE') {
        local $_ = $statement;
        return $element->($inner, $method);
    }
    return $$element    // '' if ref $element eq 'SCALAR';
    return $inner->{$1} // $inner->FETCH("$1") // '' if ($element // '') =~ /\A\{(.+)\}\z/;
    return $element     // '' unless ($element // '') =~ /\A!/;
    return $statement                 if $element eq '!Statement';
    return $method                    if $element eq '!MethodName';
    return _place($1 eq 'File', !!$2) if $element =~ /\A!(File|Caller)(2?)\z/;
    return int($started / ($1 || 1)) * ($1 || 1) if $element =~ /\A!Time(?:~(\d+))?\z/;
    if ($element eq '!MethodClass') {
        my $code = UNIVERSAL::can($inner->{dbi_core}{implementor}, $method) or return $method;
        require Sub::Util;
        return Sub::Util::subname($code);
    }
    warn "Unknown ! element in DBI::Profile Path: $element";
    return $element;
}

sub dbi_profile {
    my ($handle, $statement, $method, $started, $ended) = @_;
    if (ref $handle eq 'HASH') {
        return map { $_ ? dbi_profile($_, $statement, $method, $started, $ended) : () } values %$handle;
    }
    die 'Invalid handle argument to dbi_profile' unless ref $handle;
    my $inner   = _inner($handle);
    my $profile = $inner->{Profile} or return undef;
    local $inner->{dbi_core}{depth} = 1;
    $statement //= $inner->{Statement} // '';
    my @keys = map _profile_keys($inner, $_, $statement, $method, $started), @{ $profile->{Path} // ['!Statement'] };
    return undef if grep ref, @keys;
    my $node = \$profile->{Data};
    $node = \$$node->{ $_ // '' } for @keys;
    my $time = $ended - $started;
    _merge_profile($$node //= [], [ 1, ($time) x 4, ($started) x 2 ]);
    return $$node;
}

# A leaf holds the count, the total, first, shortest and longest times, and when the first and last calls began.
sub _merge_profile {
    my ($total, $node) = @_;
    if (ref $node eq 'HASH') { _merge_profile($total, $_) for values %$node; return }
    die 'dbi_profile_merge_nodes: increment ' . neat($node) . ' not an array or hash ref' if ref $node ne 'ARRAY';
    return @$total = @$node unless $total->[0];
    $total->[$_] += $node->[$_] for 0, 1;
    @$total[ 2, 5 ] = @$node[ 2, 5 ] if $node->[5] < $total->[5];
    $total->[3] = $node->[3] if $node->[3] < $total->[3];
    $node->[$_] > $total->[$_] and $total->[$_] = $node->[$_] for 4, 6;
}

sub dbi_profile_merge_nodes {
    my ($total, @nodes) = @_;
    die 'dbi_profile_merge_nodes(' . neat($total) . ',...) destination is not an array reference'
        if ref $total ne 'ARRAY';
    return undef unless @nodes;
    @$total = (0) x 7;
    _merge_profile($total, $_) for @nodes;
    return $total->[1];
}
*dbi_profile_merge = \&dbi_profile_merge_nodes;

1;
