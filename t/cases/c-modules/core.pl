# needs: IO::Compress::Bzip2 Unicode::Collate Math::BigInt::FastCalc
use strict; use warnings; use utf8;
use IO::Compress::Bzip2 'bzip2'; use IO::Uncompress::Bunzip2 qw(bunzip2 $Bunzip2Error); use Unicode::Collate; use Math::BigInt only => 'FastCalc';
binmode STDOUT, ':encoding(UTF-8)';

my $text = join ',', 1 .. 20_000;
bzip2(\$text, \my $packed);
bunzip2(\$packed, \my $unpacked);
print length $packed, ' ', $unpacked eq $text ? 'restored' : 'changed', "\n";
substr $packed, 100, 4, 'oops';
bunzip2(\$packed, \$unpacked) or print "$Bunzip2Error\n";

my @words = (qw(côte Cote coté cote co-te Æon aeon 一 𠀀 각 ｶ か ß ss), "l\x{b7}a");
for my $options ([], [ backwards => 2, upper_before_lower => 1 ], [ variable => 'non-ignorable', katakana_before_hiragana => 1 ], [ UCA_Version => 20 ]) {
    my $collator = Unicode::Collate->new(@$options);
    print join(' ', $collator->sort(@words)), "\n", $collator->viewSortKey('A-é一'), "\n";
}

my $big = Math::BigInt->new(2)**200;
print $big, ' ', $big / ($big - 1), ' ', $big - $big, ' ', $big <=> $big + 1, "\n";
