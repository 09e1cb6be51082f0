# needs: Moose Class::XSAccessor Set::Object
use strict; use warnings;
package Loud { use Moose::Role; requires 'name'; around name => sub { uc $_[0]->($_[1]) } }
package Pet {
    use Moose;
    has name    => (is => 'ro', isa => 'Str', required => 1);
    has pattern => (is => 'ro', isa => 'RegexpRef');
    with 'Loud';
    no Moose;
}
package Plain { use Class::XSAccessor constructor => 'new', accessors => ['size'], predicates => { has_size => 'size' } }
use Set::Object 'set';

print Pet->new(name => 'rex', pattern => qr/x/)->name, ' ', Pet->can('has') ? 'dirty' : 'clean', "\n";
eval { Pet->new(@$_) } or print ref $@, "\n" for [], [ name => 'a', pattern => 'x' ];
{ no warnings 'once'; *Pet::late = sub { } }
Pet->meta->add_method(added => sub { });
delete $Pet::{added};
print join(' ', sort Pet->meta->get_method_list), "\n";

my $plain = Plain->new;
print $plain->has_size ? 'set' : 'unset', ' ', $plain->size(3), ' ', eval { Plain->size } // $@ =~ s/ at .*//sr, "\n";

my $set = set($plain, 'a', 'b', 'a');
print $set->size, ' ', join(',', sort +($set * set('b', 'c'))->members), "\n";
$set->weaken;
undef $plain;
print $set->size, "\n";
