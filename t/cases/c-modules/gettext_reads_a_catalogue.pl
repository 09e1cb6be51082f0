# needs: Locale::gettext
use Locale::gettext;
use POSIX 'setlocale';
my @pairs = ('' => "Content-Type: text/plain; charset=UTF-8\n", "file\0files" => "Datei\0Dateien", tea => 'Tee');
my ($index, $text) = ('', '');
for (@pairs[ 0, 2, 4, 1, 3, 5 ]) {
    $index .= pack 'V2', length, 28 + 48 + length $text;
    $text  .= "$_\0";
}
mkdir $_ for 'de', 'de/LC_MESSAGES';
open my $catalogue, '>:raw', 'de/LC_MESSAGES/shop.mo' or die;
print $catalogue pack('V7', 0x950412de, 0, 3, 28, 52, 0, 0), $index, $text;
close $catalogue;

# A locale other than C lets LANGUAGE choose the catalogue, and a child has that from its start.
exec 'env', 'LC_ALL=C.UTF-8', 'LANGUAGE=de', $^X, $0, 'again' unless @ARGV;
setlocale(LC_ALL, '');
print bindtextdomain('shop', '.'), ' ', textdomain('shop'), "\n";
print join(' ', gettext('tea'), gettext('milk'), map ngettext('file', 'files', $_), 1, 2), "\n";
print Locale::gettext->domain('shop')->get('tea'), "\n";
