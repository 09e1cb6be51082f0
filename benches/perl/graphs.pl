# Shortest paths with a binary heap, a flood fill with a queue, and edit distances in a table.
use strict;
use warnings;
use List::Util qw(min sum);

my $seed = 42;
sub random { $seed = ($seed * 1103515245 + 12345) % 2147483648; return ($seed >> 8) % $_[0] }

sub heap_push {
    my ($heap, $entry) = @_;
    my $at = push(@$heap, $entry) - 1;
    while ($at && $heap->[my $parent = ($at - 1) >> 1][0] > $entry->[0]) {
        @$heap[$at, ($at - 1) >> 1] = @$heap[($at - 1) >> 1, $at];
        $at = ($at - 1) >> 1;
    }
}

sub heap_pop {
    my $heap = shift;
    my ($least, $last, $at) = ($heap->[0], pop @$heap, 0);
    return $least unless @$heap;
    while ((my $child = 2 * $at + 1) < @$heap) {
        $child++ if $child < $#$heap && $heap->[$child + 1][0] < $heap->[$child][0];
        last if $last->[0] <= $heap->[$child][0];
        ($heap->[$at], $at) = ($heap->[$child], $child);
    }
    $heap->[$at] = $last;
    return $least;
}

my %roads;
$roads{ 'town' . random(3_000) }{ 'town' . random(3_000) } = 1 + random(99) for 1 .. 15_000;

sub distances {
    my ($start, %distance) = @_;
    my @heap = ([0, $start]);
    while (@heap) {
        my ($length, $town) = @{ heap_pop(\@heap) };
        next if exists $distance{$town};
        $distance{$town} = $length;
        heap_push(\@heap, [$length + $roads{$town}{$_}, $_]) for grep { !exists $distance{$_} } keys %{ $roads{$town} || {} };
    }
    return values %distance;
}

sub flood {
    my ($size) = @_;
    my %is_wall = map { join(',', random($size), random($size)) => 1 } 1 .. $size * $size / 5;
    my @queue = ([0, 0]);
    my %seen;
    while (my $cell = shift @queue) {
        for my $step ([0, 1], [1, 0], [0, -1], [-1, 0]) {
            my ($x, $y) = ($cell->[0] + $step->[0], $cell->[1] + $step->[1]);
            next if $x < 0 || $y < 0 || $x >= $size || $y >= $size || $is_wall{"$x,$y"} || $seen{"$x,$y"}++;
            push @queue, [$x, $y];
        }
    }
    return scalar keys %seen;
}

sub edit_distance {
    my @from  = split //, shift;
    my @to    = split //, shift;
    my @table = ([0 .. @to]);
    for my $i (1 .. @from) {
        $table[$i][0] = $i;
        for my $j (1 .. @to) {
            my $cost = $from[$i - 1] eq $to[$j - 1] ? 0 : 1;
            $table[$i][$j] = min($table[$i - 1][$j] + 1, $table[$i][$j - 1] + 1, $table[$i - 1][$j - 1] + $cost);
        }
    }
    return $table[-1][-1];
}

my @words = map { join '', map { chr 97 + random(6) } 1 .. 40 } 0 .. 250;
print join(' ', sum(map { distances("town$_") } 1 .. 6), flood(250), sum(map { edit_distance(@words[$_ - 1, $_]) } 1 .. $#words)), "\n";
