# needs: YAML::XS
use strict; use warnings; use YAML::XS;
my $data = Load(<<'YAML');
base: &base {port: 80, zip: "007", debug: false, none: ~}
live: *base
object: !!perl/hash:Thing {a: 1}
YAML
print $data->{live} == $data->{base} ? 'shared' : 'copied', ' ', ref $data->{object}, "\n";
$data->{self} = $data;
print Dump($data, [ \'ref', qr/a+/i, bless([], 'List'), "two\nlines", 'true', '', "Zo\x{eb}" ]);
{ local $YAML::XS::LoadBlessed = 1; print ref Load('!!perl/array:List []'), "\n" }
eval { Load($_) } or print $@ =~ s/ at \S+ line \d+.*//sr, "\n" for "a: [1, 2\nb: 3\n", '*missing';
