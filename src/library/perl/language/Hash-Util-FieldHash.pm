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

sub _convert {
    my ($hash, $registers) = @_;
    tied %$hash or tie %$hash, 'Hash::Util::FieldHash::Storage', {%$hash}, $registers;
    $hash;
}

sub fieldhash (\%) { _convert($_[0], 1) }
sub idhash (\%)    { _convert($_[0], 0) }
sub fieldhashes    { map _convert($_, 1), @_ }
sub idhashes       { map _convert($_, 0), @_ }

package Hash::Util::FieldHash::Storage {
    BEGIN { *id = \&Hash::Util::FieldHash::id }

    sub TIEHASH  { bless { entries => $_[1], registers => $_[2] } }
    sub FETCH    { $_[0]{entries}{ id $_[1] } }
    sub EXISTS   { exists $_[0]{entries}{ id $_[1] } }
    sub DELETE   { delete $_[0]{entries}{ id $_[1] } }
    sub CLEAR    { %{ $_[0]{entries} } = () }
    sub SCALAR   { scalar %{ $_[0]{entries} } }
    sub FIRSTKEY { keys %{ $_[0]{entries} }; &NEXTKEY }
    sub NEXTKEY  { each %{ $_[0]{entries} } }

    sub STORE {
        my ($self, $key, $value) = @_;
        my $object = ref $key ? $key : Hash::Util::FieldHash::id_2obj($key);
        Hash::Util::FieldHash::register($object, $self->{entries}) if ref $object && $self->{registers};
        $self->{entries}{ id $key } = $value;
    }
}

1;
