use IO::Compress::Gzip 'gzip';
use IO::Compress::Zip 'zip';
use IO::Uncompress::AnyInflate qw(anyinflate $AnyInflateError);
use Compress::Zlib;

my $text = join '', map "line $_\n", 1 .. 20_000;
for my $pack (\&gzip, \&zip) {
    $pack->(\$text, \my $packed) or die;
    anyinflate(\$packed, \my $unpacked) or die $AnyInflateError;
    print length $packed < length($text) / 3 && $unpacked eq $text ? "round trip\n" : "differs\n";
}
print uncompress(pack 'H*', '789ccb48cdc9c90700062c0215'), ' ', crc32('hello'), ' ', adler32('hello'), "\n";
print uncompress('not compressed') // 'refused', "\n";

# A handle that is only dropped still finishes its stream.
my $packed;
{ IO::Compress::Gzip->new(\$packed)->print("dropped\n") }
print Compress::Zlib::memGunzip($packed);

my $deflater = deflateInit(-Dictionary => 'hello', -Level => 9);
my $short    = $deflater->deflate('hello hello') . $deflater->flush;
print scalar inflateInit(-Dictionary => 'hello')->inflate($short), "\n";
