# Modules load this for the rare case in which they meet a sub, so it loads, and fails only when it is used.
package B::Deparse;

sub new             { bless {}, shift }
sub ambient_pragmas { return }
sub coderef2text    { require Carp; Carp::croak('perlite does not support B::Deparse: it cannot turn ops back into source') }
sub compile         { &coderef2text }

1;
