package DBI;

# Constants, and the functions that need no handle.

use strict;

my %constants = qw(
    DBIstcf_DISCARD_STRING 1 DBIstcf_STRICT 2 SQL_ALL_TYPES 0 SQL_ARRAY 50 SQL_ARRAY_LOCATOR 51 SQL_BIGINT -5
    SQL_BINARY -2 SQL_BIT -7 SQL_BLOB 30 SQL_BLOB_LOCATOR 31 SQL_BOOLEAN 16 SQL_CHAR 1 SQL_CLOB 40
    SQL_CLOB_LOCATOR 41 SQL_CURSOR_DYNAMIC 2 SQL_CURSOR_FORWARD_ONLY 0 SQL_CURSOR_KEYSET_DRIVEN 1 SQL_CURSOR_STATIC 3
    SQL_CURSOR_TYPE_DEFAULT 0 SQL_DATE 9 SQL_DATETIME 9 SQL_DECIMAL 3 SQL_DOUBLE 8 SQL_FLOAT 6 SQL_GUID -11
    SQL_INTEGER 4 SQL_INTERVAL 10 SQL_INTERVAL_DAY 103 SQL_INTERVAL_DAY_TO_HOUR 108 SQL_INTERVAL_DAY_TO_MINUTE 109
    SQL_INTERVAL_DAY_TO_SECOND 110 SQL_INTERVAL_HOUR 104 SQL_INTERVAL_HOUR_TO_MINUTE 111
    SQL_INTERVAL_HOUR_TO_SECOND 112 SQL_INTERVAL_MINUTE 105 SQL_INTERVAL_MINUTE_TO_SECOND 113 SQL_INTERVAL_MONTH 102
    SQL_INTERVAL_SECOND 106 SQL_INTERVAL_YEAR 101 SQL_INTERVAL_YEAR_TO_MONTH 107 SQL_LONGVARBINARY -4
    SQL_LONGVARCHAR -1 SQL_MULTISET 55 SQL_MULTISET_LOCATOR 56 SQL_NUMERIC 2 SQL_REAL 7 SQL_REF 20 SQL_ROW 19
    SQL_SMALLINT 5 SQL_TIME 10 SQL_TIMESTAMP 11 SQL_TINYINT -6 SQL_TYPE_DATE 91 SQL_TYPE_TIME 92
    SQL_TYPE_TIMESTAMP 93 SQL_TYPE_TIMESTAMP_WITH_TIMEZONE 95 SQL_TYPE_TIME_WITH_TIMEZONE 94 SQL_UDT 17
    SQL_UDT_LOCATOR 18 SQL_UNKNOWN_TYPE 0 SQL_VARBINARY -3 SQL_VARCHAR 12 SQL_WCHAR -8 SQL_WLONGVARCHAR -10
    SQL_WVARCHAR -9
);
for my $name (keys %constants) {
    no strict 'refs';
    my $value = 0 + $constants{$name};
    *$name = sub () { $value };
}

sub dbi_time { require Time::HiRes; Time::HiRes::time() }
sub _clone_dbis { }

sub neat {
    my ($value, $longest) = @_;
    no warnings;
    no overloading;
    return 'undef' unless defined $value;
    return "$value" if ref $value || builtin::created_as_number($value);
    return length $value ? 1 : "''" if builtin::is_bool($value);
    return 0 + $value if Scalar::Util::isdual($value) && $value ne 0 + $value && !length $value;
    $longest ||= $DBI::neat_maxlen || 1000;
    $longest = 6 if $longest < 6;
    my $quote = utf8::is_utf8($value) ? '"' : "'";
    $value = substr($value, 0, $longest - 5) . '...' if length $value > $longest - 2;
    $value =~ tr/\t-\r -~/./c if $quote eq "'";
    return "$quote$value$quote";
}

sub looks_like_number {
    my @answers = map { defined && length ? !!Scalar::Util::looks_like_number($_) : undef } @_;
    return wantarray ? @answers : $answers[0];
}

sub hash {
    my ($key, $type) = @_;
    die "DBI::hash($type): invalid type" if $type && $type != 1;
    use integer;
    my $hash = $type ? 0x811c9dc5 : 0;
    for my $byte (unpack 'c*', $key =~ s/\0.*//sr) {
        $hash = ($type ? $hash * 0x01000193 ^ $byte & 0xff : $hash * 33 + $byte) & 0xffffffff;
    }
    return $type ? unpack('l', pack 'L', $hash) : -($hash & 0x7fffffff | 0x40000000);
}

sub _concat_hash_sorted {
    my ($hash, $between, $after, $is_neat, $is_numeric) = @_;
    return undef unless defined $hash;
    die 'hash is not a hash reference' unless (Scalar::Util::reftype($hash) // '') eq 'HASH';
    my @keys = keys %$hash;
    $is_numeric //= !grep { !Scalar::Util::looks_like_number($_) } @keys;
    no warnings;
    return join $after, map {
        my $value = $hash->{$_};
        $_ . $between . ($is_neat ? neat($value) : defined $value ? "'$value'" : 'undef');
    } $is_numeric ? sort { $a <=> $b or $a cmp $b } @keys : sort @keys;
}

sub sql_type_cast {
    my (undef, $type, $flags) = @_;
    return -1 unless defined $_[0];
    return -2 unless grep { $type == $constants{$_} } qw(SQL_INTEGER SQL_DOUBLE SQL_NUMERIC);
    my ($text, $number) = ("$_[0]", 0 + $_[0]);
    my $is_whole = $text =~ /\A\s*[-+]?\d+\s*\z/ && $number !~ /[.e]/;
    my $fits = Scalar::Util::looks_like_number($text) && ($is_whole || $type != $constants{SQL_INTEGER});
    $fits = 0 if $type == $constants{SQL_NUMERIC} && !$is_whole && $text =~ /\A[-+]?\d+\z/;
    return ($flags // 0) & $constants{DBIstcf_STRICT} ? 0 : 1 unless $fits;
    $_[0] = ($flags // 0) & $constants{DBIstcf_DISCARD_STRING} ? $number : Scalar::Util::dualvar($number, $text);
    return 2;
}

