# The edges of the quick paths for counters, remainders, slices, substitutions and computed names.
use strict;
use warnings;

for my $start (qw(az Zz a9 zz99 007 9)) {
    my ($counter, $copy) = ($start, $start);
    $counter++;
    $counter++;
    print "$copy:$counter ";
}
print "\n", join(' ', map { $_ % 7 } -15, -7, -1, -9223372036854775807 - 1, 4294967296), "\n";
print join(' ', map { hex } qw(ff FFFFFFFF 0x10 1_0), ''), "\n";

my (@array, %hash) = (10, 20, 30);
@hash{qw(a b)} = (1, 2);
my @picked = (@array[0, 5, -1, '1'], @hash{qw(b z a)});
print join(',', map { $_ // 'undef' } @picked), "\n";

my $line = 'alpha';
'kept' =~ /(\w+)/;
print '[', $line =~ s/beta/x/, "] $1\n";
for ('constant') { eval { s/beta/x/; 1 } or print $@ =~ s/ at .*//r }

my %table = map { $_ => 1 } 'a' .. 'z';
my @keys = sort keys %table;
for my $round (1, 2) {
    print scalar(grep { exists $table{$_} } @keys), ' ';
    delete @table{ @keys[0 .. 9] };
}
print "\n";

no strict 'refs';
for my $round (1, 2) {
    print ${'Some::Place::name'} // 'unset', ' ';
    ${'Some::Place::name'} = $round;
    print ${'Some::Place::name'}, ' ';
    delete $Some::{'Place::'};
}
print "\n";
