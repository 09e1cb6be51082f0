package DBD::_::st;

# What all statements share: one buffer for the current row, whose elements are the variables bound to its columns.

use strict;

sub _set_width {
    my ($inner, $width) = @_;
    my $core = $inner->{dbi_core};
    $core->{NUM_OF_FIELDS} = $inner->{NUM_OF_FIELDS} = $width;
    _resize($core->{row}, $width // 0) if $core->{row};
}

sub _resize {
    my ($row, $width) = @_;
    Internals::SvREADONLY(@$row, 0);
    $#$row = $width - 1;
    $_ //= undef for @$row;
    Internals::SvREADONLY(@$row, 1);
    return $row;
}

sub _row { $_[0]{row} //= _resize([], $_[0]{NUM_OF_FIELDS} // 0) }

sub _get_fbav {
    my $core = DBI::_core($_[0]);
    $core->{rows}++;
    return _row($core);
}

sub _set_fbav {
    my ($handle, $fields) = @_;
    die sprintf '_set_fbav(%s): not an array ref', DBI::neat($fields)
        unless (Scalar::Util::reftype($fields) // '') eq 'ARRAY';
    my $row = _get_fbav($handle);
    _set_width(DBI::_inner($handle), scalar @$fields) if @$row != @$fields;
    @$row[ 0 .. $#$fields ] = @$fields;
    return $row;
}

sub bind_col {
    my ($handle, $column, $variable, $attributes) = @_;
    my $core  = DBI::_core($handle);
    my $width = $core->{NUM_OF_FIELDS} // 0;
    if (defined $attributes && ref $attributes ne 'HASH' && !Scalar::Util::looks_like_number($attributes)) {
        die sprintf "%s->bind_col(...): attribute parameter '%s' is not a hash ref", $handle, $attributes;
    }
    die 'Statement has no result columns to bind'
        . ($core->{Active} ? '' : ' (perhaps you need to successfully call execute first, or again)')
        if $width <= 0;
    die "bind_col: column $column is not a valid column (1..$width)" if $column < 1 || $column > $width;
    return !0 unless defined $variable;
    if ((Scalar::Util::reftype($variable) // '') !~ /\A(?:SCALAR|REF)\z/) {
        die sprintf "Can't %s->bind_col(%s, %s,...), need a reference to a scalar", map DBI::neat($_), @_[ 0 .. 2 ];
    }
    DBI::_alias_element(_row($core), $column - 1, $variable);
    return !0;
}

sub fetchrow_array {
    my $row = $_[0]->fetch or return;
    return wantarray ? @$row : $row->[0];
}
*fetchrow = \&fetchrow_array;

# A driver defines one of the three, and gets the other two.
sub fetch {
    my $handle = shift;
    my $class  = DBI::_core($handle)->{implementor};
    my ($own)  = grep { $_ != \&fetch } map $class->can($_), qw(fetch fetchrow_arrayref);
    return $own->($handle) if $own;
    ($own) = grep { $_ != \&fetchrow_array } map $class->can($_), qw(fetchrow_array fetchrow);
    die 'Deep recursion, probably fetchrow-fetch-fetchrow loop' unless $own;
    my @fields = $own->($handle) or return undef;
    return _set_fbav($handle, \@fields);
}
*fetchrow_arrayref = \&fetch;

sub fetchrow_hashref {
    my ($handle, $key) = @_;
    $key ||= $handle->{FetchHashKeyName} || 'NAME';
    my $names = $handle->{$key} // $handle->FETCH($key);
    my $row   = $handle->fetch or return undef;
    if (ref $names ne 'ARRAY') {
        die sprintf "Can't use attribute '%s' because it doesn't contain a reference to an array (%s)", $key,
            DBI::neat($names);
    }
    my %row;
    @row{@$names} = @$row;
    return \%row;
}

sub rows { DBI::_core($_[0])->{rows} // -1 }

sub finish {
    DBI::_set_active(DBI::_core($_[0]), 0);
    return !0;
}

sub DESTROY { DBI::_set_active(DBI::_core($_[0]), 0) }

