package Encode::Config;

# The tables that each module defines.
our %TABLES = (
    'Encode::Byte' => [
        map("iso-8859-$_", 2 .. 11, 13 .. 16),
        map("cp$_",  424, 437, 737, 775, 850, 852, 855 .. 858, 860 .. 866, 869, 874, 1006, 1250 .. 1258),
        map("Mac$_", qw(Arabic CentralEurRoman Croatian Cyrillic Farsi Greek Hebrew Icelandic Roman Romanian Rumanian
            Sami Thai Turkish Ukrainian)),
        qw(koi8-f koi8-r koi8-u viscii AdobeStandardEncoding nextstep hp-roman8),
    ],
    'Encode::CN'     => [qw(euc-cn gb12345-raw gb2312-raw iso-ir-165 cp936 MacChineseSimp)],
    'Encode::EBCDIC' => [qw(cp37 cp500 cp875 cp1026 cp1047 posix-bc)],
    'Encode::JP'     => [qw(euc-jp jis0201-raw jis0208-raw jis0212-raw cp932 MacJapanese shiftjis)],
    'Encode::KR'     => [qw(euc-kr johab ksc5601-raw cp949 MacKorean)],
    'Encode::Symbol' => [qw(dingbats symbol AdobeSymbol AdobeZdingbat MacDingbats MacSymbol)],
    'Encode::TW'     => [qw(big5-eten big5-hkscs cp950 MacChineseTrad)],
);

# The encodings in an installed Perl's library that each loads with it.
our %COMPANIONS = (
    'Encode::CN' => ['Encode::CN::HZ'],
    'Encode::JP' => ['Encode::JP::JIS7'],
    'Encode::KR' => ['Encode::KR::2022_KR'],
);

my %OTHERS = (
    'Encode::CN'                        => ['hz'],
    'Encode::GSM0338'                   => ['gsm0338'],
    'Encode::JP'                        => [qw(7bit-jis iso-2022-jp iso-2022-jp-1)],
    'Encode::KR'                        => ['iso-2022-kr'],
    'Encode::MIME::Header'              => [qw(MIME-Header MIME-B MIME-Q)],
    'Encode::MIME::Header::ISO_2022_JP' => ['MIME-Header-ISO_2022_JP'],
    'Encode::Unicode'                   => [qw(UCS-2BE UCS-2LE UTF-16 UTF-16BE UTF-16LE UTF-32 UTF-32BE UTF-32LE)],
    'Encode::Unicode::UTF7'             => ['UTF-7'],
);

our %ExtModule;
for my $names_in (\%TABLES, \%OTHERS) {
    for my $module (keys %$names_in) {
        $Encode::ExtModule{$_} = $ExtModule{$_} = $module for @{ $names_in->{$module} };
    }
}

1;
