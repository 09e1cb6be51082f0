package locale;

# The first is set where the locale classifies characters, and the second where only some categories apply.
our $hint_bits         = 0x4;
our $partial_hint_bits = 0x10;

sub _refuse { require Carp; Carp::croak(@_) }

sub _categories {
    my $request = shift;
    my ($is_negated, $name) = $request =~ /\A:(!|not_)?(characters|ctype|collate|messages|numeric|monetary|time)\z/
        or _refuse("Unknown parameter '$request' to 'use locale'");
    my %is_named = map { $_ => 1 } $name eq 'characters' ? qw(ctype collate) : $name;
    return grep { $is_negated xor $is_named{$_} } qw(ctype collate messages numeric monetary time);
}

sub import {
    my (undef, @requests) = @_;
    if (!@requests) {
        $^H |= $hint_bits;
        $^H{locale} = 0;
        return;
    }
    _refuse("Only one argument to 'use locale' allowed if one is negated") if @requests > 1 && grep /!|not_/, @requests;
    require POSIX;
    $^H{locale} |= 2 << &{"POSIX::LC_\U$_"} for map _categories($_), @requests;
    $^H = $^H & ~$hint_bits | $partial_hint_bits | ($^H{locale} & 2 << POSIX::LC_CTYPE() ? $hint_bits : 0);
    require feature and feature->import('unicode_strings') if $requests[0] =~ /(?:!|not_)characters/;
    return;
}

sub unimport {
    $^H &= ~($hint_bits | $partial_hint_bits);
    $^H{locale} = 0;
}

1;
