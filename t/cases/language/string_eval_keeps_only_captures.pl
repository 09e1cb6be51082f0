use strict;

package Noisy { sub DESTROY { print "freed $_[0][0]\n" } }

sub make {
    my ($kept, $dropped) = map { bless [$_], 'Noisy' } qw(kept dropped);
    return sub { $kept; eval $_[0] };
}
my $closure = make();
print "made\n";
print $closure->('$kept->[0]'), "\n";
print $closure->('defined $dropped ? "still there" : "gone"'), "\n";
undef $closure;
print "end\n";
