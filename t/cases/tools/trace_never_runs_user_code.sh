$PERL --trace --sub look -e '
package Loud { use overload q("") => sub { die "stringified" }; sub TIESCALAR { bless [] } sub FETCH { die "fetched" } }
tie my $tied, "Loud";
my $ring = bless { long => "x" x 50 }, "Loud";
$ring->{self} = $ring;
sub look { $ring; $tied; \@_ }
look(1 .. 9);
print "untouched\n"' 2>&1 | sed 's/  */ /g'
