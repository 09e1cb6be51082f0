use strict;
use warnings;
use Storable qw(freeze nfreeze thaw dclone nstore_fd fd_retrieve);
use Scalar::Util qw(weaken isweak);
$Storable::canonical = 1;
package Hooked { sub STORABLE_freeze { "v$_[0]{v}", $_[0]{list} } sub STORABLE_thaw { @{ $_[0] }{qw(v list)} = @_[ 2, 3 ] } }
package Shown { use overload '""' => sub { 'shown' } }
package Kept { sub TIEHASH { bless [ $_[1] ] } sub FETCH { "$_[0][0]$_[1]" } }
my $list = [ 1, 300, 2**40, 1.5, undef, 'x' x 3, "\x{100}" ];
tie my %tied, 'Kept', 'k';
my $data = { list => $list, hook => bless({ v => 1, list => $list }, 'Hooked'), shown => [ map { bless [], 'Shown' } 1, 2 ],
    "\x{101}" => v1.2, tied => \%tied, pattern => qr/a.b/i, weak => $list };
weaken $data->{weak};
print unpack('H*', nfreeze $data), "\n";
for my $copy (thaw(freeze $data), dclone $data) {
    print join('|', $copy->{hook}{v}, $copy->{hook}{list} == $copy->{list}, "$copy->{shown}[1]", $copy->{tied}{ey},
        'A-B' =~ $copy->{pattern}, isweak $copy->{weak}, ref \$copy->{"\x{101}"}), "\n";
}
open my $file, '+>', undef or die;
nstore_fd [$_], $file for 'first', 'second';
seek $file, 0, 0;
print fd_retrieve($file)->[0], "\n" for 1, 2;
print 'cut short: ', defined thaw(substr freeze([ 1 .. 9 ]), 0, -3) ? 'read' : 'undef', "\n";
