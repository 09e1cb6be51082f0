# Hashes that take objects as keys, and lose an entry when its object goes.
package Hash::Util::FieldHash;

no warnings;
require Exporter;
our @ISA         = 'Exporter';
our @EXPORT_OK   = qw(fieldhash fieldhashes idhash idhashes id id_2obj register);
our %EXPORT_TAGS = (all => \@EXPORT_OK);

# For each id, a weak reference to its object and to each hash that has an entry for it.
my %registry;

sub id ($) { builtin::refaddr($_[0]) // $_[0] }

sub id_2obj ($) { $registry{ $_[0] } ? $registry{ $_[0] }{object} : undef }

sub register ($@) {
    my ($object, @hashes) = @_;
    ref $object or do { require Carp; Carp::croak('Attempt to register a non-ref') };
    my $entry = $registry{ id $object } ||= do {
        _keep_with($object, bless \(my $id = id $object), 'Hash::Util::FieldHash::Trigger');
        { object => $object };
    };
    builtin::weaken($entry->{object});
    builtin::weaken($entry->{hashes}{ id $_ } = $_) for @hashes;
    $object;
}

sub Hash::Util::FieldHash::Trigger::DESTROY {
    my $entry = delete $registry{ ${ $_[0] } } or return;
    $_ and delete $_->{ ${ $_[0] } } for values %{ $entry->{hashes} };
}

sub _on_store {
    my ($key, $entries) = @_;
    my $object = ref $key ? $key : id_2obj($key);
    register($object, $entries) if ref $object;
}

sub fieldhash (\%) { _convert($_[0], \&_on_store) }
sub idhash (\%)    { _convert($_[0], undef) }
sub fieldhashes    { map &fieldhash($_), @_ }
sub idhashes       { map &idhash($_), @_ }

1;
