use strict;
use warnings;
use Encode qw(:all);
$SIG{__WARN__} = sub { print 'warning: ', $_[0] =~ s/ at .*//sr, "\n" };
for my $name (qw(UTF-8 utf8 ascii UTF-16LE shiftjis koi8-r)) {
    for my $check (FB_DEFAULT, FB_QUIET, FB_PERLQQ) {
        next if $name =~ /16/ && $check;
        my ($bytes, $text) = ($name =~ /16/ ? "a\0\x3d\xd8\0\xde" : "a\xff\x82\xa0b", "a\x{436}\x{3042}b");
        $bytes =~ s/\xff// if $name eq 'shiftjis';
        printf "%s %d: %vx (%vx) %vx (%vx)\n", $name, $check, decode($name, $bytes, $check), $bytes, encode($name, $text, $check), $text;
    }
}
encode('latin1', my $wide = "\x{100}", FB_WARN);
decode('UTF-8', my $bad = "\xe2\x82x", FB_WARN);
print eval { decode('UTF-8', "\x{100}") } // $@ =~ s/ at .*//sr, "\n";
printf "%vx\n", decode('UTF-16', "\xff\xfea\0");
print join(' ', map { resolve_alias($_) } qw(Latin-1 ISO_8859-15 US-ASCII sjis UTF8 utf-8 ucs2 Windows-1251)), "\n";
Encode::define_alias(mine => 'latin1');
print find_encoding('mine')->mime_name, "\n";
