# Describes a value in perl's terms. perlite stores values in its own way, so the addresses of their parts, and the
# sizes of buffers and buckets, are left out.
package Devel::Peek;

require B;
require Exporter;
our @ISA       = 'Exporter';
our @EXPORT    = qw(Dump DumpArray SvREFCNT);
our @EXPORT_OK = qw(SvREFCNT CvGV);
our %EXPORT_TAGS = (ALL => [@EXPORT, 'CvGV']);

my @flag_names = (
    [OBJECT => B::SVs_OBJECT()], [IOK => B::SVf_IOK()], [NOK => B::SVf_NOK()], [POK => B::SVf_POK()], [ROK => B::SVf_ROK()],
    [READONLY => B::SVf_READONLY()], [pIOK => B::SVp_IOK()], [pNOK => B::SVp_NOK()], [pPOK => B::SVp_POK()],
    [IsUV => B::SVf_IVisUV()], [UTF8 => B::SVf_UTF8()],
);
my %types = (AV => 'PVAV', HV => 'PVHV', CV => 'PVCV', GV => 'PVGV', IO => 'PVIO', FM => 'PVFM');

sub _quoted {
    my $is_wide = utf8::is_utf8(my $bytes = $_[0]);
    utf8::encode($bytes) if $is_wide;
    my $quoted = B::cstring($bytes);
    return $is_wide ? "$quoted [UTF8 " . B::cstring($_[0]) . ']' : $quoted;
}

sub _scalar {
    my ($target, $flags, $depth) = @_;
    my $copy = $$target;
    return sprintf('RV = 0x%x', builtin::refaddr($copy)), _nested($copy, $depth) if ref $copy;
    return (
        $flags & B::SVp_IOK() ? sprintf($flags & B::SVf_IVisUV() ? 'UV = %u' : 'IV = %d', $copy) : (),
        $flags & B::SVp_NOK() ? 'NV = ' . (0 + $copy) : (),
        $flags & B::SVp_POK() ? ('PV = ' . _quoted("$copy"), 'CUR = ' . do { use bytes; length $copy }) : (),
    );
}

sub _array {
    my ($array, $depth) = @_;
    my @shown = grep $_ < $depth, 0 .. $#$array;
    return "FILL = $#$array", map { ("Elt No. $_", exists $array->[$_] ? _nested(\$array->[$_], $depth) : ()) } @shown;
}

sub _hash {
    my ($hash, $depth) = @_;
    my @keys = B::_stored_keys($hash);
    my @restriction;
    if (Internals::SvREADONLY(%$hash)) {
        require Hash::Util;
        my $spare = () = Hash::Util::hidden_ref_keys($hash);
        @restriction = ('MAGIC', '  MG_TYPE = PERL_MAGIC_rhash(%)', $spare ? "  MG_LEN = $spare" : ());
    }
    my @shown = @keys[ grep $_ < $depth, 0 .. $#keys ];
    return @restriction, 'KEYS = ' . @keys, map { ('Elt ' . _quoted($_), _nested(\$hash->{$_}, $depth)) } @shown;
}

sub _nested { $_[1] > 0 ? _lines($_[0], $_[1] - 1) : () }

sub _lines {
    no overloading;
    my ($target, $depth) = @_;
    my $object = B::svref_2object($target);
    my ($class, $flags) = (B::class($object), $object->FLAGS);
    my @flags = map { $flags & $_->[1] ? $_->[0] : () } @flag_names;
    push @flags, 'HASKFLAGS' if $class eq 'HV' && grep utf8::is_utf8($_), B::_stored_keys($target);
    my @content =
          $class eq 'AV' ? _array($target, $depth)
        : $class eq 'HV' ? _hash($target, $depth)
        : $class eq 'CV' ? sprintf('GVGV::GV = "%s" :: "%s"', $object->GV->STASH->NAME, $object->GV->NAME)
        : $class eq 'GV' ? (sprintf('NAME = "%s"', $object->NAME), sprintf('GvSTASH = "%s"', $object->STASH->NAME))
        : $class eq 'REGEXP' ? 'PV = ' . _quoted('(?^' . join(':', reverse re::regexp_pattern($target)) . ')')
        : $types{$class} ? ()
        : _scalar($target, $flags, $depth);
    my $package = builtin::blessed($target);
    return sprintf('SV = %s at 0x%x', $types{$class} // $class, builtin::refaddr($target)),
        map "  $_", 'FLAGS = (' . join(',', @flags) . ')', defined $package ? qq{STASH = "$package"} : (), @content;
}

sub _report { local ($\, $,); print STDERR map "$_\n", @_; return }

sub Dump(+;$)         { _report(_lines(\$_[0], $_[1] // 4)) }
sub DumpArray         { _report('Dumping ' . @_ . ' elements', map { ("Elt #$_", _lines(\$_[$_], 4)) } 0 .. $#_) }
sub SvREFCNT(\[$@%&*]) { &Internals::SvREFCNT($_[0]) }
sub CvGV              { my $glob = B::svref_2object($_[0])->GV; *{ $glob->STASH->NAME . '::' . $glob->NAME } }

1;
