package Unicode::Collate;

# The weights that are computed, for characters that the table lacks. See UTS #10, whose revisions are the
# versions here.

use strict;

my @rest;

sub _fetch_rest {
    return @rest if @rest;
    my ($file) = grep -f, map "$_/Unicode/Collate/allkeys.txt", grep !ref, @INC
        or die q{Can't locate Unicode/Collate/allkeys.txt in @INC};
    local ($/, $., $!);
    open my $table, '<:raw', $file or die "Can't read $file: $!";
    return @rest = _load_table(<$table>);
}

sub _getHexArray { map hex, $_[0] =~ /[0-9A-Fa-f]+/g }
sub _isIllegal {
    !defined $_[0]
        || $_[0] > 0x10FFFF
        || 0xD800 <= $_[0] <= 0xDFFF
        || 0xFDD0 <= $_[0] <= 0xFDEF
        || ($_[0] & 0xFFFE) == 0xFFFE
}

sub _decompHangul {
    use integer;
    my $index = $_[0] - 0xAC00;
    return (0x1100 + $index / 588, 0x1161 + $index % 588 / 28, $index % 28 ? 0x11A7 + $index % 28 : ());
}

sub getHST {
    my ($code, $version) = @_;
    return ($code - 0xAC00) % 28 ? 'LVT' : 'LV' if 0xAC00 <= $code <= 0xD7A3;
    if (0 < ($version // 0) < 20) {
        return 0x1100 <= $code <= 0x1159
            || $code == 0x115F ? 'L' : 0x1160 <= $code <= 0x11A2 ? 'V' : 0x11A8 <= $code <= 0x11F9 ? 'T' : '';
    }
    return 'L' if 0x1100 <= $code <= 0x115F || 0xA960 <= $code <= 0xA97C;
    return 'V' if 0x1160 <= $code <= 0x11A7 || 0xD7B0 <= $code <= 0xD7C6;
    return 0x11A8 <= $code <= 0x11FF || 0xD7CB <= $code <= 0xD7FB ? 'T' : '';
}

# Each range has the version that brought it in.
my %ranges = (
    unified => [
        [ 0,  0x4E00, 0x9FA5 ],
        [ 14, 0x9FA6, 0x9FBB ],
        [ 18, 0x9FBC, 0x9FC3 ],
        [ 20, 0x9FC4, 0x9FCB ],
        [ 24, 0x9FCC, 0x9FCC ],
        [ 32, 0x9FCD, 0x9FD5 ],
        [ 36, 0x9FD6, 0x9FEA ],
        [ 38, 0x9FEB, 0x9FEF ],
        [ 43, 0x9FF0, 0x9FFC ],
        map [ 0, $_, $_ ],
        0xFA0E,
        0xFA0F,
        0xFA11,
        0xFA13,
        0xFA14,
        0xFA1F,
        0xFA21,
        0xFA23,
        0xFA24,
        0xFA27 .. 0xFA29,
    ],
    extended => [
        [ 0,  0x3400,  0x4DB5 ],
        [ 43, 0x4DB6,  0x4DBF ],
        [ 8,  0x20000, 0x2A6D6 ],
        [ 43, 0x2A6D7, 0x2A6DD ],
        [ 20, 0x2A700, 0x2B734 ],
        [ 22, 0x2B740, 0x2B81D ],
        [ 32, 0x2B820, 0x2CEA1 ],
        [ 36, 0x2CEB0, 0x2EBE0 ],
        [ 43, 0x30000, 0x3134A ],
    ],
    tangut => [
        [ 34, 0x17000, 0x187EC ],
        [ 38, 0x187ED, 0x187F1 ],
        [ 40, 0x187F2, 0x187F7 ],
        [ 34, 0x18800, 0x18AF2 ],
        [ 43, 0x18AF3, 0x18AFF ],
        [ 43, 0x18D00, 0x18D08 ],
    ],
    nushu  => [ [ 36, 0x1B170, 0x1B2FB ] ],
    khitan => [ [ 43, 0x18B00, 0x18CD5 ] ],
);

sub _is_in {
    my ($script, $code, $version) = @_;
    $_->[1] <= $code <= $_->[2] and return $version >= $_->[0] for @{ $ranges{$script} };
    return !1;
}

sub _isUIdeo { _is_in(unified => @_) || _is_in(extended => @_) }

sub _derived {
    my ($code, $version) = @_;
    my ($base, $offset) =
          _is_in(unified => @_)  ? 0xFB40
        : _is_in(extended => @_) ? 0xFB80
        : _is_in(tangut => @_)   ? (0xFB00, $code - 0x17000)
        : _is_in(nushu => @_)    ? (0xFB01, $code - 0x1B170)
        : _is_in(khitan => @_)   ? (0xFB02, $code - 0x18B00)
        :                          0xFBC0;
    ($base, $offset) = ($base + ($code >> 15), $code & 0x7FFF) unless defined $offset;
    return (pack('Cn4', 0, $base, 0x20, 2, $code), pack('Cn4', 0, $offset | 0x8000, 0, 0, $code));
}

for my $version (9, 14, 18, 20, 22, 24, 32, 34, 36, 38, 40, 43) {
    no strict 'refs';
    *{"_derivCE_$version"} = sub { _derived($_[0], $version) };
}

sub _derivCE_8 {
    (pack('Cn4', 0, 0xFF80 + ($_[0] >> 15), 2, 1, $_[0]), pack('Cn4', 0, $_[0] & 0x7FFF | 0x8000, 0, 0, $_[0]))
}
sub _uideoCE_8 { pack 'Cn4', 0, $_[0], 0x20, 2, $_[0] }

sub visualizeSortKey {
    my ($self, $key) = @_;
    my $separators = 0;
    my $text       = join ' ', map { $_ || $separators++ >= 4 ? sprintf '%04X', $_ : '|' } unpack 'n*', $key;
    $text =~ s/ ?\| ?/|/g if $self->{UCA_Version} < 9;
    return "[$text]";
}

1;
