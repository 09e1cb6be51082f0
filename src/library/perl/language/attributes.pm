package attributes;

require Carp;
require Exporter;
our @EXPORT_OK   = qw(get reftype);
our %EXPORT_TAGS = (ALL => \@EXPORT_OK);

use warnings 'misc', 'prototype';

sub import {
    goto &Exporter::import unless @_ > 2 && ref $_[2];
    my (undef, $package, $target, @attributes) = @_;
    my $type    = reftype($target) =~ s/\A(?:REF|LVALUE|GLOB)\z/SCALAR/r;
    my @foreign = _modify_attrs($target, @attributes) or return;
    my $handler = $package->can("MODIFY_${type}_ATTRIBUTES");
    my @invalid = $handler ? $handler->($package, $target, @foreign) : @foreign;
    Carp::croak("Invalid $type attribute" . (@invalid > 1 ? 's' : '') . ': ' . join ' : ', @invalid) if @invalid;

    my @reserved = map s/\(.*//sr, grep /\A[[:lower:]]+(?:\z|\()/, @foreign or return;
    require warnings;
    warnings::warnif(reserved => "$type package attribute" . (@reserved > 1 ? 's' : '')
        . ' may clash with future reserved word' . (@reserved > 1 ? 's' : '') . ': ' . join ' : ', @reserved);
}

# What the compiler calls each time a `my` variable or an anonymous sub with attributes is made.
sub _apply {
    &import;
    $_[2];
}

sub get ($) {
    my ($target) = @_;
    @_ == 1 && ref $target or Carp::croak('Usage: attributes::get $ref');
    my $package = _guess_stash($target) // caller;
    my $handler = $package->can('FETCH_' . reftype($target) . '_ATTRIBUTES');
    return _fetch_attrs($target), $handler ? $handler->($package, $target) : ();
}

1;
