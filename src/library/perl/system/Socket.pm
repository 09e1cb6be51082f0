package Socket;

use warnings::register;

*CR   = \CR;
*LF   = \LF;
*CRLF = \CRLF;

# Each of these packs, or given one address in list context unpacks.
sub sockaddr_in {
    return unpack_sockaddr_in(@_) if wantarray && @_ == 1;
    return pack_sockaddr_in(@_) unless @_ == 6 && !wantarray;
    my (undef, $port, @quad) = @_;
    warnings::warnif('6-ARG sockaddr_in call is deprecated');
    return pack_sockaddr_in($port, inet_aton(join '.', @quad));
}

sub sockaddr_in6 { wantarray && @_ == 1 ? unpack_sockaddr_in6(@_) : pack_sockaddr_in6(@_) }
sub sockaddr_un  { wantarray            ? unpack_sockaddr_un(@_)  : pack_sockaddr_un(@_) }

sub pack_ip_mreq          { pack 'a4 a4', $_[0], $_[1] // INADDR_ANY }
sub unpack_ip_mreq        { unpack 'a4 a4', $_[0] }
sub pack_ip_mreq_source   { pack 'a4 a4 a4', $_[0], $_[2] // INADDR_ANY, $_[1] }
sub unpack_ip_mreq_source { (unpack 'a4 a4 a4', $_[0])[0, 2, 1] }
sub pack_ipv6_mreq        { pack 'a16 I', @_ }
sub unpack_ipv6_mreq      { unpack 'a16 I', $_[0] }

1;
