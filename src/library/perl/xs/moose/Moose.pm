package Moose::_Half;

use strict;
no strict 'refs';
require mro;
require Sub::Util;

my %readers = (
    'Attribute'         => [qw(associated_class associated_methods)],
    'Class'             => [qw(instance_metaclass immutable_trait constructor_class constructor_name destructor_class)],
    'Instance'          => ['associated_metaclass'],
    'Method'            => [qw(name package_name body)],
    'Method::Generated' => [qw(is_inline definition_context)],
    'Method::Inlined'   => ['_expected_method_class'],
    'Mixin::HasAttributes' => [qw(attribute_metaclass _attribute_map=attributes)],
    'Mixin::HasMethods'    => [qw(method_metaclass wrapped_method_metaclass)],
    'Package'              => ['name=package'],
    'Mixin::AttributeCore' => [
        qw(name accessor reader writer predicate clearer builder init_arg initializer definition_context
            insertion_order)
    ],
);
for my $class (keys %readers) {
    for (@{ $readers{$class} }) {
        my ($name, $key) = (split(/=/), $_);
        my $full_name = "Class::MOP::${class}::$name";
        *$full_name = Sub::Util::set_subname($full_name, sub { ref $_[0] ? $_[0]{$key} : not_an_instance($name) });
    }
}

sub not_an_instance { die "can't call $_[0] as a class method" }

sub Class::MOP::get_code_info ($) { Moose::_code_info($_[0]) }

sub Class::MOP::Method::is_stub { !defined &{ $_[0]{body} } }

# Drops the methods that are no longer the subs in the package, if that has changed.
sub Class::MOP::Mixin::HasMethods::_method_map {
    my $self    = shift;
    my $package = $self->{package};
    my $version = mro::get_pkg_gen($package) or return {};
    my $methods = $self->{methods} //= {};
    return $methods if ($self->{_package_cache_flag} // -1) == $version;
    for my $name (grep ref $methods->{$_}, keys %$methods) {
        my ($method, $full_name) = ($methods->{$name}, "${package}::$name");
        my $body = UNIVERSAL::isa($method, 'Class::MOP::Method') ? $method->body : $method;
        delete $methods->{$name} unless exists &$full_name && builtin::refaddr(\&$full_name) == builtin::refaddr($body);
    }
    $self->{_package_cache_flag} = mro::get_pkg_gen($package);
    return $methods;
}

sub Moose::Exporter::_flag_as_reexport  { Moose::_mark(@_) }
sub Moose::Exporter::_export_is_flagged { Moose::_is_marked(@_) }

sub Moose::Util::TypeConstraints::Builtins::_RegexpRef (;$) { Moose::_is_pattern(@_ ? $_[0] : $_) }

# Overloading belongs to the class here, so a reblessed object has nothing to update.
sub Moose::Meta::Role::Application::ToInstance::_reset_amagic { }

1;
