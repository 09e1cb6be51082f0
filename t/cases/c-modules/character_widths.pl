# needs: Text::CharWidth
use Text::CharWidth ':all';
use POSIX 'locale_h';
setlocale(LC_ALL, 'C.UTF-8');
my $wide = "\xe6\x97\xa5";
print join(' ', mblen($wide), mbwidth($wide), mbswidth("a${wide}b"), mbswidth(''), mbswidth("a\xff")), "\n";

# A truncated character does not affect the next call.
print join(' ', mbswidth("\xe6\x97"), mbswidth('ab'), mbwidth("\xe6"), mbwidth("\x97\xa5"), mblen("\xe6"), mblen('a')), "\n";
