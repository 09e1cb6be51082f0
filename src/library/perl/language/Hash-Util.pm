package Hash::Util;

require Carp;
require Exporter;
our @ISA = 'Exporter';

sub lock_ref_keys {
    my ($hash, @keys) = @_;
    Internals::hv_clear_placeholders(%$hash);
    my %allowed = map { $_ => 1 } @keys;
    $allowed{$_} or Carp::croak("Hash has key '$_' which is not in the new key set") for @keys ? keys %$hash : ();
    lock_ref_keys_plus($hash, @keys);
}

# A key that is deleted from a restricted hash stays allowed.
sub lock_ref_keys_plus {
    my ($hash, @keys) = @_;
    Internals::SvREADONLY(%$hash, 0);
    my @spare = grep !exists $hash->{$_}, @keys;
    @$hash{@spare} = ();
    Internals::SvREADONLY(%$hash, 1);
    delete @$hash{@spare};
    $hash;
}

sub unlock_ref_keys { Internals::SvREADONLY(%{ $_[0] }, 0); $_[0] }

sub lock_ref_value {
    my ($hash, $key) = @_;
    hashref_locked($hash) or Carp::carp('Cannot usefully lock values in an unlocked hash');
    Internals::SvREADONLY($hash->{$key}, 1);
    $hash;
}

sub unlock_ref_value { Internals::SvREADONLY($_[0]{ $_[1] }, 0); $_[0] }

sub _set_locks {
    my ($hash, $on, $recurses) = @_;
    for my $value (values %$hash) {
        _set_locks($value, $on, 1) if $recurses && ref $value eq 'HASH';
        Internals::SvREADONLY($value, $on);
    }
    $on ? lock_ref_keys($hash) : unlock_ref_keys($hash);
}

sub lock_hashref           { _set_locks($_[0], 1, 0) }
sub unlock_hashref         { _set_locks($_[0], 0, 0) }
sub lock_hashref_recurse   { _set_locks($_[0], 1, 1) }
sub unlock_hashref_recurse { _set_locks($_[0], 0, 1) }
sub hashref_locked         { Internals::SvREADONLY(%{ $_[0] }) }
sub hashref_unlocked       { !&hashref_locked }
sub legal_ref_keys         { keys %{ $_[0] }, &hidden_ref_keys }

sub lock_keys (\%;@)         { &lock_ref_keys }
sub lock_keys_plus (\%;@)    { &lock_ref_keys_plus }
sub unlock_keys (\%)         { &unlock_ref_keys }
sub lock_value (\%$)         { &lock_ref_value }
sub unlock_value (\%$)       { &unlock_ref_value }
sub lock_hash (\%)           { &lock_hashref }
sub unlock_hash (\%)         { &unlock_hashref }
sub lock_hash_recurse (\%)   { &lock_hashref_recurse }
sub unlock_hash_recurse (\%) { &unlock_hashref_recurse }
sub hash_locked (\%)         { &hashref_locked }
sub hash_unlocked (\%)       { &hashref_unlocked }
sub legal_keys (\%)          { &legal_ref_keys }
sub hidden_keys (\%)         { &hidden_ref_keys }

sub all_keys (\%\@\@) {
    my ($hash, $visible, $hidden) = @_;
    @$visible = keys %$hash;
    @$hidden  = hidden_ref_keys($hash);
    $hash;
}

sub fieldhash (\%) { require Hash::Util::FieldHash; &Hash::Util::FieldHash::fieldhash }
sub fieldhashes    { map &fieldhash($_), @_ }

# Each key has a place in the table to itself. A number in the array stands for that many empty places.
sub bucket_array {
    my $empty = &num_buckets($_[0]) - keys %{ $_[0] };
    return [ map([$_], keys %{ $_[0] }), $empty || () ];
}

sub bucket_info {
    my ($count, $size) = (scalar keys %{ $_[0] }, &num_buckets($_[0]));
    return $count, $size, $count, $size - $count, $count || ();
}

sub bucket_stats {
    my ($count, $size, $used, @lengths) = &bucket_info;
    return $count, $size, $used unless $count;
    my $expected_probes = $count / $size / 2 * ($count + 2 * $size - 1);
    return $count, $size, $used, $count / $expected_probes, $used / $size, 0, 1, 0, @lengths;
}

sub bucket_stats_formatted { sprintf "Keys: %d Buckets: %d/%d\n", (&bucket_info)[ 0, 2, 1 ] }
sub hash_seed ()           { Carp::croak('perlite does not support hash_seed: its hashes keep the order of insertion') }
sub hash_traversal_mask    { Carp::croak('perlite does not support hash_traversal_mask: its hashes keep the order of insertion') }

our @EXPORT_OK = grep /\A[a-z]/ && defined &$_, keys %Hash::Util::;

1;
