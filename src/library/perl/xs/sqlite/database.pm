package DBD::SQLite;

# The driver and its database handles. A handle's core holds the connection as `driver`, and the driver's attributes.

use strict;

sub compile_options {
    my (@options, $option);
    push @options, $option while $option = DBD::SQLite::_Connection::compile_option(scalar @options);
    return @options;
}

sub strglob { DBD::SQLite::_Connection::matches_glob(@_) }
sub strlike { DBD::SQLite::_Connection::matches_like(@_[ 0, 1 ], ord($_[2] // '')) }

# Names each counter that $read knows by its place in @names.
sub _counters {
    my ($read, @names) = @_;
    return { map { my %pair; @pair{qw(current highwater)} = $read->($_); $names[$_] => \%pair } 0 .. $#names };
}

sub sqlite_status {
    my $reset = shift;
    return _counters(
        sub { DBD::SQLite::_Connection::process_status($_[0], $reset) }, qw(
            memory_used pagecache_used pagecache_overflow scratch_used scratch_overflow malloc_size parser_stack
            pagecache_size scratch_size malloc_count
        )
    );
}

sub DBD::SQLite::dr::disconnect_all { !1 }
sub DBD::SQLite::dr::dbixs_revision { DBD::_::dr::dbixs_revision() }

package DBD::SQLite::db;

my %is_switch = map { ("sqlite_$_" => 1) } qw(
    allow_multiple_statements use_immediate_transaction see_if_its_a_number extended_result_codes prefer_numeric_type
);

sub _fail { DBD::_::common::set_err(@_[ 0 .. 2 ]); undef }

# Records the connection's last error in a handle.
sub _failed {
    my ($handle, $connection, $status, $prefix) = @_;
    my (undef, $message) = DBD::SQLite::_Connection::error($connection);
    return _fail($handle, $status, ($prefix // '') . $message);
}

sub _connection {
    my ($handle, $purpose) = @_;
    my $core = DBI::_core($handle);
    return $core->{Active} ? $core->{driver} : _fail($handle, -2, "attempt to $purpose on inactive database handle");
}

sub _open {
    my ($handle, $file, $flags) = @_;
    my ($connection, $status) = DBD::SQLite::_Connection::connect($file, $flags || OPEN_READWRITE_CREATE());
    return
         !$status     ? $connection
        : $connection ? _failed($handle, $connection, $status)
        :               _fail($handle, $status, 'bad flags');
}

sub OPEN_READWRITE_CREATE { DBD::SQLite::OPEN_READWRITE() | DBD::SQLite::OPEN_CREATE() }

sub _login {
    my ($handle, $file, undef, undef, $attributes) = @_;
    my $core  = DBI::_core($handle);
    my $flags = $attributes->{sqlite_open_flags} // 0;
    $attributes->{ReadOnly} = 1 if $flags & DBD::SQLite::OPEN_READONLY();
    $flags          = $flags & ~OPEN_READWRITE_CREATE() | DBD::SQLite::OPEN_READONLY() if $attributes->{ReadOnly};
    $core->{driver} = _open($handle, $file, $flags) // return !1;
    DBI::_set_active($core, 1);
    @$core{qw(sqlite_use_immediate_transaction string_mode AutoCommit)} = (1, 0, 1);
    busy_timeout($handle, 30_000);
    for my $key (qw(unicode sqlite_unicode sqlite_string_mode sqlite_extended_result_codes)) {
        local $core->{Warn} = 0;
        STORE($handle, $key, $attributes->{$key}) if defined $attributes->{$key};
    }
    DBD::SQLite::_Connection::set_option($core->{driver}, 1010, $attributes->{sqlite_defensive})
        if $attributes->{sqlite_defensive};
    return !0;
}

sub _exec {
    my ($handle, $connection, $sql) = @_;
    my $status = DBD::SQLite::_Connection::exec($connection, $sql);
    return $status ? _failed($handle, $connection, $status) : 1;
}

sub _opens_transaction { $_[0] =~ /\A(?:\s|--.*\n)*+(?:BEGIN|SAVEPOINT)/i }

# Outside a transaction, the program either begins one with this statement, or may have asked for one to be open always.
sub _before_statement {
    my ($handle, $core, $is_opening) = @_;
    if ($is_opening) {
        $core->{is_opened_here} = $core->{AutoCommit};
        @$core{qw(BegunWork AutoCommit)} = (1, 0) if $core->{AutoCommit};
        return 1;
    }
    return 1 if $core->{AutoCommit};
    $core->{is_opened_here} = 1;
    return _exec($handle, $core->{driver},
        'BEGIN ' . ($core->{sqlite_use_immediate_transaction} ? 'IMMEDIATE ' : '') . 'TRANSACTION');
}

sub _after_statement {
    my $core = shift;
    return
           unless $core->{BegunWork}
        && $core->{is_opened_here}
        && DBD::SQLite::_Connection::is_autocommit($core->{driver});
    @$core{qw(BegunWork AutoCommit)} = (0, 1);
}

sub _do {
    my ($handle, $sql) = @_;
    my $connection = _connection($handle, 'do') // return undef;
    my $core       = $handle->{dbi_core};
    $handle->{Statement} = $sql;
    if (DBD::SQLite::_Connection::is_autocommit($connection)) {
        _before_statement($handle, $core, scalar _opens_transaction($sql)) or return undef;
    }
    utf8::encode($sql)    if $core->{string_mode} > 1;
    utf8::downgrade($sql) if $core->{string_mode} == 1;
    _exec($handle, $connection, $sql) or return undef;
    _after_statement($core);
    return DBD::SQLite::_Connection::changes($connection) || '0E0';
}

sub _end_transaction {
    my ($handle, $verb) = @_;
    my $core = DBI::_core($handle);
    warn "$verb ineffective with AutoCommit enabled" if $core->{AutoCommit} && $core->{Warn};
    my $connection = _connection($handle, $verb) // return !1;
    return !0 if DBD::SQLite::_Connection::is_autocommit($connection) || $core->{AutoCommit} && $verb eq 'commit';
    return !!_exec($handle, $connection, uc "$verb TRANSACTION");
}

sub commit   { _end_transaction($_[0], 'commit') }
sub rollback { _end_transaction($_[0], 'rollback') }

sub disconnect {
    my $handle = shift;
    my $core   = DBI::_core($handle);
    return !0 unless $core->{Active};
    if ((my $count = $core->{ActiveKids}) && $core->{Warn} && ${^GLOBAL_PHASE} ne 'DESTRUCT') {
        warn sprintf
            '%s->disconnect invalidates %d active statement handle%s (either destroy statement handles or call '
            . 'finish on them before disconnecting)', $handle, $count, $count == 1 ? '' : 's';
    }
    my $connection = $core->{driver};
    _exec($handle, $connection, 'ROLLBACK TRANSACTION') unless DBD::SQLite::_Connection::is_autocommit($connection);
    DBD::SQLite::_Connection::close($connection);
    $_->[0]->DESTROY_MODULE($_->[1]) for @{ delete $core->{modules} // [] };
    DBI::_set_active($core, 0);
    return !0;
}

sub DESTROY {
    my $handle = shift;
    my $core   = $handle->{dbi_core};
    return DBD::SQLite::_Connection::abandon($core->{driver}) if $core->{InactiveDestroy} && $core->{driver};
    return unless $core->{Active} && $core->{driver};
    if (  !$core->{AutoCommit}
        && $core->{Warn}
        && $core->{Executed}
        && !$handle->{ReadOnly}
        && ${^GLOBAL_PHASE} ne 'DESTRUCT')
    {
        warn
            "Issuing rollback() due to DESTROY without explicit disconnect() of DBD::SQLite::db handle $handle->{Name}";
    }
    local $core->{Warn} = 0;
    disconnect($handle);
}

sub STORE {
    my ($handle, $key, $value) = @_;
    my $core       = DBI::_core($handle);
    my $connection = $core->{Active} && $core->{driver};
    if ($key eq 'AutoCommit') {
        if ($value && $connection && !DBD::SQLite::_Connection::is_autocommit($connection)) {
            _exec($handle, $connection, 'COMMIT TRANSACTION') or return !0;
        }
        $core->{AutoCommit} = !!$value;
    }
    elsif ($is_switch{$key}) {
        $core->{$key} = $value ? 1 : 0;
        DBD::SQLite::_Connection::set_extended_codes($connection, $value) if $connection && $key =~ /extended/;
    }
    elsif ($key =~ /\A(?:sqlite_string_mode|(?:sqlite_)?(unicode))\z/) {
        my $mode = $1 ? ($value ? 4 : 0) : $value // 0;
        _deprecated_unicode($core) if $key eq 'unicode';
        DBD::SQLite::_Connection::set_string_mode($core->{driver}, $mode);
        $core->{string_mode} = $mode;
    }
    else {
        if ($key eq 'ReadOnly' && $value && $connection && !DBD::SQLite::_Connection::is_read_only($connection)) {
            _fail($handle, 0, "ReadOnly is set but it's only advisory");
        }
        return DBD::_::common::STORE($handle, $key, $value);
    }
    return !0;
}

sub _deprecated_unicode {
    warn '"unicode" attribute will be deprecated. Use "sqlite_unicode" instead.' if $_[0]{Warn};
}

sub FETCH {
    my ($handle, $key) = @_;
    my $core = DBI::_core($handle);
    _deprecated_unicode($core)               if $key eq 'unicode';
    return $core->{$key} // 0                if $is_switch{$key};
    return $DBD::SQLite::sqlite_version      if $key eq 'sqlite_version';
    return $core->{string_mode}              if $key eq 'sqlite_string_mode';
    return $core->{string_mode} == 4 ? 1 : 0 if $key =~ /\A(?:sqlite_)?unicode\z/;
    return DBD::_::common::FETCH($handle, $key);
}

sub _ask {
    my ($handle, $purpose, $question, @arguments) = @_;
    my $connection = _connection($handle, $purpose) // return undef;
    return DBD::SQLite::_Connection->can($question)->($connection, @arguments);
}

sub last_insert_id { _ask($_[0], 'get last inserted id', 'last_rowid') }
*last_insert_rowid = \&last_insert_id;

sub get_autocommit { _ask($_[0], 'get autocommit',        'is_autocommit') }
sub txn_state      { _ask($_[0], 'get transaction state', 'transaction_state', $_[1] // 'main') }
sub limit          { _ask($_[0], 'set a limit',           'limit', $_[1], $_[2] // -1) }
sub db_filename    { DBI::_core($_[0])->{Active} ? _ask($_[0], 'get file name', 'file') : undef }

sub db_config {
    my ($handle, $option, $value) = @_;
    my %unsupported = (1000 => 'MAINDBNAME', 1001 => 'LOOKASIDE');
    return _fail($handle, 1, "SQLITE_DBCONFIG_$unsupported{$option} is not supported") if $unsupported{$option};
    return _ask($handle, 'configure', 'set_option', $option, $value // -1)
        // _fail($handle, 1, "Unknown config id: $option");
}

sub db_status {
    my ($handle, $reset) = @_;
    return DBD::SQLite::_counters(
        sub { _ask($handle, 'get status', 'status', $_[0], $reset) }, qw(
            lookaside_used cache_used schema_used stmt_used lookaside_hit lookaside_miss_size
            lookaside_miss_full cache_hit
            cache_miss cache_write
        )
    );
}

sub busy_timeout {
    my ($handle, $timeout) = @_;
    my $core = DBI::_core($handle);
    if (($timeout // '') =~ /\A-?\d+\z/) {
        _ask($handle, 'set busy timeout', 'set_timeout', $timeout) // return -2;
        $core->{timeout} = 0 + $timeout;
    }
    return $core->{timeout};
}

sub table_column_metadata {
    my ($handle, $schema, $table, $column) = @_;
    my $connection = _connection($handle, 'fetch table column metadata') // return {};
    return _fail($handle, -2, 'table_column_metadata requires a table name')  // {} unless defined $table;
    return _fail($handle, -2, 'table_column_metadata requires a column name') // {} unless defined $column;
    my (%facts, @facts);
    @facts = DBD::SQLite::_Connection::describe_column($connection, $schema, $table, $column) or return {};
    @facts{qw(data_type collation_name not_null primary auto_increment)} = @facts;
    $facts{data_type} &&= lc $facts{data_type};
    return \%facts;
}

sub _checked {
    my ($handle, $what, $question, @arguments) = @_;
    my $status = _ask($handle, $what =~ tr/_/ /r, $question, @arguments) // return 0;
    return $status
        ? _failed($handle, DBI::_core($handle)->{driver}, $status, "sqlite_$what failed with error ") // 0
        : 1;
}

sub enable_load_extension { _checked($_[0], 'enable_load_extension', 'allow_extensions', $_[1]) }

sub load_extension {
    my ($handle, $file, $entry) = @_;
    return defined $handle->do('SELECT load_extension(?, ?)', undef, $file, $entry) ? 1 : 0;
}

sub create_function {
    my ($handle, $name, $count, $code, $flags) = @_;
    $code //= sub { die "no such function: $name\n" };
    return _checked($handle, 'create_function', 'define_function', $name, $count, $flags // 0, $code);
}

# An error in an aggregate is a warning, and makes its result null.
sub create_aggregate {
    my ($handle, $name, $count, $class, $flags) = @_;
    return _checked(
        $handle,
        'create_aggregate',
        'define_aggregate',
        $name, $count,
        $flags // 0,
        sub {
            my ($group, $arguments) = @_;
            local $@;
            if (!@$group) {
                my $object = eval { $class->new };
                my $error  = $@ ? "error during aggregator's new(): $@" : "new() should return a blessed reference";
                @$group = Scalar::Util::blessed($object) ? $object : (undef, $error);
            }
            my ($object, $result) = $group->[0];
            if (!$group->[1] && !eval { $arguments ? $object->step(@$arguments) : ($result = $object->finalize); 1 }) {
                $group->[1] = "error during aggregator's " . ($arguments ? 'step' : 'finalize') . "(): $@";
            }
            warn "DBD::SQLite: error in aggregator cleanup inside finalize: $group->[1]" if $group->[1] && !$arguments;
            return $result;
        }
    );
}

sub create_collation {
    my ($handle, $name, $code) = @_;
    return _checked($handle, 'create_collation', 'define_collation', $name, $code);
}

sub collation_needed {
    my ($handle, $code) = @_;
    Scalar::Util::weaken($handle);
    _ask($handle, 'see if collation is needed', 'set_hook', 'collation', $code && sub { $code->($handle, @_) });
    return;
}

sub commit_hook      { _ask($_[0], 'set commit hook',   'set_hook', 'commit',   $_[1]) }
sub rollback_hook    { _ask($_[0], 'set rollback hook', 'set_hook', 'rollback', $_[1]) }
sub update_hook      { _ask($_[0], 'set update hook',   'set_hook', 'update',   $_[1]) }
sub set_authorizer   { _ask($_[0], 'set authorizer', 'set_hook', 'authorizer', $_[1]); 0 }
sub sqlite_trace     { _ask($_[0], 'set trace', 'set_hook', 'trace', $_[1]); 1 }
sub profile          { _ask($_[0], 'profile', 'set_hook', 'profile', $_[1]); 1 }
sub progress_handler { _ask($_[0], 'set progress handler', 'set_hook', 'progress', @_[ 2, 1 ]); 1 }

sub _backup {
    my ($handle, $name, $other) = @_;
    my $own = _connection($handle, $name =~ tr/_/ /r) // return 0;
    $other = ($name =~ /file/ ? _open($handle, $other) : _connection($other, 'backup')) // return 0;
    my ($to, $from) = $name =~ /from/ ? ($own, $other) : ($other, $own);
    my $status = DBD::SQLite::_Connection::copy_from($to, $from);
    return $status ? _failed($handle, $to, $status, "sqlite_$name failed with error ") // 0 : 1;
}

sub backup_from_file { _backup($_[0], 'backup_from_file', $_[1]) }
sub backup_to_file   { _backup($_[0], 'backup_to_file',   $_[1]) }
sub backup_from_dbh  { _backup($_[0], 'backup_from_dbh',  $_[1]) }
sub backup_to_dbh    { _backup($_[0], 'backup_to_dbh',    $_[1]) }

# Every connection calls this. A table that asks for the tokenizer fails with "unknown tokenizer: perl".
sub register_fts3_perl_tokenizer { 0 }

sub error_offset { _ask($_[0], 'get error offset', 'error_offset') }

for my $name (
    qw(
    last_insert_rowid busy_timeout create_function create_aggregate create_collation collation_needed progress_handler
    commit_hook rollback_hook update_hook set_authorizer backup_from_file backup_to_file backup_from_dbh backup_to_dbh
    enable_load_extension load_extension register_fts3_perl_tokenizer profile table_column_metadata db_filename
    db_status
    limit db_config get_autocommit txn_state error_offset
    )
    )
{
    no strict 'refs';
    *{"sqlite_$name"} = \&$name;
}

