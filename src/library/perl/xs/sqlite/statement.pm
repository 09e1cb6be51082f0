package DBD::SQLite::st;

# Statement handles. An active one is always a row ahead of the program, and `status` is what that step gave.

use strict;

sub ROW ()  { 100 }
sub DONE () { 101 }

# SQLite's type for each of DBI's that is not text.
my %kind_of = (
    0 => 0,
    (map { $_ => 1 } -7, 16, 4, 5, -6, -5),
    (map { $_ => 2 } 6,  7,  8),
    (map { $_ => 4 } 30, -2, -3, -4),
);

sub _kind { $kind_of{ (ref $_[0] ? $_[0]{TYPE} : $_[0]) // 0 } // 3 }

sub _prepare {
    my ($handle, $sql) = @_;
    my $inner = DBI::_inner($handle);
    my $core  = $inner->{dbi_core};
    my $db    = $core->{parent};
    $db->{inner}{Statement} = $sql;
    return !!DBD::SQLite::db::_fail($inner, -2, 'attempt to prepare on inactive database handle') unless $db->{Active};
    my ($statement, $status, $rest) = DBD::SQLite::_Statement::prepare($db->{driver}, $sql);
    return !!DBD::SQLite::db::_failed($inner, $db->{driver}, $status) if $status;
    my @names = $statement ? DBD::SQLite::_Statement::parameters($statement) : ();
    defined and utf8::decode($_) for $db->{string_mode} > 1 ? @names : ();
    @$core{qw(driver names values kinds rows)} = ($statement, \@names, [], [], -1);
    $core->{rest}                              = $rest if $db->{sqlite_allow_multiple_statements};
    $core->{is_opening}                        = DBD::SQLite::db::_opens_transaction($sql);
    $core->{NUM_OF_PARAMS}                     = @names;
    $core->{NUM_OF_FIELDS}                     = $statement ? DBD::SQLite::_Statement::width($statement) : 0;
    return !0;
}

sub _is_named {
    my ($name, $wanted) = map $_ // '', @_;
    utf8::is_utf8($_) and utf8::encode($_) for $name, $wanted;
    return $name eq $wanted;
}

sub bind_param {
    my ($handle, $parameter, $value, $attributes) = @_;
    my $core = $handle->{dbi_core};
    return !!DBD::SQLite::db::_fail($handle, -2, 'attempt to bind on inactive database handle')
        unless $core->{parent}{Active};
    my $names = $core->{names};
    my ($index) =
        Scalar::Util::looks_like_number($parameter) ? $parameter - 1 : grep { _is_named($names->[$_], $parameter) }
        0 .. $#$names;
    return !!DBD::SQLite::db::_fail($handle, -2, "Unknown named parameter: $parameter") unless defined $index;
    return !0 if $index < 0 || $index > $#$names;
    $core->{values}[$index] = $value;
    $core->{kinds}[$index]  = _kind($attributes) || $core->{kinds}[$index];
    return !0;
}

sub bind_param_inout { !!DBD::SQLite::db::_fail($_[0], -2, 'InOut bind params not implemented') }

sub bind_col {
    my ($handle, $column, undef, $attributes) = @_;
    &DBD::_::st::bind_col;
    $handle->{dbi_core}{column_kinds}[ $column - 1 ] = _kind($attributes) if $attributes;
    return !0;
}

sub execute {
    my $handle = shift;
    my $core   = $handle->{dbi_core};
    my $db     = $core->{parent};
    if (@_) {
        if (@_ != $core->{NUM_OF_PARAMS}) {
            return DBD::SQLite::db::_fail($handle, -1,
                'called with ' . @_ . " bind variables when $core->{NUM_OF_PARAMS} are needed");
        }
        @{ $core->{values} } = @_;
    }
    return DBD::SQLite::db::_fail($handle, -2, 'attempt to execute on inactive database handle') unless $db->{Active};
    my ($statement, $connection) = ($core->{driver}, $db->{driver});
    return '0E0' unless $statement;
    DBI::_set_active($core, 0) if $core->{Active};
    my $status =
        DBD::SQLite::_Statement::start($statement, $core->{values}, $core->{kinds}, $db->{sqlite_see_if_its_a_number},
        $db->{PrintWarn});
    return DBD::SQLite::db::_failed($handle, $connection, $status) if $status;
    if (($core->{is_opening} || !$db->{AutoCommit}) && DBD::SQLite::_Connection::is_autocommit($connection)) {
        DBD::SQLite::db::_before_statement($handle, $db, $core->{is_opening}) or return undef;
    }
    $core->{rows} = 0;
    do { $status = DBD::SQLite::_Statement::step($statement) } while $status == ROW && !$core->{NUM_OF_FIELDS};
    return _abort($handle, $status)        if $status != ROW   && $status != DONE;
    DBD::SQLite::db::_after_statement($db) if $db->{BegunWork} && DBD::SQLite::_Connection::is_autocommit($connection);
    return ($core->{rows} = DBD::SQLite::_Connection::changes($connection)) || '0E0' unless $core->{NUM_OF_FIELDS};
    # SQLite prepares a statement again after the schema changes.
    my $width = DBD::SQLite::_Statement::width($statement);
    _reshape($handle, $width) if $width != $core->{NUM_OF_FIELDS};
    $core->{status} = $status;
    $core->{Active} = 1;
    $db->{ActiveKids}++;
    return '0E0';
}

sub _reshape {
    my ($handle, $width) = @_;
    delete @$handle{ grep /\ANAME/, keys %$handle };
    DBD::_::st::_set_width($handle, $width);
}

sub _abort {
    my ($handle, $status) = @_;
    my $core = $handle->{dbi_core};
    DBD::SQLite::db::_failed($handle, $core->{parent}{driver}, $status);
    DBD::SQLite::_Statement::reset($core->{driver});
    DBI::_set_active($core, 0);
    return undef;
}

sub fetch {
    my $handle = $_[0];
    my $core   = $handle->{dbi_core};
    return DBD::SQLite::db::_fail($handle, -2, 'attempt to fetch on inactive database handle')
        unless $core->{parent}{Active};
    return undef unless $core->{Active};
    return $core->{status} == DONE ? finish($handle) && undef : _abort($handle, $core->{status})
        if $core->{status} != ROW;
    my $row = $core->{row} // DBD::_::st::_row($core);
    $core->{rows}++;
    $core->{status} = DBD::SQLite::_Statement::fetch($core->{driver}, $row, $core->{ChopBlanks}, $core->{column_kinds});
    return $row;
}
*fetchrow_arrayref = \&fetch;

sub fetchrow_array {
    my $row = &fetch or return;
    return wantarray ? @$row : $row->[0];
}
*fetchrow = \&fetchrow_array;

sub fetchrow_hashref {
    my ($handle, $key) = @_;
    my $names = $handle->{ $key || $handle->{FetchHashKeyName} } // return &DBD::_::st::fetchrow_hashref;
    my $row   = fetch($handle) or return undef;
    my %row;
    @row{@$names} = @$row;
    return \%row;
}

sub fetchall_arrayref {
    my ($handle, $slice, $limit) = @_;
    return &DBD::_::st::fetchall_arrayref if defined $slice || defined $limit;
    my (@rows, $row);
    push @rows, [@$row] while $row = fetch($handle);
    return \@rows;
}

sub finish {
    my $core = $_[0]{dbi_core};
    return !0 unless $core->{Active};
    DBI::_set_active($core, 0);
    DBD::SQLite::_Statement::reset($core->{driver}) if $core->{parent}{Active} && $core->{driver};
    return !0;
}

sub DESTROY {
    my $core = $_[0]{dbi_core};
    DBD::SQLite::_Connection::abandon($core->{driver}) if $core->{InactiveDestroy} && $core->{driver};
    DBI::_set_active($core, 0);
}

sub rows           { $_[0]{dbi_core}{rows} }
sub blob_read      { undef }
sub last_insert_id { $_[0]{Database}->last_insert_id }

sub st_status {
    my ($handle, $reset) = @_;
    my @names = qw(fullscan_step sort autoindex);
    return { map { $names[$_] => DBD::SQLite::_Statement::status($handle->{dbi_core}{driver}, $_ + 1, $reset) }
            0 .. $#names };
}
*sqlite_st_status = \&st_status;

my %describe = (
    NAME => sub {
        my ($core, $name) = @_;
        utf8::decode($name) if $core->{parent}{string_mode} > 1;
        return $name;
    },
    TYPE     => sub { $_[0]{parent}{sqlite_prefer_numeric_type} ? (0, 4, 8, 12, 30, 0)[ $_[6] ] : $_[2] // 'VARCHAR' },
    NULLABLE => sub {
        my ($core, undef, undef, $schema, $table, $column) = @_;
        my @facts =
            defined $table
            ? DBD::SQLite::_Connection::describe_column($core->{parent}{driver}, $schema, $table, $column)
            : ();
        return !@facts ? 2 : $facts[2] ? 0 : 1;
    },
    PRECISION => sub { () },
    SCALE     => sub { () },
);

sub FETCH {
    my ($handle, $key) = @_;
    my $core = $handle->{dbi_core};
    return $core->{rest} if $key eq 'sqlite_unprepared_statements';
    if ($key eq 'ParamValues') {
        return { map { ($core->{names}[$_] // $_ + 1) => $core->{values}[$_] } 0 .. $#{ $core->{names} } };
    }
    my $describe = $describe{$key};
    return DBD::_::common::FETCH($handle, $key) unless $describe || $key =~ /\ANUM_OF_/ && !$core->{parent}{Active};
    return DBD::SQLite::db::_fail($handle, -2, 'attempt to fetch on inactive database handle')
        unless $core->{parent}{Active};
    my @facts = map $describe->($core, @$_), $core->{driver} ? DBD::SQLite::_Statement::columns($core->{driver}) : ();
    return $key eq 'NAME' ? $handle->{NAME} = \@facts : \@facts;
}

1;
