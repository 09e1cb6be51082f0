# The `~~` operator. See "Smartmatch Operator" in perlop for the table that this follows.
package CORE::SmartMatch;

no warnings;
require overload;

sub _kind { ref $_[0] && builtin::blessed($_[0]) ? re::is_regexp($_[0]) ? 'Regexp' : 'Object' : ref $_[0] }

sub _all { my $test = shift; $test->($_) or return !1 for @_; !0 }
sub _any { my $test = shift; $test->($_) and return !0 for @_; !1 }

sub match {
    my ($left, $right, $seen) = @_;
    my ($left_kind, $right_kind) = (_kind($left), _kind($right));
    return !defined $left unless defined $right;
    if ($right_kind eq 'Object') {
        my $method = overload::Method($right, '~~') or do {
            my (undef, $file, $line) = caller;
            die "Smart matching a non-overloaded object breaks encapsulation at $file line $line.\n";
        };
        return $method->($right, $left, !0);
    }
    my @members = $left_kind eq 'HASH' ? keys %$left : $left_kind eq 'ARRAY' ? @$left : $left;
    return _all($right, @members)                   if $right_kind eq 'CODE';
    return _any(sub { $_[0] =~ $right }, @members)  if $right_kind eq 'Regexp';
    return _with_hash($left, $left_kind, $right, @members) if $right_kind eq 'HASH';
    return _with_array($left, $left_kind, $right, $seen || {}) if $right_kind eq 'ARRAY';
    if (my $method = $left_kind eq 'Object' && overload::Method($left, '~~')) { return $method->($left, $right, !1) }
    return !1 unless defined $left;
    my $is_numeric = _is_number($right) || _is_number($left) && $right =~ /\A\s*[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?\s*\z/i;
    $is_numeric ? $left == $right : $left eq $right;
}

sub _is_number { builtin::created_as_number($_[0]) }

sub _with_hash {
    my ($left, $kind, $hash, @members) = @_;
    return _any(sub { $_[0] =~ $left }, keys %$hash) if $kind eq 'Regexp';
    my $is_key = sub { defined $_[0] && exists $hash->{ $_[0] } };
    $kind eq 'HASH' ? @members == keys %$hash && _all($is_key, @members) : _any($is_key, @members);
}

sub _with_array {
    my ($left, $kind, $array, $seen) = @_;
    return _any(sub { exists $left->{ $_[0] } }, @$array) if $kind eq 'HASH';
    return _any(sub { $_[0] =~ $left }, @$array)          if $kind eq 'Regexp';
    return _any(sub { !defined $_[0] }, @$array)          unless defined $left;
    return $kind eq 'ARRAY' && $left == $array            if $seen->{ 0 + $array };
    local $seen->{ 0 + $array } = 1;
    return _any(sub { match($left, $_[0], $seen) }, @$array) if $kind ne 'ARRAY';
    @$left == @$array && _all(sub { match($left->[ $_[0] ], $array->[ $_[0] ], $seen) }, 0 .. $#$array);
}

1;
