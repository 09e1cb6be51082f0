use strict;
use warnings;
use Encode qw(:all);

print scalar(my @all = Encode->encodings(':all')), " names\n";
print "$_ is ", resolve_alias($_), "\n" for qw(Latin-9 UCS2 Shift_JIS x-mac-cyrillic ja_JP.eucJP WinLatin2 ISO_8859-2);

my @samples = ([ 'UTF-8', "a\xE2\x82b\xEF\xBF\xBF" ], [ 'UTF-16BE', "\0a\xD8\0\0b" ], [ 'euc-kr', "a\xB0\xA1\xFFb" ]);
for (@samples) {
    my ($name, $bytes) = @$_;
    printf "%s %vx\n", $name, decode($name, $bytes, $_) for FB_DEFAULT, FB_PERLQQ;
    eval { decode($name, $bytes, FB_CROAK | LEAVE_SRC) } // print $@ =~ s/ at .*//r;
}

my $rest = "\x{20AC}5 \x{263A} left";
printf "%vx, leaving %vx\n", encode('cp1252', $rest, FB_QUIET), $rest;
print encode('ascii', "caf\xE9", sub { sprintf '<%X>', shift }), "\n";
printf "%vx\n", decode('MacJapanese', "\xEB\x63");
print from_to(my $text = "\xC1", 'cp37', 'UTF-16'), " bytes\n";
