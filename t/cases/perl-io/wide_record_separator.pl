# A separator above 0xFF can end a record only where the handle gives characters.
use strict;
use warnings;

my $bytes = "one\xC4\x80two\xE9three";
for my $case (['<', "\x{100}"], ['<', substr("\x{100}\xE9", 1)], ['<:utf8', "\x{100}"]) {
    (my $mode, local $/) = @$case;
    open my $in, $mode, \$bytes or die $!;
    my $record = eval { <$in> };
    print defined $record ? length($record) . "\n" : $@;
}
