use strict;
use warnings;
$SIG{__WARN__} = sub { print "warning: $_[0]" };

for my $pass (1 .. 4) {
    my $text = 'a';
    $text =~ s/a/next if $pass == 2; last if $pass == 4; $pass/e;
    print "$text\n";
}

my $text = 'a';
$text =~ s/a/goto DONE/e;
print "not reached\n";
DONE: print "done with $text\n";
