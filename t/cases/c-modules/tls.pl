# needs: IO::Socket::SSL Net::SSLeay
use strict; use warnings; use IO::Socket::SSL; use IO::Socket::SSL::Utils; use IO::Socket::INET; use POSIX '_exit';
sub certificate { CERT_create(key => KEY_create_ec(), @_) }
my @authority = certificate(CA => 1, subject => { CN => 'authority' });
my @stranger  = certificate(CA => 1, subject => { CN => 'stranger' });
my %server    = (issuer => \@authority, subject => { CN => 'ignored' }, subjectAltNames => [ [ DNS => 'good.test' ], [ DNS => '*.wild.test' ] ]);
my @current   = certificate(%server);
my @expired   = certificate(%server, subjectAltNames => [ [ DNS => 'old.test' ] ], not_before => time - 2000, not_after => time - 1000);

my $listener = IO::Socket::INET->new(LocalAddr => '127.0.0.1', Listen => 5) or die $!;
my $server   = fork // die $!;
if (!$server) {
    alarm 120;
    $SIG{PIPE} = 'IGNORE';
    my %identity = (SSL_cert => { '' => $current[0], 'old.test' => $expired[0] }, SSL_key => { '' => $current[1], 'old.test' => $expired[1] });
    while (my $client = $listener->accept) {
        IO::Socket::SSL->start_SSL($client, SSL_server => 1, SSL_alpn_protocols => [qw(two one)], %identity) or next;
        print $client uc(<$client> // '');
    }
    _exit 0;
}

for ([ 'good.test', \@authority ], [ 'a.wild.test', \@authority ], [ 'a.b.wild.test', \@authority ], [ 'ignored', \@authority ],
    [ 'good.test', \@stranger ], [ 'old.test', \@authority ]) {
    my ($name, $trusted) = @$_;
    my $socket = IO::Socket::SSL->new(
        PeerAddr => '127.0.0.1:' . $listener->sockport, SSL_hostname => $name, SSL_verifycn_name => $name, SSL_verifycn_scheme => 'www',
        SSL_ca   => [ $trusted->[0] ], SSL_alpn_protocols => [qw(one two)],
    );
    print "$name: ", $SSL_ERROR =~ /(\w+ verif\w+ failed)/, "\n" and next unless $socket;
    print $socket "hello\n";
    print "$name: ", $socket->alpn_selected, ' ', $socket->peer_certificate('issuer'), ' ', scalar <$socket>;
}
kill TERM => $server;
waitpid $server, 0;
print "@{ CERT_asHash($current[0])->{extkeyusage}{sn} }\n";
