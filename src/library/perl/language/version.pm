# The class itself is always there. Loading it adds `qv` and the patterns that recognise versions.
package version;

our $CLASS = 'version';

my $alpha = qr/_[0-9]+/;
our $STRICT_DECIMAL_VERSION        = qr/(?:0|[1-9][0-9]*)(?:\.[0-9]+)?/;
our $STRICT_DOTTED_DECIMAL_VERSION = qr/v(?:0|[1-9][0-9]*)(?:\.[0-9]{1,3}){2,}/;
our $LAX_DECIMAL_VERSION           = qr/[0-9]+(?:\.[0-9]+|\.)?$alpha?|\.[0-9]+$alpha?/;
our $LAX_DOTTED_DECIMAL_VERSION    = qr/v[0-9]+(?:(?:\.[0-9]+)+$alpha?)?|[0-9]*(?:\.[0-9]+){2,}$alpha?/;
our $STRICT = qr/$STRICT_DECIMAL_VERSION|$STRICT_DOTTED_DECIMAL_VERSION/;
our $LAX    = qr/undef|$LAX_DOTTED_DECIMAL_VERSION|$LAX_DECIMAL_VERSION/;

sub is_strict { defined $_[0] && $_[0] =~ /\A$STRICT\z/ }
sub is_lax    { defined $_[0] && $_[0] =~ /\A$LAX\z/ }

sub import {
    my ($class, @names) = @_;
    my $package = caller;
    my %subs = (
        qv        => sub { $class->declare(shift) },
        declare   => sub { $class->declare(shift) },
        is_strict => \&is_strict,
        is_lax    => \&is_lax,
    );
    defined &{"${package}::$_"} or *{"${package}::$_"} = $subs{$_} for grep $subs{$_}, @names ? @names : 'qv';
}

1;
