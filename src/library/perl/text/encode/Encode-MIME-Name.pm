package Encode::MIME::Name;

our %MIME_NAME_OF = (
    map({ ("cp$_"       => sprintf 'IBM%03d', $_) } 37, 424, 437, 500, 775, 850, 852, 855, 857, 860 .. 866, 869, 1026, 1047),
    map({ ("cp$_"       => "windows-$_") } 1250 .. 1258),
    map({ ("iso-8859-$_" => "ISO-8859-$_") } 1 .. 10, 13 .. 16),
    map({ ($_           => uc) } qw(euc-cn euc-jp euc-kr iso-2022-jp iso-2022-jp-1 iso-2022-kr koi8-r koi8-u viscii
        UTF-7 UTF-16 UTF-16BE UTF-16LE UTF-32 UTF-32BE UTF-32LE)),
    AdobeStandardEncoding => 'Adobe-Standard-Encoding',
    AdobeSymbol           => 'Adobe-Symbol-Encoding',
    ascii                 => 'US-ASCII',
    'big5-hkscs'          => 'Big5-HKSCS',
    cp936                 => 'GBK',
    'hp-roman8'           => 'hp-roman8',
    hz                    => 'HZ-GB-2312',
    shiftjis              => 'Shift_JIS',
    'utf-8-strict'        => 'UTF-8',
);
our %ENCODE_NAME_OF = map { uc $MIME_NAME_OF{$_} => $_ } keys %MIME_NAME_OF;

# This comes last, since the name leads back to the strict encoding.
$MIME_NAME_OF{utf8} = 'UTF-8';

sub get_mime_name ($)   { $MIME_NAME_OF{ $_[0] } }
sub get_encode_name ($) { $ENCODE_NAME_OF{ uc $_[0] } }

1;
