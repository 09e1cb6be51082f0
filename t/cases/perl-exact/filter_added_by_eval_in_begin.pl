BEGIN {
    package Shout;
    use Filter::Util::Call;
    sub import { filter_add(sub { my $status = filter_read; s/quiet/LOUD/; $status }); eval 'use strict' }
    $INC{'Shout.pm'} = 1;
}
BEGIN { eval 'use Shout; 1' or die }
print "quiet\n";
