# needs: Text::CharWidth
use Text::CharWidth ':all';
use POSIX 'locale_h';
setlocale(LC_ALL, 'C.UTF-8');
my $wide = "\xe6\x97\xa5";
print join(' ', mblen($wide), mbwidth($wide), mbswidth("a${wide}b"), mbswidth(''), mbswidth("a\xff")), "\n";
