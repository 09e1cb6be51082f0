package Set::Object;

# A set is a reference to a number, which is the key of its state: references by address, strings, and whether it is
# weak. In a weak set, an entry whose object has gone is undefined until it is next looked at.

use strict;
no overloading;
require Scalar::Util;

my (%sets, $count);

sub _state { $sets{ ${ $_[0] } } // die 'Not a Set::Object' }

sub _objects {
    my $state   = &_state;
    my $objects = $state->{objects};
    delete @$objects{ grep !defined $objects->{$_}, keys %$objects } if $state->{is_weak};
    return $objects;
}

sub _attach { $sets{ ${ $_[0] } = ++$count } = { objects => {}, strings => {} } }

sub new {
    my $class = shift;
    my $self  = bless \my $key, $class;
    _attach($self);
    insert($self, @_);
    return $self;
}

sub insert {
    my ($state, $added) = (_state(shift), 0);
    for my $item (grep defined, @_) {
        my $slot = ref $item ? \$state->{objects}{ builtin::refaddr($item) } : \$state->{strings}{$item};
        next if defined $$slot;
        $$slot = ref $item ? $item : 1;
        builtin::weaken($$slot) if $state->{is_weak} && ref $item;
        $added++;
    }
    return $added;
}

sub remove {
    my $state = _state(shift);
    return scalar grep {
        defined && defined(ref ? delete $state->{objects}{ builtin::refaddr($_) } : delete $state->{strings}{$_})
    } @_;
}

sub includes {
    my $state = _state(shift);
    return !grep { !defined || !defined(ref ? $state->{objects}{ builtin::refaddr($_) } : $state->{strings}{$_}) } @_;
}

sub members {
    my $objects = &_objects;
    my @members = (@$objects{ sort { $a <=> $b } keys %$objects }, keys %{ _state($_[0])->{strings} });
    return wantarray ? @members : $members[-1];
}

sub size     { keys(%{ _objects($_[0]) }) + keys %{ _state($_[0])->{strings} } }
sub is_null  { size($_[0])              ? undef : 1 }
sub is_weak  { _state($_[0])->{is_weak} ? 1     : 0 }
sub get_flat { my $strings = _state($_[0])->{strings}; %$strings ? $strings : undef }
sub clear    { %$_ = () for @{ _state($_[0]) }{qw(objects strings)}; return }
sub DESTROY  { delete $sets{ ${ $_[0] } // '' } }

sub _weaken {
    builtin::weaken($_) for _state($_[0])->{is_weak}++ ? () : values %{ _state($_[0])->{objects} };
    return;
}

sub _strengthen {
    Scalar::Util::unweaken($_) for values %{ _objects($_[0]) };
    _state($_[0])->{is_weak} = 0;
    return;
}

sub _STORABLE_thaw {
    my ($self, undef, undef, @members) = @_;
    _attach($self);
    insert($self, @members);
    return $self;
}

sub blessed ($)       { builtin::blessed($_[0]) }
sub reftype ($)       { builtin::reftype($_[0]) }
sub refaddr ($)       { builtin::refaddr($_[0]) // 0 }
sub is_object ($)     { defined builtin::blessed($_[0])          ? 1 : undef }
sub is_overloaded ($) { ref $_[0] && overload::Overloaded($_[0]) ? 1 : undef }
sub get_magic         { die 'perlite does not support get_magic in Set::Object' }

sub _ish_int ($) {
    my $value = shift;
    die 'Tied variables not supported'       if tied $value;
    die 'Overloaded variables not supported' if is_overloaded($value);
    return undef if ref $value || !Scalar::Util::looks_like_number($value) || is_string($value) && $value ne 0 + $value;
    return abs($value - int $value) < 1e-9 && abs $value < 2**63 ? int $value : undef;
}

1;
