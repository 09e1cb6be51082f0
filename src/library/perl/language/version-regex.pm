package version::regex;

my $alpha = qr/_[0-9]+/;
our $STRICT_DECIMAL_VERSION        = qr/(?:0|[1-9][0-9]*)(?:\.[0-9]+)?/;
our $STRICT_DOTTED_DECIMAL_VERSION = qr/v(?:0|[1-9][0-9]*)(?:\.[0-9]{1,3}){2,}/;
our $LAX_DECIMAL_VERSION           = qr/[0-9]+(?:\.[0-9]+|\.)?$alpha?|\.[0-9]+$alpha?/;
our $LAX_DOTTED_DECIMAL_VERSION    = qr/v[0-9]+(?:(?:\.[0-9]+)+$alpha?)?|[0-9]*(?:\.[0-9]+){2,}$alpha?/;
our $STRICT = qr/$STRICT_DECIMAL_VERSION|$STRICT_DOTTED_DECIMAL_VERSION/;
our $LAX    = qr/undef|$LAX_DOTTED_DECIMAL_VERSION|$LAX_DECIMAL_VERSION/;

sub is_strict { defined $_[0] && $_[0] =~ /\A$STRICT\z/ }
sub is_lax    { defined $_[0] && $_[0] =~ /\A$LAX\z/ }

1;
