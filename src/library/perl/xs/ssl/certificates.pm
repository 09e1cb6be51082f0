package Net::SSLeay;

# Keys, certificates and their parts.

use strict;
require Scalar::Util;

# What a function writes to the BIO that is its first argument.
sub _written {
    my ($write, @arguments) = @_;
    my $bio  = BIO_new(BIO_s_mem());
    my $text = $write->($bio, @arguments) > 0 ? BIO_read($bio, BIO_pending($bio)) : undef;
    BIO_free($bio);
    return $text;
}

sub PEM_get_string_X509    { _written(\&_write_certificate, $_[0]) }
sub X509V3_EXT_print       { _written(\&_print_extension,   $_[0], $_[1] // 0) }
sub X509_NAME_print_ex     { _written(\&_print_name,        $_[0], $_[1] // constant('XN_FLAG_RFC2253')) }
sub P_ASN1_TIME_put2string { _written(\&_print_time,        $_[0]) }
*P_ASN1_UTCTIME_put2string = \&P_ASN1_TIME_put2string;

sub PEM_get_string_PrivateKey {
    die 'perlite does not support a password in Net::SSLeay::PEM_get_string_PrivateKey' if length $_[1];
    return _written(\&_write_key, $_[0]);
}

sub PEM_read_bio_PrivateKey {
    my ($bio, $ask, $data) = @_;
    return _read_key($bio, $ask ? $ask->(1024, 0, $data) : $data) || undef;
}

sub P_PKCS12_load_file {
    my ($file, $wants_chain, $password) = @_;
    my $bio = BIO_new_file($file, 'rb') or return;
    my ($key, $certificate, @chain) = my @all = _parse_pkcs12($bio, $password);
    BIO_free($bio);
    X509_free($_) for $wants_chain ? ()                           : splice @chain;
    return @all                    ? ($key, $certificate, @chain) : ();
}

sub EVP_PKEY_assign_RSA    { &_set_rsa_key && RSA_free($_[1]) }
sub EVP_PKEY_assign_EC_KEY { &_set_ec_key  && EC_KEY_free($_[1]) }

sub EC_KEY_generate_key {
    my $curve = shift;
    my $key   = EC_KEY_new_by_curve_name($curve =~ /\A\d+\z/ ? $curve : OBJ_txt2nid($curve))
        or die "unknown curve $curve";
    return _generate_ec_key($key) ? $key : 0;
}

sub X509_digest        { (&_digest_certificate)[0] }
sub X509_pubkey_digest { (&_digest_key)[0] }

sub X509_get_fingerprint {
    my ($certificate, $algorithm) = @_;
    return join ':', unpack '(A2)*', uc unpack 'H*',
        X509_digest($certificate, EVP_get_digestbyname($algorithm) || EVP_sha1());
}

sub OBJ_obj2txt                { (_identifier_text(256, $_[0], $_[1] // 0))[0] }
sub P_X509_get_signature_alg   { OBJ_nid2obj(&_signature_algorithm) }
sub X509_get_ext_by_NID        { _find_extension($_[0], $_[1], $_[2] // -1) }
sub X509_NAME_oneline          { _name_on_one_line($_[0], 1 << 16) }
sub X509_NAME_add_entry_by_txt { _add_entry(@_[ 0 .. 3 ], $_[4] // -1, $_[5] // 0) }
sub X509_NAME_add_entry_by_NID { X509_NAME_add_entry_by_txt($_[0], OBJ_nid2sn($_[1]), @_[ 2 .. 5 ]) }
sub P_ASN1_INTEGER_get_hex     { uc unpack 'H*', _contents($_[0]) }

sub P_ASN1_STRING_get {
    my $text = _contents($_[0]);
    utf8::decode($text) if $_[1];
    return $text;
}

sub X509_NAME_get_text_by_NID {
    my $index = _find_entry(@_);
    return $index < 0 ? undef : _contents(X509_NAME_ENTRY_get_data(X509_NAME_get_entry($_[0], $index)));
}

sub P_ASN1_INTEGER_get_dec {
    require Math::BigInt;
    return Math::BigInt->from_hex('0' . &P_ASN1_INTEGER_get_hex)->bstr;
}

sub P_ASN1_TIME_get_isotime {
    my ($year, @rest) = _contents($_[0]) =~ /\A(\d\d(?:\d\d)?)(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)Z\z/ or return '';
    return sprintf '%04d-%s-%sT%s:%s:%sZ', length $year == 4 ? $year : $year + ($year < 50 ? 2000 : 1900), @rest;
}

sub ASN1_TIME_timet {
    my ($year, $month, @rest) = &P_ASN1_TIME_get_isotime =~ /\d+/g or return 0;
    require Time::Local;
    return Time::Local::timegm_modern(reverse(@rest), $month - 1, $year);
}

sub P_X509_add_extensions {
    my ($certificate, $issuer, @pairs) = @_;
    my $status = 1;
    while (my ($identifier, $text) = splice @pairs, 0, 2) {
        next if _add_extension($certificate, $issuer, $identifier, $text);
        warn "failure during X509V3_EXT_conf_nid() for nid=$identifier\n";
        $status = 0;
    }
    return $status;
}

# The elements that follow each other in DER, each as its tag and content. Nothing, if any is malformed.
sub _elements {
    my ($der, @elements) = shift // '';
    while (length $der) {
        my ($tag, $length) = unpack 'CC', substr $der, 0, 2, '';
        return if !defined $length || $length == 0x80 || $length > 0x84;
        $length = hex unpack 'H*', substr $der, 0, $length - 0x80, '' if $length > 0x80;
        return if $length > length $der;
        push @elements, [ $tag, substr $der, 0, $length, '' ];
    }
    return @elements;
}

sub _extension {
    my ($certificate, $name) = @_;
    my $index = X509_get_ext_by_NID($certificate, OBJ_sn2nid($name));
    return if $index < 0;
    return map $_->[1], _elements(_contents(X509_EXTENSION_get_data(X509_get_ext($certificate, $index))));
}

sub _dotted {
    my ($first, @rest) = unpack 'w*', $_[0];
    return join '.', $first < 80 ? (int($first / 40), $first % 40) : (2, $first - 80), @rest;
}

my %alternative_name = (
    (
        map {
            $_ => sub { $_[0] }
        } 1,
        2, 6,
        7
    ),
    0 => sub { map $_->[1], map _elements($_->[1]), (_elements($_[0]))[1] // () },
    8 => \&_dotted,
    4 => sub {
        my @pairs = map [ map $_->[1], _elements($_->[1]) ], map _elements($_->[1]), map _elements($_->[1]),
            _elements($_[0]);
        return join '', map { '/' . OBJ_nid2sn(OBJ_txt2nid(_dotted($_->[0]))) . "=$_->[1]" } @pairs;
    },
);

sub X509_get_subjectAltNames {
    return map {
        my ($kind, $content) = ($_->[0] & 0x1f, $_->[1]);
        $alternative_name{$kind} ? ($kind, ($alternative_name{$kind}->($content))[0]) : ();
    } map _elements($_), _extension($_[0], 'subjectAltName');
}

sub _locations {
    my ($der, $depth) = @_;
    return
        map { $_->[0] == 0x86 ? $_->[1] : $_->[0] & 0x20 && $depth < 4 ? _locations($_->[1], $depth + 1) : () }
        _elements($der);
}

sub P_X509_get_crl_distribution_points { map _locations($_, 0), _extension($_[0], 'crlDistributionPoints') }

sub P_X509_get_ocsp_uri {
    my @accesses = map [ map $_->[1], _elements($_->[1]) ], map _elements($_), _extension($_[0], 'authorityInfoAccess');
    my @uris     = map $_->[1], grep _dotted($_->[0]) eq '1.3.6.1.5.5.7.48.1', @accesses;
    return wantarray ? @uris : $uris[0];
}

sub P_X509_get_key_usage {
    my @bits   = map { split //, unpack 'xB*', $_ } _extension($_[0], 'keyUsage');
    my @usages = qw(
        digitalSignature nonRepudiation keyEncipherment dataEncipherment keyAgreement keyCertSign cRLSign
        encipherOnly decipherOnly
    );
    return @usages[ grep $bits[$_], 0 .. $#usages ];
}

sub P_X509_get_ext_key_usage {
    my ($certificate, $format) = @_;
    my @identifiers = map _dotted($_->[1]), map _elements($_), _extension($certificate, 'extendedKeyUsage');
    return @identifiers unless $format;
    return map { $format == 1 ? $_ : $format == 2 ? OBJ_nid2sn($_) : OBJ_nid2ln($_) } grep $_, map OBJ_txt2nid($_),
        @identifiers;
}

1;
