use strict;
use warnings;

sub listed { @_ ? (3, 1, 2) : $b <=> $a }
print sort( listed(4, 5) ), ' ', sort(listed (4, 5)), ' ', sort listed(4, 5);
print "\n";

my $handle = \*STDOUT;
my $behind = \$handle;
print $$behind ("through a reference\n");
print $$behind "and with no parentheses\n";
print $handle("touching\n");
my $number = \5;
print $$number -1, "\n";
$| = 1;
system $^X ('perl', '-e', 'print "another process\n"');

sub tell_to { print {*{ $_[0] }} "a sub\n" }
sub IO::File::tell_to { shift->print("a method: @_\n") }
my @words = qw(with words);
require IO::File;
tell_to STDOUT @words;
