package locale;

our $hint_bits = 0x4;

sub import {
    my (undef, @categories) = @_;
    for (grep { !/\A:(?:!|not_)?(?:characters|ctype|collate|messages|numeric|monetary|time)\z/ } @categories) {
        require Carp;
        Carp::croak("Unknown parameter '$_' to 'use locale'");
    }
    my $has_characters = !@categories || grep { /!|not_/ xor /characters|ctype/ } @categories;
    $^H = $has_characters ? $^H | $hint_bits : $^H & ~$hint_bits;
    require feature and feature->import('unicode_strings') if grep {/(?:!|not_)characters/} @categories;
}

sub unimport { $^H &= ~$hint_bits }

1;
