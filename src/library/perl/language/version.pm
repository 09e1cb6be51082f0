# The class itself is always there. Loading it adds `qv` and the patterns that recognise versions.
package version;

our $CLASS = 'version';

require version::regex;
*$_ = \${"version::regex::$_"} for map { ($_, "${_}_DECIMAL_VERSION", "${_}_DOTTED_DECIMAL_VERSION") } qw(LAX STRICT);
*is_strict = \&version::regex::is_strict;
*is_lax    = \&version::regex::is_lax;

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
