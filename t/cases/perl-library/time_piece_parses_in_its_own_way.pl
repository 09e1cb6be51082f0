use strict;
use warnings;
use Time::Piece;

Time::Piece::mon_list(qw(jan fev mar avr mai jun jul aou sep oct nov dec));
for ([ '3 AVR 69', '%e %b %y' ], [ '2020 60', '%Y %j' ], [ '2020-01-02 10:00 +0130', '%F %R %z' ], [ '2020-05', '%F %T' ],
    [ '24:00', '%R' ])
{
    print eval { Time::Piece->strptime(@$_)->datetime } // 'refused', "\n";
}
