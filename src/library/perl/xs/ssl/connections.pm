package Net::SSLeay;

# Contexts and connections.

use strict;

# OpenSSL 3 prepares itself.
sub library_init                 { 1 }
sub SSLeay_add_ssl_algorithms    { 1 }
sub load_error_strings           { }
sub ERR_load_crypto_strings      { }
sub OpenSSL_add_all_digests      { }
sub OpenSSL_add_all_algorithms   { }
sub ENGINE_load_builtin_engines  { }
sub ENGINE_register_all_complete { }
sub CTX_set_ecdh_auto            { 1 }
sub hello                        { 1 }

sub SSLeay         { OpenSSL_version_num() }
sub SSLeay_version { OpenSSL_version($_[0] // 0) }
sub SSLv23_method  { TLS_method() }

for my $name (
    qw(free CTX_free SESSION_free BIO_free X509_free X509_CRL_free EVP_PKEY_free RSA_free EC_KEY_free DH_free))
{
    no strict 'refs';
    *$name = \&_release;
}
*SESSION_up_ref = *X509_up_ref = \&_retain;

sub CTX_new     { CTX_new_with_method(TLS_method()) }
sub CTX_v23_new { CTX_new() }

sub _context_for_version {
    my $context = CTX_new() or return 0;
    CTX_set_min_proto_version($context, $_[0]);
    CTX_set_max_proto_version($context, $_[0]);
    return $context;
}
sub CTX_tlsv1_new   { _context_for_version(0x301) }
sub CTX_tlsv1_1_new { _context_for_version(0x302) }
sub CTX_tlsv1_2_new { _context_for_version(0x303) }

# The last argument of most commands is a pointer, so only these are offered.
sub ctrl {
    my ($connection, $command, $number, $text) = @_;
    my %commands = (33 => \&set_mode, 78 => \&clear_mode, 55 => sub { set_tlsext_host_name($connection, $text) });
    return ($commands{$command} // die "perlite does not support command $command of ctrl in Net::SSLeay")
        ->($connection, $number);
}

sub CTX_ctrl {
    my ($context, $command, $number) = @_;
    my %commands = (
        32 => \&CTX_set_options,
        33 => \&CTX_set_mode,
        44 => \&CTX_set_session_cache_mode,
        77 => \&CTX_clear_options
    );
    return ($commands{$command} // die "perlite does not support command $command of CTX_ctrl in Net::SSLeay")
        ->($context, $number);
}

sub set_fd { _set_descriptor($_[0], Scalar::Util::looks_like_number($_[1]) ? $_[1] : fileno $_[1]) }

sub _received {
    my ($bytes, $count) = @_;
    $bytes = undef if $count < 0;
    return wantarray ? ($bytes, $count) : $bytes;
}
sub read     { _received(_read($_[0], $_[1]            // 32768)) }
sub peek     { _received(_peek($_[0], $_[1]            // 32768)) }
sub BIO_read { scalar _received(_read_bio($_[0], $_[1] // 32768)) }

sub write_partial {
    my ($connection, $start, $count) = @_;
    use bytes;
    die 'from beyond end of buffer' if $start > length $_[3];
    return Net::SSLeay::write($connection, substr $_[3], $start, $count);
}

sub RAND_bytes {
    ($_[0], my $status) = _random_bytes($_[1]);
    return $status;
}

sub get_cipher      { my $cipher = get_current_cipher($_[0]); $cipher ? CIPHER_get_name($cipher) : '(NONE)' }
sub get_cipher_bits { my $cipher = get_current_cipher($_[0]); $cipher ? CIPHER_get_bits($cipher) : 0 }

sub _with_data {
    my ($code, @data) = @_;
    return $code ? sub { $code->(@_, @data) } : undef;
}

sub CTX_set_verify                     { _set_callback($_[0], 'verify', $_[2] || undef, $_[1]); return }
sub set_verify                         { _set_callback($_[0], 'connection_verify', $_[2] || undef, $_[1]); return }
sub CTX_set_tlsext_servername_callback { _set_callback($_[0], 'server_name', _with_data(@_[ 1, 2 ])) }
sub CTX_set_default_passwd_cb          { _set_callback($_[0], 'password',    _with_data($_[1], undef)) }
sub CTX_sess_set_new_cb                { _set_callback($_[0], 'new_session', $_[1]) }
sub CTX_sess_set_remove_cb             { _set_callback($_[0], 'old_session', $_[1]) }

sub CTX_set_alpn_protos     { _offer_protocols($_[0], pack '(C/a)*', @{ $_[1] }) }
sub P_alpn_selected         { _protocol($_[0], 1) }
sub P_next_proto_negotiated { _protocol($_[0], 0) // '' }

sub _first_in_common {
    my ($preferred, $others) = @_;
    my %is_common = map { $_ => 1 } @$others;
    return (grep $is_common{$_}, @$preferred)[0];
}

# In each of these, the program gives either its list of protocols, or a sub.
sub CTX_set_alpn_select_cb {
    my ($context, $own, $data) = @_;
    return _set_callback(
        $context, 'alpn',
        $own && sub {
            my $offered = [ unpack '(C/a)*', $_[1] ];
            return ref $own eq 'ARRAY' ? _first_in_common($offered, $own) : $own->($_[0], $offered, $data);
        }
    );
}

sub CTX_set_next_proto_select_cb {
    my ($context, $own, $data) = @_;
    return _set_callback(
        $context, 'npn',
        $own && sub {
            my $offered = [ unpack '(C/a)*', $_[1] ];
            return ref $own eq 'ARRAY'
                ? _first_in_common($offered, $own) // $own->[0]
                : ($own->($_[0], $offered, $data))[1];
        }
    );
}

sub CTX_set_next_protos_advertised_cb {
    my ($context, $own, $data) = @_;
    return _set_callback($context, 'npn_offer',
        $own && sub { pack '(C/a)*', @{ ref $own eq 'ARRAY' ? $own : $own->($_[0], $data) } });
}

