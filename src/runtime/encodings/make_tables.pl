# Makes tables.bin by asking perl 5.36's Encode what each byte sequence and each character maps to:
#
#     perl make_tables.pl > tables.bin
#
# tables.rs describes the format.

use v5.36;
use Compress::Zlib qw(compress);
use Encode         qw(find_encoding FB_CROAK FB_QUIET);

use constant { DECODES => 1, ENCODES => 2 };

# The text for each sequence that starts with $prefix. Encode refuses a wrong start, and waits for more of a right one.
sub decodings ($encoding, $prefix = '') {
    return map {
        my $sequence = $prefix . chr;
        my $text     = eval { $encoding->decode(my $copy = $sequence, FB_CROAK) };
        !defined $text ? () : length $text ? ($sequence => $text) : decodings($encoding, $sequence);
    } 0 .. 255;
}

# The sequence for each character that has one.
sub encodings ($encoding, @candidates) {
    return map {
        my $sequence = $encoding->encode(my $copy = $_, FB_QUIET);
        length $sequence ? ($_ => $sequence) : ();
    } @candidates;
}

sub zigzag ($step) { $step < 0 ? -2 * $step - 1 : 2 * $step }

sub table ($encoding) {
    my %text_of     = decodings($encoding);
    my @candidates  = map chr, 0 .. 0xD7FF, 0xE000 .. 0x2FFFF;
    my %sequence_of = encodings($encoding, @candidates);
    my %directions;
    $directions{$_}{ $text_of{$_} }     |= DECODES for keys %text_of;
    $directions{ $sequence_of{$_} }{$_} |= ENCODES for keys %sequence_of;

    my $substitute = $encoding->encode("\x{10FFFD}");
    my @numbers    = (length $substitute, unpack 'C*', $substitute);
    my ($last_sequence, $last_character) = (0, 0);
    for my $sequence (sort { length $a <=> length $b or $a cmp $b } keys %directions) {
        my $number = hex unpack 'H*', $sequence;
        for my $text (sort keys $directions{$sequence}->%*) {
            push @numbers, $directions{$sequence}{$text} | length($sequence) << 2 | length($text) << 4;
            push @numbers, zigzag($number - $last_sequence);
            $last_sequence = $number;
            for my $character (unpack 'W*', $text) {
                push @numbers, zigzag($character - $last_character);
                $last_character = $character;
            }
        }
    }
    return compress(pack('w*', @numbers), 9);
}

my @names  = grep { ref find_encoding($_) eq 'Encode::XS' } Encode->encodings(':all');
my @tables = map  { table(find_encoding($_)) } @names;
binmode STDOUT;
print map("$names[$_] " . length($tables[$_]) . "\n", keys @names), "\n", @tables;
