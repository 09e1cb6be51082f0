use strict;
use warnings;
use feature 'say';
open my $saved, '>&', STDOUT or die $!;
close STDOUT;
open STDOUT, '>&', $saved or die $!;
say 'reopened on descriptor ', fileno STDOUT;
open STDERR, '>', 'errors' or die $!;
print STDERR 'at once';
say 'standard error is still unbuffered: ', -s 'errors';

open my $first,  '<', \"a\nb\nc\n";
open my $second, '<', \"x\ny\n";
<$first> for 1 .. 3;
{ local $.; <$second>; say "inside: $." }
say "outside: $.";
<$second>;
say "the second has counted on: $.";
say crypt('password', 'ab');
