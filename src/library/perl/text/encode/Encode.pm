package Encode;

use Exporter 'import';
require Carp;
require Encode::Alias;
require Encode::Config;
require Encode::Encoding;
require Storable;

our @EXPORT = qw(decode decode_utf8 encode encode_utf8 str2bytes bytes2str encodings find_encoding find_mime_encoding
    clone_encoding);
our @FB_FLAGS  = qw(DIE_ON_ERR WARN_ON_ERR RETURN_ON_ERR LEAVE_SRC PERLQQ HTMLCREF XMLCREF STOP_AT_PARTIAL);
our @FB_CONSTS = qw(FB_DEFAULT FB_CROAK FB_QUIET FB_WARN FB_PERLQQ FB_HTMLCREF FB_XMLCREF);
our @EXPORT_OK = (
    qw(_utf8_off _utf8_on define_encoding from_to is_16bit is_8bit is_utf8 perlio_ok resolve_alias utf8_downgrade
        utf8_upgrade),
    @FB_FLAGS, @FB_CONSTS,
);
our %EXPORT_TAGS = (
    all          => [ @EXPORT, @EXPORT_OK ],
    default      => [@EXPORT],
    fallbacks    => [@FB_CONSTS],
    fallback_all => [ @FB_CONSTS, @FB_FLAGS ],
);
our @CARP_NOT  = 'Encode::Encoder';
our $ON_EBCDIC = !!0;

use constant {
    DIE_ON_ERR => 1, WARN_ON_ERR => 2, RETURN_ON_ERR => 4, LEAVE_SRC => 8, ONLY_PRAGMA_WARNINGS => 16,
    PERLQQ => 256, HTMLCREF => 512, XMLCREF => 1024, STOP_AT_PARTIAL => 2048, DEBUG => !!0,
    FB_DEFAULT => 0, FB_CROAK => 1, FB_QUIET => 4, FB_WARN => 6, FB_PERLQQ => 264, FB_HTMLCREF => 520, FB_XMLCREF => 1032,
};

# By name: the encodings that are loaded, and the modules that define the others.
our (%Encoding, %ExtModule);

sub define_alias { goto &Encode::Alias::define_alias }
sub find_alias   { goto &Encode::Alias::find_alias }

sub define_encoding {
    my ($encoding, $name, @aliases) = @_;
    $Encoding{$name} = $encoding;
    define_alias($_ => $encoding) for grep($_ ne $name, lc $name), @aliases;

    # An encoding's errors are reported where the program asked for the conversion.
    my $class = ref $encoding;
    for my $trusted (\@CARP_NOT, \@Encode::Encoding::CARP_NOT) {
        push @$trusted, $class unless grep $_ eq $class, @$trusted;
    }
    return $encoding;
}

sub _define_table {
    my $name = shift;
    return define_encoding(bless(\$name, 'Encode::XS'), $name);
}

sub _define_family {
    my $module = shift;
    _define_table($_) for @{ $Encode::Config::TABLES{$module} };
    _load($_)         for @{ $Encode::Config::COMPANIONS{$module} // [] };
}

# Returns whether the module could be loaded.
sub _load {
    my $file = shift =~ s{::}{/}gr;
    local ($@, $!, $SIG{__DIE__});
    return eval { require "$file.pm" };
}

sub getEncoding {
    my ($class, $name, $only_loaded) = @_;
    return       unless defined $name;
    return $name if ref $name && UNIVERSAL::can($name, 'renew');
    $name =~ tr/ \t\n\r\f//d;
    my $encoding = $Encoding{$name} // $Encoding{ lc $name } // $class->find_alias($name);
    return $encoding if $encoding;
    my $module = $ExtModule{$name} // $ExtModule{ lc $name };
    _load($module) if $module && !$only_loaded;
    return $Encoding{$name} // ();
}

sub find_encoding ($;$)      { Encode->getEncoding(@_) }
sub find_mime_encoding ($;$) { Encode->getEncoding(Encode::MIME::Name::get_encode_name($_[0]), $_[1]) }
sub resolve_alias ($)        { (find_encoding($_[0]) // return)->name }
sub clone_encoding ($)       { Storable::dclone(find_encoding($_[0]) // return) }

sub perlio_ok {
    my $encoding = ref $_[0] ? $_[0] : find_encoding($_[0]);
    return $encoding->can('perlio_ok') ? $encoding->perlio_ok : 0;
}

# The names of those that are loaded, and of those in the modules that are named.
sub encodings {
    my %is_asked = map { (/:/ ? $_ : "Encode::$_") => 1 } @_;
    my %names    = map { $_ => 1 } keys %Encoding, grep $is_asked{':all'} || $is_asked{ $ExtModule{$_} }, keys %ExtModule;
    delete @names{qw(Internal Unicode Guess)};
    return sort { lc $a cmp lc $b } keys %names;
}

_define_table($_) for qw(ascii ascii-ctrl iso-8859-1 null);
define_encoding(bless({ Name => 'utf8' },                           'Encode::utf8'), 'utf8');
define_encoding(bless({ Name => 'utf-8-strict', strict_utf8 => 1 }, 'Encode::utf8'), 'utf-8-strict');

package Encode::XS;

our @ISA = @Encode::utf8::ISA = 'Encode::Encoding';

sub name    { ${ $_[0] } }
sub renew   { $_[0] }
sub renewed { 0 }

# Adds to its second argument what the third has from the offset in the fourth, up to and including a terminator.
sub cat_decode {
    my ($encoding, undef, $bytes, $offset, $terminator, $check) = @_;
    my ($text, $pending) = ('', '');
    my $has_ended;
    while (!$has_ended && $offset < length $bytes) {
        $pending .= substr $bytes, $offset++, 1;
        my $character = $encoding->decode($pending, $check & ~Encode::LEAVE_SRC | Encode::STOP_AT_PARTIAL);
        $text .= $character;
        $has_ended = $character eq $terminator;
    }
    $_[1] .= $text;
    $_[3] = $offset;
    return !!$has_ended;
}

*Encode::utf8::cat_decode = \&cat_decode;

1;
