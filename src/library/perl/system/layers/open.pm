package open;

sub _refuse { require Carp; Carp::croak(@_) }

sub _locale_encoding {
    require Encode;
    require I18N::Langinfo;
    return Encode::resolve_alias(I18N::Langinfo::langinfo(I18N::Langinfo::CODESET())) // 'ascii';
}

# An encoding that a standard handle already has is not pushed twice.
sub _apply {
    my ($handle, $layers) = @_;
    my ($new) = $layers =~ /:encoding\((.+)\)\z/;
    my ($old) = (PerlIO::get_layers($handle))[-2] =~ /\Aencoding\((.+)\)\z/;
    binmode $handle, ':pop' if $new && $old && $old eq Encode::resolve_alias($new);
    binmode $handle, $layers;
}

sub _layers {
    my @layers;
    for my $layer (grep length, split /[\s:]+/, shift) {
        $layer = 'encoding(' . _locale_encoding() . ')' if $layer eq 'locale';
        my $name = $layer =~ s/\(.*//r;
        warnings::warnif('layer', "Unknown PerlIO layer '$name'") if !PerlIO::Layer->find($name) && require warnings;
        push @layers, ":$layer";
    }
    return join ' ', @layers;
}

sub import {
    my (undef, @requests) = @_;
    _refuse('open: needs explicit list of PerlIO layers') unless @requests;
    my ($input, $output) = split /\0/, ${^OPEN} // '', -1;
    my $sets_standard;
    while (defined(my $request = shift @requests)) {
        if ($request eq ':std') { $sets_standard = 1; next }
        my $is_layer = $request =~ /\A(?::|(?:utf8|locale|encoding\(.+\))\z)/;
        my ($class, $layers) = $is_layer ? ('IO', $request) : ($request, shift(@requests) // '');
        _refuse("Unknown PerlIO layer class '$class' (need IN, OUT or IO)") unless $class =~ /\A(?:IN|OUT|IO)\z/;
        $sets_standard = 1 if $layers =~ /\blocale\b/;
        $layers = _layers($layers);
        $^H{"open_$class"} = $1 if $layers =~ /.*:(crlf|raw)\b/;
        $input  = $layers if $class ne 'OUT';
        $output = $layers if $class ne 'IN';
    }
    ${^OPEN} = join "\0", $input // '', $output // '' if $input || $output;
    return unless $sets_standard;
    _apply(*STDIN, $input) if $input;
    _apply($_, $output) for $output ? (*STDOUT, *STDERR) : ();
    return;
}

1;
