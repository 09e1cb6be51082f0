package charnames;

sub _croak { require Carp; goto &Carp::croak }
sub _carp  { require Carp; goto &Carp::carp }

# %^H holds only strings at run time, so each scope has the number of its settings.
my @settings = ({ aliases => {}, scripts => [] });

sub import {
    my (undef, @words) = @_;
    my %own = (aliases => { %{ $settings[ $^H{charnames_settings} // 0 ]{aliases} } }, scripts => []);
    while (defined(my $word = shift @words)) {
        if ($word eq ':alias') {
            my $aliases = shift @words // _croak(':alias needs an argument in charnames');
            _croak('Only HASH reference supported as argument to :alias') if ref $aliases && ref $aliases ne 'HASH';
            $own{aliases} = { %{ $own{aliases} }, ref $aliases ? %$aliases : _alias_file($aliases) };
        }
        elsif ($word !~ /\A:/)                      { push @{ $own{scripts} }, $word }
        elsif ($word !~ /\A:(?:full|short|loose)\z/) { warn "unsupported special '$word' in charnames" }
    }
    push @settings, \%own;
    $^H{charnames_settings} = $#settings;
    $^H{charnames}          = sub { _lookup(\%own, $_[0]) };
}

sub _alias_file {
    my $file = $_[0] =~ m{\A/} ? $_[0] : "unicore/$_[0]_alias.pl";
    my @pairs = do $file;
    _croak("$file cannot be used as alias file for charnames") if @pairs == 1 && !defined $pairs[0];
    _croak("$file did not return a (valid) list of alias pairs") if @pairs % 2;
    return @pairs;
}

sub _lookup {
    my ($own, $name) = @_;
    if (defined(my $meaning = $own->{aliases}{$name})) {
        return chr $meaning if $meaning =~ /\A[1-9][0-9]*\z/;
        return chr hex $1   if $meaning =~ /\A(?:[Uu]\+|0[xX])([0-9A-Fa-f]+)\z/;
        $name = $meaning;
    }
    for my $candidate (map({"$_:$name"} @{ $own->{scripts} }), $name) {
        return _text($candidate) // next;
    }
    return undef;
}

sub _at_run_time { _lookup($settings[ ((caller 1)[10] // {})->{charnames_settings} // 0 ], $_[0]) }

sub string_vianame {
    return _carp('charnames::string_vianame() expects one name argument') unless @_ == 1;
    return _at_run_time($_[0]);
}

sub vianame {
    return _carp('charnames::vianame() expects one name argument') unless @_ == 1;
    my $character = _at_run_time($_[0]) // return undef;
    return _carp(qq(charnames::vianame() doesn't handle named sequences ($_[0]).  Use charnames::string_vianame() instead))
        if length $character > 1;
    return $_[0] =~ /\AU\+/ ? $character : ord $character;
}

sub viacode {
    return _carp('charnames::viacode() expects one argument') unless @_ == 1;
    my $code = $_[0] =~ /\A[1-9][0-9]*\z/ ? $_[0] : $_[0] =~ /\A(?:[Uu]\+|0[xX])?([0-9A-Fa-f]+)\z/ ? hex $1 : undef;
    return _name($code) if defined $code;
    _carp(qq(unexpected arg "$_[0]" to charnames::viacode\(\)));
    return;
}

1;
