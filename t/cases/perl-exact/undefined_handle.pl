use warnings;
$SIG{__WARN__} = sub { print "warning: $_[0]" };
my $handle;
my $number = fileno $handle;
use strict;
eval { close $handle };
print $@;
my $line = <$handle>;
