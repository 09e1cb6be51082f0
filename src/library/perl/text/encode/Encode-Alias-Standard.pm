package Encode::Alias::Standard;

# The other names that Encode knows for its encodings.

my %NAME_FOR = (
    c => 'ascii', cyrillic => 'iso-8859-5', arabic => 'iso-8859-6', greek => 'iso-8859-7', hebrew => 'iso-8859-8',
    thai => 'iso-8859-11', gbk => 'cp936', macintosh => 'MacRoman', macce => 'MacCentralEurRoman',
    'iso-10646-1' => 'UCS-2BE',
);

# What a name in lower case may stand for, likeliest first.
sub _candidates {
    local $_ = shift;
    return (
        /\A([^_]+)_+([^_]*)\z/                          ? "$1-$2"                                 : (),
        /\butf-8\z|cp65001/                             ? 'utf-8-strict'                          : (),
        /\A(?:unicode-1-1-)?utf-?7\z|cp65000/           ? 'UTF-7'                                 : (),
        /\b(?:big5-?hk(?:scs)?|hk(?:scs)?[-_]?big5)\z/  ? 'big5-hkscs'                            : (),
        /\b(?:big-?5|big5-?et(?:en)?|tca[-_]?big5)\z/   ? 'big5-eten'                             : (),
        /(?:uhc|windows-949|\bks_c_5601-1987)\z/        ? 'cp949'                                 : (),
        /\b(?|euc.*(kr|jp|cn)|(kr|jp|cn).*euc)\z/       ? "euc-$1"                                : (),
        /\bwindows-31j\z/                               ? 'cp932'                                 : (),
        /\b(?:s|shift.*)jis\z/                          ? 'shiftjis'                              : (),
        /\bujis\z/                                      ? 'euc-jp'                                : (),
        /\bjis\z/                                       ? '7bit-jis'                              : (),
        /\bgb[-_]?2312(?!-?raw)/                        ? 'euc-cn'                                : (),
        /\bkoi8[-_]*([ru])\z/                           ? "koi8-$1"                               : (),
        /\A(?:x[-_])?mac[-_](.*)/                       ? "mac$1"                                 : (),
        /\b(?:cp|ibm|ms|windows)[-_]?(\d{2,4})\z/       ? "cp$1"                                  : (),
        /\btis-?620\b/                                  ? 'iso-8859-11'                           : (),
        /\bwin([a-z]+[12]?)\z/                          ? "cp$Encode::Alias::Winlatin2cp{$1}"     : (),
        /\b(?:iso[-_]?)?latin[-_]?(\d\d?)\z/            ? "iso-8859-$Encode::Alias::Latin2iso[$1]" : (),
        /(.+)\@euro\z/                                  ? "$1"                                    : (),
        /\b(?|iso(8859)(\d+)|iso[-_]?(\d+)[-_](\d+))\z/ ? "iso-$1-$2"                             : (),
        /\bansi[-_]?x3\.4[-_]?1968\z|\Aus-?ascii\z/     ? 'ascii'                                 : (),
        /\b(?:iso[-_]?)?646(?:[-_]?us)?\z/              ? 'ascii'                                 : (),
        /\Autf-?(16|32)(?:-?([bl]e))?\z/                ? "UTF-$1\U$2"                            : (),
        /\Aucs-?2-?([bl]e)?\z/                          ? 'UCS-2' . uc($1 // 'be')                : (),
        /\Aucs-?4-?([bl]e)?\z/                          ? "UTF-32\U$1"                            : (),
        $NAME_FOR{$_} // (),
        $_,
    );
}

sub find {
    my $name = shift;
    for my $candidate (grep $_ ne $name, _candidates(lc $name)) {
        return Encode::find_encoding($candidate) || next;
    }
    return undef;
}

1;
