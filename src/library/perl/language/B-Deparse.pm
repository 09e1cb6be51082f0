# Gives the source of a sub as it was written, where perl's module rebuilds it from the ops.
package B::Deparse;

require B;

sub new             { bless {}, shift }
sub ambient_pragmas { return }

sub coderef2text {
    my (undef, $code) = @_;
    (builtin::reftype($code) // '') eq 'CODE' or _croak('Usage: ->coderef2text(CODEREF)');
    my $source = B::_source($code) // return ';';
    my $package = B::svref_2object($code)->STASH->NAME;
    $source =~ s/\A((?:\(.*?\)\s*)?\{)/$1 package $package;/s if $package ne 'main';
    $source;
}

sub compile { _croak('perlite does not support -MO=Deparse: it cannot turn ops back into source') }
sub _croak  { require Carp; goto &Carp::croak }

1;
