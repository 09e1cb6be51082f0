use strict;
use warnings;
no warnings 'once';
use Data::Dumper;
use Storable qw(freeze thaw);

my $double = sub { $_[0] * 2 };
{
    local $Data::Dumper::Deparse = 1;
    my $VAR1;
    eval Dumper({ code => $double }) or die $@;
    print $VAR1->{code}->(4), "\n";
}

local $Storable::Deparse = 1;
my $shared = [];
my $image  = freeze([$double, $double, $shared, $shared]);
local $Storable::Eval = 1;
my $copy = thaw($image);
print join(' ', $copy->[0]->(21), $copy->[0] == $copy->[1], $copy->[2] == $copy->[3], ref $copy->[3]), "\n";
$Storable::Eval = 0;
eval { thaw($image) } or print $@ =~ s/ at .*//sr, "\n";
