package Encode::Alias;

use Exporter 'import';
our @EXPORT = qw(define_alias find_alias);

use constant DEBUG => !!0;

# Pairs of a name, a pattern or a sub, and what that stands for. The newest comes first.
our @Alias;

# The encoding for each name that has been looked for, if it has one.
our %Alias;

# The part of ISO 8859 for each Latin alphabet, and the Windows code page for each script.
our @Latin2iso = (0 .. 4, 9, 10, 13 .. 16);
our %Winlatin2cp;
@Winlatin2cp{qw(latin2 cyrillic latin1 greek turkish hebrew arabic baltic vietnamese)} = 1250 .. 1258;

# What one pair makes of a name. With a pattern, the target is an expression that may use its captures.
sub _meaning {
    my ($alias, $target, $name) = @_;
    return $alias->($name)                        if ref $alias eq 'CODE';
    return lc $alias eq lc $name ? $target : undef if ref $alias ne 'Regexp';
    local $@;
    return $name !~ $alias ? undef : ref $target ? $target : eval $target;
}

sub find_alias {
    my (undef, $name) = @_;
    return $Alias{$name} if exists $Alias{$name};

    # An alias that leads back to this name then finds nothing, and does not loop.
    $Alias{$name} = undef;
    for (my $index = 0; $index < @Alias; $index += 2) {
        my $meaning = _meaning(@Alias[ $index, $index + 1 ], $name) // next;
        next if $meaning eq $name;
        return $Alias{$name} = (ref $meaning ? $meaning : Encode::find_encoding($meaning)) || next;
    }
    my ($same) = grep lc eq lc $name, keys %Encode::Encoding, keys %Encode::ExtModule;
    return $Alias{$name} = $same && Encode::find_encoding($same);
}

sub define_alias {
    while (my ($alias, $target) = splice @_, 0, 2) {
        next unless defined $alias;
        unshift @Alias, $alias, $target;
        delete @Alias{ grep defined _meaning($alias, 1, $_), keys %Alias };
    }
    return;
}

# The long list of spellings is compiled only for a name that needs it.
sub _standard {
    my $name = shift;
    return 'utf-8-strict' if lc $name eq 'utf-8';
    require Encode::Alias::Standard;
    return Encode::Alias::Standard::find($name);
}

sub undef_aliases { @Alias = %Alias = () }

sub init_aliases {
    undef_aliases();
    define_alias(\&_standard);
}

init_aliases();
require Encode;

1;
