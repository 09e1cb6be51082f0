package Cpanel::JSON::XS;

sub relaxed {
    my ($self, $is_on) = (@_, 1);
    JSON::XS::_Coder::switch($self, $_, !!$is_on) for qw(RELAXED ALLOW_BAREKEY ALLOW_SINGLEQUOTE ALLOW_DUPKEYS);
    return $self;
}

sub type_all_string {
    my ($self, $is_on) = (@_, 1);
    JSON::XS::_Coder::switch($self, $_, !!$is_on) for qw(TYPE_ALL_STRING ALLOW_BLESSED CONVERT_BLESSED ALLOW_UNKNOWN);
    return $self;
}

JSON::XS::_Coder::define_methods(
    __PACKAGE__, qw(
        binary allow_barekey allow_singlequote allow_bignum escape_slash allow_stringify unblessed_bool allow_dupkeys
        require_types type_all_string dupkeys_as_arrayref
    )
);

sub new {
    my %settings =
        (max_depth => 512, indent_length => 3, false => $Cpanel::JSON::XS::false, true => $Cpanel::JSON::XS::true);
    return bless \(my $coder = JSON::XS::_Coder::new(1, \%settings)), ref $_[0] || $_[0];
}

sub sort_by              { $_[0]->canonical }
sub get_indent_length    { JSON::XS::_Coder::setting($_[0])->{indent_length} }
sub get_stringify_infnan { JSON::XS::_Coder::setting($_[0])->{stringify_infnan} // 0 }

sub indent_length {
    my ($self, $length) = (@_, 3);
    if (0 <= $length <= 15) { JSON::XS::_Coder::setting($self)->{indent_length} = 0 + $length }
    else                    { warn 'The acceptable range of indent_length() is 0 to 15.' }
    return $self;
}

sub stringify_infnan {
    my ($self, $mode) = (@_, 1);
    die "invalid stringify_infnan mode $mode. Must be 0, 1, 2 or 3" unless 0 <= $mode <= 3;
    JSON::XS::_Coder::setting($self)->{stringify_infnan} = 0 + $mode;
    return $self;
}

sub encode {
    my ($self, $data, $type) = @_;
    $data = Cpanel::JSON::XS::Type::_cast($self, $data, $type, 0) if defined $type || get_require_types($self);
    return JSON::XS::_Coder::encode($self, $data);
}

sub decode {
    my $data = JSON::XS::_Coder::decode($_[0], $_[1]);
    $_[2] = Cpanel::JSON::XS::Type::_of($data) if @_ > 2;
    return $data;
}

sub decode_prefix {
    my ($data, $length) = JSON::XS::_Coder::decode_prefix($_[0], $_[1]);
    $_[2] = Cpanel::JSON::XS::Type::_of($data) if @_ > 2;
    return ($data, $length);
}

my ($standard, $lenient) = (__PACKAGE__->new->utf8, __PACKAGE__->new->utf8->allow_nonref);
sub encode_json ($;$)  { defined $_[1] ? encode($standard, @_) : JSON::XS::_Coder::encode($standard, $_[0]) }
sub decode_json ($;$$) { decode($_[1] ? $lenient : $standard, $_[0], @_ > 2 ? $_[2] : ()) }

# A type specification is applied by making a copy of the data that has those types.
package Cpanel::JSON::XS::Type;

sub JSON_TYPE_BOOL ()           { 1 }
sub JSON_TYPE_INT ()            { 2 }
sub JSON_TYPE_FLOAT ()          { 3 }
sub JSON_TYPE_STRING ()         { 4 }
sub JSON_TYPE_NULL ()           { 256 }
sub JSON_TYPE_CAN_BE_NULL ()    { 256 }
sub JSON_TYPE_BOOL_OR_NULL ()   { 257 }
sub JSON_TYPE_INT_OR_NULL ()    { 258 }
sub JSON_TYPE_FLOAT_OR_NULL ()  { 259 }
sub JSON_TYPE_STRING_OR_NULL () { 260 }
sub JSON_TYPE_ARRAYOF_CLASS ()  { 'Cpanel::JSON::XS::Type::ArrayOf' }
sub JSON_TYPE_HASHOF_CLASS ()   { 'Cpanel::JSON::XS::Type::HashOf' }
sub JSON_TYPE_ANYOF_CLASS ()    { 'Cpanel::JSON::XS::Type::AnyOf' }

sub _of {
    my $data = shift;
    return [ map _of($_), @$data ]                        if ref $data eq 'ARRAY';
    return { map { $_ => _of($data->{$_}) } keys %$data } if ref $data eq 'HASH';
    return JSON_TYPE_NULL                                 if !defined $data;
    return JSON_TYPE_FLOAT if ref $data eq 'Math::BigFloat' || JSON::XS::_Coder::is_float($data);
    return JSON_TYPE_INT   if ref $data eq 'Math::BigInt'   || builtin::created_as_number($data);
    return ref $data || builtin::is_bool($data) ? JSON_TYPE_BOOL : JSON_TYPE_STRING;
}

sub _cast {
    my ($json, $data, $type, $depth) = @_;
    my $shape = ref $data eq 'ARRAY' ? 'array' : ref $data eq 'HASH' ? 'hash' : 'scalar';
    return $data if $depth > $json->get_max_depth;
    if (ref $type eq JSON_TYPE_ANYOF_CLASS) {
        $type = $type->[ { scalar => 0, array => 1, hash => 2 }->{$shape} ]
            // die "no $shape alternative in anyof was specified for '$data'";
    }
    return $json->get_require_types && !$json->get_type_all_string ? die "type for '$data' was not specified" : $data
        unless defined $type;
    my $each = ref $type eq ($shape eq 'array' ? JSON_TYPE_ARRAYOF_CLASS : JSON_TYPE_HASHOF_CLASS);
    if ($shape eq 'scalar' ? ref $type : !$each && ref $type ne ref $data) {
        die "encountered type ($type, 0x0) was specified for '$data'";
    }
    return _cast_scalar($json, $data, $type, $depth) if $shape eq 'scalar';
    if ($shape eq 'array') {
        die "array '$data' has different number of elements as in specified type '$type'"
            unless $each || @$type == @$data;
        return [ map _cast($json, $data->[$_], $each ? $$type : $type->[$_], $depth + 1), 0 .. $#$data ];
    }
    $each or exists $type->{$_} or die "no type was specified for hash key '$_'" for keys %$data;
    return { map { $_ => _cast($json, $data->{$_}, $each ? $$type : $type->{$_}, $depth + 1) } keys %$data };
}

sub _cast_scalar {
    my ($json, $data, $type, $depth) = @_;
    return undef if $type == JSON_TYPE_NULL || $type & JSON_TYPE_CAN_BE_NULL && !defined $data;
    $type &= ~JSON_TYPE_CAN_BE_NULL;
    my $is_big = $json->get_allow_bignum && ref($data) =~ /\AMath::Big(?:Int|Float)\z/;
    if (ref $data && !$is_big) {
        my $is_boolean = Cpanel::JSON::XS::is_bool($data) || ref $data eq 'SCALAR' && ($$data // '') =~ /\A[01]?\z/;
        if    ($is_boolean) { $data = !!$$data }
        elsif ($json->get_convert_blessed && UNIVERSAL::can($data, 'TO_JSON')) {
            return _cast($json, $data->TO_JSON, $type, $depth + 1)
        }
        elsif (!$json->get_convert_blessed || !builtin::blessed($data)) { return $data }
    }
    return $data ? \1 : \0 if $type == JSON_TYPE_BOOL;
    return builtin::is_bool($data) ? $data ? 'true' : 'false' : '' . ($data // '') if $type == JSON_TYPE_STRING;
    die "encountered type ($type, 0x0) was specified for '$data'"
        unless $type == JSON_TYPE_INT || $type == JSON_TYPE_FLOAT;
    return $type == JSON_TYPE_INT ? $data->copy->as_int : $data if $is_big;
    if (   $type == JSON_TYPE_FLOAT
        && $json->get_allow_bignum
        && !builtin::created_as_number($data)
        && ($data // '') =~ /\A-?\d/)
    {
        require Math::BigFloat;
        my $number = Math::BigFloat->new($data);
        return $number->is_int ? $number->bfround(-1) : $number unless $number->is_nan;
    }
    return unpack 'd', pack 'd', $data // 0 if $type == JSON_TYPE_FLOAT;
    if ($json->get_allow_bignum && ($data // '') =~ /\A(-?\d{19,})(?:\.\d*)?\z/) {
        my $digits = $1;
        require Math::BigInt;
        return Math::BigInt->new($digits);
    }
    $data //= 0;
    return $data != $data ? 0 : 0 + sprintf $data < 0 ? '%d' : '%u', $data > ~0 ? ~0 : $data < -2**63 ? -2**63 : $data;
}

1;
