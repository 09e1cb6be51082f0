use strict;
use warnings;
use Digest::SHA;

for my $algorithm (1, 224, 256, 384, 512, 512224, 512256) {
    my $digest = Digest::SHA->new($algorithm)->add_bits('10110')->add('x' x 200)->add_bits("\xFF\x80", 9);
    my $resumed = Digest::SHA->putstate($digest->getstate);
    print $resumed->add('tail')->hexdigest, "\n";
}
print Digest::SHA->new(1)->add('abc')->getstate;
