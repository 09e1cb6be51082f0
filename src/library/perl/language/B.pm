# The parts of B that ordinary modules use: quoting, the flags of scalars, and the names of subs and globs.
# perlite's ops are not perl's, so there is nothing here to walk them with.
package B;

require Exporter;
our @ISA = 'Exporter';

use constant {
    SVf_IOK => 0x100, SVf_NOK => 0x200, SVf_POK => 0x400, SVf_ROK => 0x800,
    SVp_IOK => 0x1000, SVp_NOK => 0x2000, SVp_POK => 0x4000,
    SVf_READONLY => 0x8000000, SVf_PROTECT => 0x10000, SVf_UTF8 => 0x20000000, SVf_IVisUV => 0x80000000,
    SVs_OBJECT => 0x100000, SVs_GMG => 0x200000, SVs_SMG => 0x400000, SVs_RMG => 0x800000, SVf_FAKE => 0x1000000,
    CVf_METHOD => 1, CVf_LVALUE => 2, CVf_ISXSUB => 8, CVf_ANON => 0x80, CVf_CONST => 0x100,
    GVf_IMPORTED_SV => 0x10, GVf_IMPORTED_AV => 0x20, GVf_IMPORTED_HV => 0x40, GVf_IMPORTED_CV => 0x80,
};

my %escapes = ("\n" => 'n', "\r" => 'r', "\t" => 't', "\a" => 'a', "\b" => 'b', "\f" => 'f');

sub _escaped {
    my ($character, $is_wide) = @_;
    return "\\$character" if $character =~ /[ -~]/;
    return "\\$escapes{$character}" if $escapes{$character};
    sprintf $is_wide && ord $character > 127 ? '\x{%x}' : '\%03o', ord $character;
}

sub perlstring {
    my ($text) = @_;
    defined $text ? '"' . $text =~ s/([\\"\$\@]|[^ -~])/_escaped($1, utf8::is_utf8($text))/ger . '"' : 0;
}

sub cstring {
    my ($text) = @_;
    defined $text ? '"' . $text =~ s/([\\"]|[^ -~])/_escaped($1, utf8::is_utf8($text))/ger . '"' : 0;
}

sub class { ref($_[0]) =~ s/\AB:://r }

my %classes = (CODE => 'CV', GLOB => 'GV', ARRAY => 'AV', HASH => 'HV', IO => 'IO', REGEXP => 'REGEXP');

sub svref_2object {
    my ($target) = @_;
    no warnings;
    my $type  = builtin::reftype($target) or do { require Carp; Carp::croak('argument is not a reference') };
    my $flags = _flags($target);
    my $class = $classes{$type} // (
          $type eq 'VSTRING' || builtin::blessed($target) ? 'PVMG'
      : $flags & SVf_POK ? ($flags & SVf_NOK ? 'PVNV' : 'PV')
        : $flags & SVf_NOK ? 'NV'
        : $flags & (SVf_IOK | SVf_ROK) ? 'IV' : 'NULL');
    my $object = bless { target => $target }, "B::$class";
    builtin::weaken($object->{target}) if $type ne 'GLOB' && &Internals::SvREFCNT($target) > 2;
    $object;
}

our @EXPORT_OK = (qw(perlstring cstring class svref_2object sub_generation), grep /\A[CGS]V[fps]_/, keys %B::);

sub import {
    if (my ($name) = grep /\A(?:main_|walkoptree|opnumber|ppname|OP[fp]_)/, @_) {
        require Carp;
        Carp::croak("Can't import $name from module B: that part of it is written in C and is not built into perlite");
    }
    goto &Exporter::import;
}

our @specialsv_name = ('Nullsv', '&PL_sv_undef', '&PL_sv_yes', '&PL_sv_no');

my %parents = (PVIV => [qw(PV IV)], PVNV => [qw(PVIV NV)], PVMG => ['PVNV']);
@{"B::${_}::ISA"} = map "B::$_", @{ $parents{$_} || ['SV'] } for keys %parents, qw(NULL IV NV PV AV HV IO REGEXP CV GV);

package B::SV {
    # Callers dereference an object for its address, and test that to see whether there is anything.
    use overload '${}' => sub { no warnings; \(builtin::refaddr($_[0]{target}) // 0) }, fallback => 1;

    sub object_2svref { $_[0]{target} }
    sub REFCNT        { &Internals::SvREFCNT($_[0]{target}) }
    sub FLAGS         { B::_flags($_[0]{target}) }
    sub POK           { $_[0]->FLAGS & B::SVf_POK }
    sub ROK           { $_[0]->FLAGS & B::SVf_ROK }
    sub PV            { "${ $_[0]{target} }" }
    sub IV            { int ${ $_[0]{target} } }
    sub NV            { 0 + ${ $_[0]{target} } }
    sub RV            { B::svref_2object(${ $_[0]{target} }) }
    sub int_value     { &IV }
}

# The only magic on show is the spelling of a version string.
sub B::PVMG::MAGIC {
    my $literal = builtin::reftype($_[0]{target}) eq 'VSTRING' && _version_literal(${ $_[0]{target} });
    $literal ? bless \$literal, 'B::MAGIC' : ();
}

package B::MAGIC {
    sub TYPE      { 'V' }
    sub PTR       { ${ $_[0] } }
    sub MOREMAGIC { undef }
}

sub B::HV::NAME { $_[0]{name} }

sub _stash   { bless { name => $_[0], target => \%{"$_[0]::"} }, 'B::HV' }
sub _nothing { bless \(my $address = 0), 'B::SPECIAL' }

package B::CV {
    sub _facts { my %facts; @facts{qw(package name file line kind is_lvalue)} = B::_describe_sub($_[0]{target}); \%facts }

    sub GV    { bless { %{&_facts}, target => $_[0]{target} }, 'B::GV' }
    sub STASH { B::_stash(&_facts->{package}) }
    sub FILE  { &_facts->{file} }
    sub XSUB  { &_facts->{kind} =~ /native|constant/ ? 1 : 0 }
    sub START { &_facts->{kind} eq 'compiled' ? bless &_facts, 'B::COP' : bless \(my $address = 0), 'B::NULL' }
    sub ROOT  { &START }

    sub CvFLAGS {
        my $facts = &_facts;
        ($facts->{name} eq '__ANON__' && B::CVf_ANON) | ($facts->{kind} eq 'constant' && B::CVf_CONST)
            | ($facts->{is_lvalue} && B::CVf_LVALUE) | 0;
    }
}

package B::GV {
    sub NAME     { $_[0]{name} // *{ $_[0]{target} }{NAME} }
    sub SAFENAME { &NAME =~ s/\A([\0-\x1f])/'^' . ($1 | '@')/er }
    sub EGV      { $_[0] }
    sub is_empty { !1 }
    sub STASH    { B::_stash($_[0]{package} // *{ $_[0]{target} }{PACKAGE}) }
    sub FILE     { $_[0]{file} }
    sub LINE     { $_[0]{line} }
    sub CV       { my $code = $_[0]{kind} ? $_[0]{target} : *{ $_[0]{target} }{CODE}; $code ? B::svref_2object($code) : B::_nothing }

    # Every glob has a scalar here, so one that is undefined and that nothing else holds counts as absent.
    sub SV {
        my $scalar = *{ $_[0]{target} }{SCALAR};
        defined $$scalar || &Internals::SvREFCNT($scalar) > 1 || B::_is_imported($_[0]{target}, '$')
            ? B::svref_2object($scalar) : B::_nothing;
    }

    sub GvFLAGS {
        my ($flags, $bit) = (0, B::GVf_IMPORTED_SV);
        $flags |= B::_is_imported($_[0]{target}, $_) && $bit, $bit <<= 1 for qw($ @ % &);
        $flags;
    }
}

package B::COP {
    use overload '${}' => sub { \1 }, fallback => 1;

    sub name    { 'nextstate' }
    sub file    { $_[0]{file} }
    sub line    { $_[0]{line} }
    sub stashpv { $_[0]{package} }
    sub next    { bless \(my $address = 0), 'B::NULL' }
}

1;
