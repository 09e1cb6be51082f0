package Encode;

require Exporter;
our @ISA     = 'Exporter';
our @EXPORT  = qw(decode decode_utf8 encode encode_utf8 str2bytes bytes2str encodings find_encoding
    find_mime_encoding clone_encoding);
our @FB_FLAGS  = qw(DIE_ON_ERR WARN_ON_ERR RETURN_ON_ERR LEAVE_SRC PERLQQ HTMLCREF XMLCREF STOP_AT_PARTIAL);
our @FB_CONSTS = qw(FB_DEFAULT FB_CROAK FB_QUIET FB_WARN FB_PERLQQ FB_HTMLCREF FB_XMLCREF);
our @EXPORT_OK = (@FB_FLAGS, @FB_CONSTS,
    qw(_utf8_off _utf8_on define_encoding from_to is_utf8 perlio_ok resolve_alias));
our %EXPORT_TAGS = (all => [ @EXPORT, @EXPORT_OK ], default => \@EXPORT, fallbacks => \@FB_CONSTS,
    fallback_all => [ @FB_CONSTS, @FB_FLAGS ]);

use constant {
    DIE_ON_ERR => 1, WARN_ON_ERR => 2, RETURN_ON_ERR => 4, LEAVE_SRC => 8, ONLY_PRAGMA_WARNINGS => 16,
    PERLQQ => 256, HTMLCREF => 512, XMLCREF => 1024, STOP_AT_PARTIAL => 2048, DEBUG => 0,
    FB_DEFAULT => 0, FB_CROAK => 1, FB_QUIET => 4, FB_WARN => 6, FB_PERLQQ => 264, FB_HTMLCREF => 520, FB_XMLCREF => 1032,
};

our %Encoding;
my (%found, @aliases);

# Encodings that modules of an installed Perl define.
our %ExtModule = ('UTF-7' => 'Encode/Unicode/UTF7.pm', gsm0338 => 'Encode/GSM0338.pm',
    map { $_ => 'Encode/MIME/Header.pm' } qw(MIME-Header MIME-B MIME-Q));

# Each built-in encoding: its name, the engine's label, its MIME name, and other names.
my @BUILT_IN = (
    'utf8 utf8 UTF-8', 'utf-8-strict utf-8 UTF-8', 'ascii ascii US-ASCII 646 ISO-646-US ANSI_X3.4-1968 C',
    map({ "$_ $_ $_" } map { ("UTF-$_", "UTF-${_}BE", "UTF-${_}LE") } 16, 32),
    'UCS-2BE UCS-2BE - UCS-2', 'UCS-2LE UCS-2LE -',
    map({ my ($part, @others) = split; "iso-8859-$part iso-8859-$part ISO-8859-$part 8859-$part @others" }
        '1 latin1', '2 latin2', '3 latin3', '4 latin4', '5 cyrillic', '6 arabic', '7 greek', '8 hebrew', '9 latin5',
        '10 latin6', '11 thai tis-620', '13 latin7', '14 latin8', '15 latin9', '16 latin10'),
    map({ "cp$_ windows-$_ windows-$_ win$_ ms$_" } 1250 .. 1258, 874),
    map({ "cp$_ cp$_ - ibm$_" } 37, 437, 500, 737, 775, 850, 852, 855, 857, 858, 860 .. 865, 869, 875, 1026, 1047),
    'cp866 ibm866 IBM866', 'koi8-r koi8-r KOI8-R', 'koi8-u koi8-u KOI8-U', 'MacRoman macintosh - mac',
    'MacCyrillic x-mac-cyrillic -', 'shiftjis sjis Shift_JIS', 'cp932 windows-31j -', 'euc-jp euc-jp EUC-JP ujis',
    'iso-2022-jp iso-2022-jp ISO-2022-JP', 'euc-kr euc-kr EUC-KR', 'cp949 windows-949 - uhc ks_c_5601-1987',
    'euc-cn gb2312 EUC-CN', 'cp936 gbk GBK', 'big5-eten big5 -', 'cp950 big5 -', 'big5-hkscs big5-hkscs Big5-HKSCS',
);

sub _croak { require Carp; goto &Carp::croak }
sub _loose { lc $_[0] =~ tr/-_ \t\n//dr }

sub _built_in {
    my $wanted = shift;
    for my $row (lc $wanted eq 'utf8' ? $BUILT_IN[0] : @BUILT_IN[ 1 .. $#BUILT_IN ]) {
        my ($name, $label, $mime, @others) = split ' ', $row;
        next unless grep { $_ ne '-' && _loose($_) eq _loose($wanted) } $name, $label, $mime, @others;
        my $class = $name =~ /\Autf/ ? 'Encode::utf8' : $name =~ /\AU/ ? 'Encode::Unicode' : 'Encode::XS';
        return $Encoding{$name} //= bless { Name => $name, label => $label, mime => $mime }, $class;
    }
    my ($external) = grep { _loose($_) eq _loose($wanted) } keys %ExtModule or return;
    require $ExtModule{$external};
    return $Encoding{$external};
}

sub define_alias {
    my $class = @_ % 2 && shift;
    unshift @aliases, [ splice @_, 0, 2 ] while @_;
    %found = ();
}

sub _aliased {
    my $name = shift;
    for (@aliases) {
        my ($alias, $target) = @$_;
        my $meant = ref $alias eq 'CODE' ? $alias->($name)
            : ref $alias ? $name =~ $alias && (ref $target ? $target : eval $target)
            :              lc $alias eq lc $name && $target;
        return find_encoding($meant) if $meant && $meant ne $name;
    }
    return;
}

sub define_encoding {
    my ($object, $name, @others) = @_;
    $Encoding{$name} = $object;
    define_alias(map { $_ => $object } $name, @others);
    return $object;
}

sub find_encoding ($;$) {
    my $name = shift // return undef;
    return $name if ref $name && eval { $name->can('renew') };
    return $found{$name} //= $Encoding{$name} // _aliased($name) // _built_in($name);
}

sub find_mime_encoding ($;$) {
    my $encoding = find_encoding($_[0]);
    return $encoding && lc($encoding->mime_name // '') eq lc $_[0] ? $encoding : undef;
}

sub getEncoding        { &find_encoding }
sub resolve_alias ($)  { (find_encoding($_[0]) // return)->name }
sub clone_encoding ($) { my $encoding = find_encoding($_[0]) // return; bless {%$encoding}, ref $encoding }
sub perlio_ok          { my $encoding = find_encoding($_[0]); $encoding ? $encoding->perlio_ok : 0 }

sub encodings {
    my %names = map { $_ => 1 } keys %Encoding, qw(ascii iso-8859-1 utf-8-strict utf8),
        @_ > 1 ? map { /(\S+)/ } @BUILT_IN : ();
    return sort { lc $a cmp lc $b } keys %names;
}

sub _known {
    _croak('Encoding name should not be undef') unless defined $_[0];
    return find_encoding($_[0]) // _croak("Unknown encoding '$_[0]'");
}

sub encode ($$;$) {
    my $encoding = $found{ $_[0] } // _known($_[0]);
    return defined $_[1] ? $encoding->encode($_[2] ? @_[ 1, 2 ] : "$_[1]") : undef;
}

sub decode ($$;$) {
    my $encoding = $found{ $_[0] } // _known($_[0]);
    return defined $_[1] ? $encoding->decode($_[2] ? @_[ 1, 2 ] : "$_[1]") : undef;
}

sub decode_utf8 ($;$) { _decode('utf8', 'utf8', $_[0], $_[1]) }
*str2bytes = \&encode;
*bytes2str = \&decode;

sub from_to ($$$;$) {
    my ($bytes, $from, $to, $check) = @_;
    my $text = decode($from, $bytes) // return undef;
    $_[0] = encode($to, $text, $check);
    return $check && !ref $check && !($check & LEAVE_SRC) && length $text ? undef : length $_[0];
}

package Encode::XS;

@Encode::utf8::ISA = @Encode::Unicode::ISA = __PACKAGE__;

sub encode      { Encode::_encode($_[0]{label}, $_[0]{Name}, $_[1], $_[2]) }
sub decode      { Encode::_decode($_[0]{label}, $_[0]{Name}, $_[1], $_[2]) }
sub name        { $_[0]{Name} }
sub mime_name   { $_[0]{mime} eq '-' ? undef : $_[0]{mime} }
sub renew       { $_[0] }
sub renewed     { 0 }
sub perlio_ok   { 1 }
sub needs_lines { 0 }

$INC{"Encode/$_.pm"} //= $INC{'Encode.pm'} for qw(Unicode Byte JP KR CN TW);

1;
