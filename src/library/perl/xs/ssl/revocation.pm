package Net::SSLeay;

# OCSP, as RFC 6960 lays it out. A request or a response is an object that goes with its last reference.

use strict;

my $nonce_identifier = "\x2b\x06\x01\x05\x05\x07\x30\x01\x02";

sub _encoded {
    my ($tag, $content) = (shift, join '', @_);
    my $length = pack('N', length $content) =~ s/\A\0+//r;
    return chr($tag) . (length $content < 128 ? chr length $content : chr(0x80 + length $length) . $length) . $content;
}

sub _inside { $_[0] ? _elements($_[0][1]) : () }

sub _tagged {
    my ($tag, @elements) = @_;
    return (grep $_->[0] == $tag, @elements)[0];
}

sub _nonce_in {
    my ($extension) = grep { ($_->[0][1] // '') eq $nonce_identifier } map [ _inside($_) ], map _inside($_),
        _inside($_[0]);
    return $extension && $extension->[-1][1];
}

sub OCSP_cert2ids {
    my ($connection, @certificates) = @_;
    my @identifiers = map {
        die 'no OCSP request for self-signed certificate' unless X509_check_issued($_, $_);
        _certificate_identifier($connection, $_) // die 'cannot find issuer certificate';
    } @certificates;
    return wantarray ? @identifiers : $identifiers[-1];
}

sub OCSP_ids2req {
    RAND_bytes(my $nonce, 16) > 0 or die 'cannot make a nonce';
    my $extension = _encoded(0x30, _encoded(0x06, $nonce_identifier), _encoded(0x04, _encoded(0x04, $nonce)));
    my $requests  = _encoded(0x30, map _encoded(0x30, $_),            @_);
    return { der => _encoded(0x30, _encoded(0x30, $requests, _encoded(0xa2, _encoded(0x30, $extension)))) };
}

sub d2i_OCSP_REQUEST { _elements($_[0]) == 1 ? { der => $_[0] } : die 'invalid OCSP request' }
sub i2d_OCSP_REQUEST { $_[0]{der} }
*i2d_OCSP_RESPONSE = \&i2d_OCSP_REQUEST;
sub OCSP_REQUEST_free  { }
sub OCSP_RESPONSE_free { }

sub d2i_OCSP_RESPONSE {
    my ($status, $body) = _inside(_elements($_[0]));
    die 'invalid OCSP response' unless $status && $status->[0] == 0x0a;
    my (undef, $basic) = _inside(_inside($body));
    my ($signed) = $basic ? _inside(_inside($basic)) : ();
    return { der => $_[0], status => ord $status->[1], basic => $basic && $basic->[1], fields => [ _inside($signed) ] };
}

sub OCSP_response_status { $_[0]{status} }

sub OCSP_response_status_str {
    return (qw(successful malformedrequest internalerror trylater (UNKNOWN) sigrequired unauthorized))[ $_[0] ]
        // '(UNKNOWN)';
}

sub OCSP_response_verify {
    my ($connection, $response, $request) = @_;
    die 'invalid OCSP response' unless defined $response->{basic};
    my ($signed) = $request ? _inside(_elements($request->{der})) : ();
    my $asked    = _nonce_in(_tagged(0xa2, _inside($signed)));
    my $last     = $response->{fields}[-1];
    my $answered = $last && $last->[0] == 0xa1 ? _nonce_in($last) : undef;
    die 'nonce in OCSP response does not match request' if defined $asked && defined $answered && $asked ne $answered;
    return _is_authentic_response($connection, $response->{basic}) ? 1 : 0;
}

sub _seconds_in {
    my ($year, $month, @rest) = ($_[0] ? $_[0][1] : '') =~ /\A(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)/ or return undef;
    require Time::Local;
    return Time::Local::timegm_modern(reverse(@rest), $month - 1, $year);
}

# Gives what is wrong with the certificate, if anything, and the details.
sub _verdict {
    my (undef, $status, $issued, @optional) = @_;
    my %details = (statusType => $status->[0] & 3, thisUpdate => _seconds_in($issued));
    $details{nextUpdate}     = $_ for _seconds_in(_inside(_tagged(0xa0, @optional))) // ();
    $details{revocationTime} = _seconds_in(_inside($status)) if $details{statusType} == 1;
    my $is_current =
        defined $details{thisUpdate} && $details{thisUpdate} <= time && time <= ($details{nextUpdate} // time);
    my $state = (undef, qw(revoked unknown unknown))[ $details{statusType} ];
    return (!$is_current ? 'response not yet valid or expired' : $state && "certificate status is $state", \%details);
}

sub OCSP_response_results {
    my ($response, @identifiers) = @_;
    die 'invalid OCSP response' unless defined $response->{basic};
    my @answers = grep @$_ >= 3, map [ _inside($_) ], _inside(_tagged(0x30, @{ $response->{fields} }));
    my %answer  = map { _encoded(@{ $_->[0] }) => $_ } @answers;
    my @results = map [ $_,
        $answer{$_} ? _verdict(@{ $answer{$_} }) : ('cannot find entry for certificate in OCSP response', undef) ],
        @identifiers ? @identifiers : map _encoded(@{ $_->[0] }), @answers;
    return @results if wantarray;
    die $_->[1] for grep $_->[1], @results;
    return (sort { $a <=> $b } map $_->[2]{nextUpdate} // (), @results)[0] // 0;
}

sub CTX_set_tlsext_status_cb {
    my ($context, $code, $data) = @_;
    return _set_callback(
        $context, 'status',
        $code && sub {
            my ($connection, $der) = @_;
            return $code->($connection, defined $der ? scalar eval { d2i_OCSP_RESPONSE($der) } : undef, $data);
        }
    );
}

