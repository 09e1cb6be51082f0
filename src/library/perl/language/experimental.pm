package experimental;

require feature;
require warnings;

# The features that a name stands for, where they are not just the name.
my %features = (smartmatch => [], postderef => ['postderef_qq'], declared_refs => [qw(declared_refs refaliasing)]);

sub _switch {
    my ($on, @names) = @_;
    for my $name (@names) {
        my @categories = grep exists $warnings::Offsets{$_}, map "experimental::$_", $name eq 'switch' ? 'smartmatch' : $name, @{ $features{$name} || [] };
        my @features   = grep $feature::feature{$_}, @{ $features{$name} || [$name] };
        unless (@categories || @features) {
            require Carp;
            Carp::croak('Can not ' . ($on ? 'enable' : 'disable') . " unknown feature $name");
        }
        $on ? warnings->unimport(@categories) : warnings->import(@categories) if @categories;
        $on ? feature->import(@features)      : feature->unimport(@features)  if @features;
    }
}

sub import   { shift; _switch(1, @_) }
sub unimport { shift; _switch(0, @_) }

1;
