# Encoding and decoding records with the pure-Perl JSON module.
use strict;
use warnings;
use JSON::PP;

my @orders = map {
    {
        id       => $_,
        customer => { name => "Customer \"$_\"", city => "K\x{f6}ln", vip => $_ % 7 ? JSON::PP::false : JSON::PP::true },
        items    => [map { { sku => "sku-$_", price => $_ * 1.25, note => undef } } 1 .. $_ % 5],
    }
} 1 .. 300;

my $json = JSON::PP->new->utf8->canonical;
my ($bytes, $items) = (0, 0);
for (1 .. 8) {
    my $text = $json->encode(\@orders);
    $bytes += length $text;
    $items += @{ $_->{items} } for @{ $json->decode($text) };
}
print "$bytes $items\n";
