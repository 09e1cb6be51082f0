# Makes tables.bin by asking perl 5.44's Unicode::UCD which characters have each property:
#
#     perl make_tables.pl > tables.bin
#
# mod.rs describes the format. The data is the Unicode Character Database's.

use v5.44;
use Unicode::UCD qw(prop_invlist);

require 'unicore/UCD.pl';

my (%index, %offset_of, $lists);

# A list that is the complement of another is stored as that one, after a "!".
sub store (@edges) {
    my $negation = @edges && $edges[0] == 0 ? '!' : '';
    shift @edges if $negation;
    my $list = pack 'w*', scalar @edges, map { $edges[$_] - ($_ ? $edges[ $_ - 1 ] : 0) } keys @edges;
    $offset_of{$list} //= do { $lists .= $list; length($lists) - length $list };
    return $negation . $offset_of{$list};
}

# A number is written in one way, so that 1/2, 0.5 and 05e-1 are all found.
sub key ($name) {
    my ($property, $above, $below) = $name =~ m{\A (age|in|ccc|nv) = (-?[\d.]+) (?:/(\d+))? \z}x or return $name;
    my $number = $above / ($below // 1);
    return "$property=" . ($number == int $number ? sprintf '%.0f', $number : sprintf('%.3e', $number) =~ s/e\+?(-?)0?/e$1/r);
}

no warnings qw(once deprecated);
my @names = map keys %$_, \%Unicode::UCD::loose_to_file_of, \%Unicode::UCD::stricter_to_file_of;

# perl's own library uses the names that start with _perl.
$index{ key /\A_/ ? tr/_//dr : $_ } = store prop_invlist s/l_\z/lc/r, '_perl_core_internal_ok' for sort @names;
delete @index{ grep { /\Ais(.+)/ && ($index{$1} // '') eq $index{$_} } keys %index };

my %short = %Unicode::UCD::loose_property_name_of;
$index{"$_="} = $short{$_} for grep { $short{$_} ne $_ } keys %short;

binmode STDOUT;
print map("\n$_ $index{$_}", sort keys %index), "\n\n", $lists;
