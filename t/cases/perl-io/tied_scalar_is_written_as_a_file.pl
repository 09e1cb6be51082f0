use strict;
use warnings;

package Logged {
    sub TIESCALAR { bless \(my $text = ''), shift }
    sub FETCH     { ${ $_[0] } }
    sub STORE     { print "stored '$_[1]'\n"; ${ $_[0] } = $_[1] }
}

tie my $text, 'Logged';
open my $file, '+>', \$text or die $!;
print $file 'abc';
seek $file, 1, 0;
print $file 'X';
seek $file, 0, 0;
print scalar <$file>, ' ', tell $file, "\n";
