package Class::XSAccessor;

use strict;
no strict 'refs';
no warnings 'redefine';
require Sub::Util;

sub __entersub_optimized__ () { 0 }

sub _define { *{ $_[0] } = Sub::Util::set_subname($_[0], $_[1]); return }
sub _usage  { die 'Usage: ' . (caller 1)[3] . "($_[0])" }

sub _not_a {
    die 'Class::XSAccessor: invalid instance method invocant: no invocant supplied' if @_ < 2;
    die "Class::XSAccessor: invalid instance method invocant: no $_[0] ref supplied";
}

# The body of each kind, where SLOT is the element and SET stores the argument in it.
my %bodies = (
    getter            => '@_ == 1 or _usage("self"); CHECK; SLOT',
    lvalue_accessor   => '@_ == 1 or _usage("self"); CHECK; SLOT',
    defined_predicate => '@_ == 1 or _usage("self"); CHECK; defined SLOT',
    exists_predicate  => '@_ == 1 or _usage("self"); CHECK; exists SLOT',
    setter            => '@_ == 2 or _usage("self, newvalue"); CHECK; SLOT = $_[1]',
    chained_setter    => '@_ == 2 or _usage("self, newvalue"); CHECK; SLOT = $_[1]; $_[0]',
    accessor          => '@_ or _usage("self, ..."); CHECK; @_ > 1 ? SLOT = $_[1] : SLOT',
    chained_accessor  => '@_ or _usage("self, ..."); CHECK; return SLOT if @_ == 1; SLOT = $_[1]; $_[0]',
    list_setter       => '@_ > 1 or _usage("self, newvalue(s)"); CHECK; SLOT = @_ > 2 ? [ @_[ 1 .. $#_ ] ] : $_[1]',
    list_accessor => '@_ or _usage("self, ..."); CHECK; @_ == 1 ? SLOT : (SLOT = @_ > 2 ? [ @_[ 1 .. $#_ ] ] : $_[1])',
);
my %makers;

sub _make {
    my ($container, $kind, $name, $key) = @_;
    my $maker = $makers{$container}{$kind} //= do {
        my $body = $bodies{$kind} =~ s/SLOT/$container eq 'hash' ? '$_[0]{$key}' : '$_[0][$key]'/ger;
        $body =~ s/CHECK/(builtin::reftype(\$_[0]) \/\/ '') eq '\U$container\E' or _not_a('$container', \@_)/;
        my $attribute = $kind =~ /lvalue/ ? ':lvalue' : '';
        local $@;
        eval sprintf qq{#line 1 "%s"\nno overloading; sub { my \$key = shift; sub $attribute { %s } }}, __FILE__, $body
            or die;
    };
    _define($name, $maker->($key));
}

sub newxs_getter            { _make(hash => getter            => @_) }
sub newxs_lvalue_accessor   { _make(hash => lvalue_accessor   => @_) }
sub newxs_predicate         { _make(hash => defined_predicate => @_) }
sub newxs_defined_predicate { _make(hash => defined_predicate => @_) }
sub newxs_exists_predicate  { _make(hash => exists_predicate  => @_) }
sub newxs_setter            { _make(hash => $_[2] ? 'chained_setter'   : 'setter',   @_) }
sub newxs_accessor          { _make(hash => $_[2] ? 'chained_accessor' : 'accessor', @_) }
sub _newxs_compat_setter    { _make(hash => list_setter   => @_) }
sub _newxs_compat_accessor  { _make(hash => list_accessor => @_) }
sub newxs_test              { die 'perlite does not support newxs_test in Class::XSAccessor' }

sub newxs_boolean {
    my ($name, $truth) = @_;
    _define($name, sub { @_ == 1 or _usage('self'); !!$truth });
}

sub newxs_constructor {
    my $name = shift;
    _define(
        $name,
        sub {
            my $class = shift // die "Usage: $name(class, ...)";
            die 'Uneven number of arguments to constructor.' if @_ % 2;
            return bless {@_}, ref $class || $class;
        }
    );
}

package Class::XSAccessor::Array;

sub newxs_getter          { Class::XSAccessor::_make(array => getter            => @_) }
sub newxs_lvalue_accessor { Class::XSAccessor::_make(array => lvalue_accessor   => @_) }
sub newxs_predicate       { Class::XSAccessor::_make(array => defined_predicate => @_) }
sub newxs_setter          { Class::XSAccessor::_make(array => $_[2] ? 'chained_setter'   : 'setter',   @_) }
sub newxs_accessor        { Class::XSAccessor::_make(array => $_[2] ? 'chained_accessor' : 'accessor', @_) }

sub newxs_constructor {
    my $name = shift;
    Class::XSAccessor::_define($name, sub { bless [], ref $_[0] || $_[0] // die "Usage: $name(class, ...)" });
}

1;
