# Deep copies. Subs, globs and patterns are shared with the original.
package Clone;
require Exporter;
our @ISA       = 'Exporter';
our @EXPORT_OK = 'clone';

sub clone ($;$) {
    my ($original, $depth) = @_;
    my @weak;
    my $copies = {};
    my $clone  = _copy($original, $depth // -1, $copies, \@weak);
    builtin::weaken($$_) for @weak;
    $clone;
}

# $copies maps each address to its copy. @$weak gathers the places to weaken, once all the copies have their owners.
sub _copy {
    my ($original, $depth, $copies, $weak) = @_;
    my $type = builtin::reftype($original) // return $original;
    return $original if $depth == 0 || $type !~ /\A(?:ARRAY|HASH|SCALAR|REF|VSTRING)\z/;
    no overloading;
    my $address = 0 + $original;
    return $copies->{$address} if $copies->{$address};

    my $copy = $copies->{$address} = $type eq 'ARRAY' ? [] : $type eq 'HASH' ? {} : \my $scalar;
    my @places = $type eq 'ARRAY' ? map [\$copy->[$_], \$original->[$_]], 0 .. $#$original
               : $type eq 'HASH'  ? map [\$copy->{$_}, \$original->{$_}], keys %$original
               :                    [$copy, $original];
    for (@places) {
        my ($to, $from) = @$_;
        $$to = _copy($$from, $depth - 1, $copies, $weak);
        push @$weak, $to if builtin::is_weak($$from);
    }
    my $class = builtin::blessed($original);
    defined $class ? bless $copy, $class : $copy;
}

1;
