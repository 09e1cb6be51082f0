package File::Glob;

sub import {
    my ($class, @requests) = @_;
    my @names = grep !/\A:(?:case|nocase|globally)\z/, @requests;
    for (@requests) {
        $DEFAULT_FLAGS &= ~GLOB_NOCASE               if $_ eq ':case';
        $DEFAULT_FLAGS |= GLOB_NOCASE                if $_ eq ':nocase';
        *CORE::GLOBAL::glob    = \&csh_glob          if $_ eq ':globally';
        *{ caller . '::glob' } = \&bsd_glob_override if $_ eq ':bsd_glob';
    }
    $class->export_to_level(1, $class, @names);
}

# In scalar context, each place that calls has its own list of names still to give.
my %waiting;

sub _iterate {
    my ($expand, $pattern) = @_;
    return $expand->($pattern) if wantarray;
    my $place = join ':', (caller 1)[1, 2];
    my $names = $waiting{$place} //= [$expand->($pattern)];
    delete $waiting{$place} unless @$names;
    return shift @$names;
}

sub csh_glob          { _iterate(\&_all,     @_ ? $_[0] : $_) }
sub bsd_glob_override { _iterate(\&bsd_glob, @_ ? $_[0] : $_) }

1;
