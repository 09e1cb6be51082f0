use Scalar::Util 'weaken';
sub literal { \'text' }
sub other   { 1 }
my $reference = literal();
weaken $reference;
print $$reference, "\n";
*literal = sub { };
print defined $reference ? "kept\n" : "freed\n";

sub maker { sub { \'inner' } }
my $closure = maker();
*maker = sub { };
print ${ $closure->() }, "\n";

sub Noisy::DESTROY { print "destroyed\n" }
eval q{ use constant OBJECT => bless [], 'Noisy'; sub user { ref OBJECT } sub bystander { 1 } 1 } or die;
print user(), "\n";
delete $::{OBJECT};
undef &user;
print "after\n";
