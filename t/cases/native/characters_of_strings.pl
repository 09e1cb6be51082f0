# Strings that change their form in mid-loop, under the functions that native code has its own paths for.
use strict;
use warnings;
my @warned;
local $SIG{__WARN__} = sub { push @warned, $_[0] };

sub scan {
    my ($text, $beyond) = @_;
    my ($sum, $kinds) = (0, '');
    for (my $at = 0; $at < length($text) + $beyond; $at++) {
        my $character = substr $text, $at, 1;
        next unless defined $character;
        $sum = ($sum * 31 + ord $character) % 1_000_003;
        $kinds .= $character eq '(' ? 'o' : $character ne '' ? '' : 'e';
        $character .= '!';
        $kinds .= 'w' if $character eq 'b!';
        $sum += length chr $at * 40;
    }
    return "$sum$kinds";
}

my $cut = 'xyz(ab)';
substr $cut, 0, 3, '';
my $number = '1234';
my $unused = $number + 1;
utf8::upgrade(my $upgraded = "(\xe9b");
for my $text ('a(b)c', $cut, $number, '', "\xe9(\0", $upgraded, "\x{263a}(b", 987, 'a(b)cdefghij') {
    for my $beyond (0, 2) {
        my %results;
        $results{ scan($text, $beyond) }++ for 1 .. 40;
        print join(' ', %results), "\n";
    }
}
print scalar(@warned), " $warned[0]";
