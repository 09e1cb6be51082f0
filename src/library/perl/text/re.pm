package re;

our @ISA       = 'Exporter';
our @EXPORT_OK = qw(is_regexp regexp_pattern regname regnames regnames_count regmust optimization);

my %HINT = (taint => 0x100000, eval => 0x200000);

sub _carp  { require Carp; goto &Carp::carp }

# The modifiers that every pattern gets are the letters of $^H{reflags}.
sub _set_modifiers {
    my ($is_on, $letters) = @_;
    return _carp(qq(Unknown regular expression flag "$1")) if $letters =~ /([^imsxnpadlu])/;
    my ($charset, $other) = $letters =~ /([adlu])/ ? ($1, $letters =~ /((?!$1)[adlu])/) : ();
    return _carp(qq(The "$charset" and "$other" flags are exclusive)) if $other;
    my $replaced = $is_on && $charset ? "${letters}adlu" : $letters;
    $^H{reflags} = join('', grep { index($replaced, $_) < 0 } split //, $^H{reflags} // '') . ($is_on ? $letters : '');
}

sub _apply {
    my ($is_on, @words) = @_;
    for my $word (@words) {
        if    ($HINT{$word})              { $is_on ? ($^H |= $HINT{$word}) : ($^H &= ~$HINT{$word}) }
        elsif ($word =~ m{\A/(.*)}s)      { _set_modifiers($is_on, "$1") }
        elsif ($word =~ /\Adebug(?:color)?\z/i) { $is_on ? ($^H{re_debug} = 1) : delete $^H{re_debug}; return }
        elsif ($word eq 'strict') {
            $is_on ? ($^H{re_strict} = 1) : delete $^H{re_strict};
            require warnings;
            warnings::warnif('experimental::re_strict', q("use re 'strict'" is experimental)) if $is_on;
            warnings->import('regexp') if $is_on;
        }
        elsif (grep { $_ eq $word } @EXPORT_OK) { *{ caller(1) . "::$word" } = \&$word }
        else { _carp(qq(Unknown "re" subpragma '$word' (known ones are: 'debug', 'debugcolor', 'eval', 'taint'))) }
    }
}

sub import   { _apply(1, @_[ 1 .. $#_ ]) }
sub unimport { _apply(0, @_[ 1 .. $#_ ]) }

1;
