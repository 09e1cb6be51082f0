use strict;
use warnings;
use Hash::Util qw(lock_keys legal_keys);
use Storable qw(dclone nfreeze);

my %record = (name => 'tea');
lock_keys(%record, qw(name price));
print join(' ', sort(legal_keys(%{ dclone \%record }))), "\n";

package Counter {
    sub TIEHASH { bless [ $_[1] ] }
    sub FETCH   { $_[0][0]++ }
}

package Hooked {
    sub STORABLE_freeze { 'note' }
    sub STORABLE_thaw   { print "thawed with $_[2]\n" }
}

tie my %counter, 'Counter', 7;
my $object = bless \%counter, 'Hooked';
print unpack('H*', nfreeze $object), "\n";
my $copy = dclone $object;
print ref $copy, " $copy->{a} $copy->{b}\n";
