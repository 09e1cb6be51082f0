# The parts of B that ordinary modules use: quoting, the flags of scalars, and the names of subs and globs.
# The classes for walking ops are in B::OP, which is loaded when they are first needed.
package B;

require Exporter;
our @ISA = 'Exporter';

use constant {
    SVf_IOK => 0x100, SVf_NOK => 0x200, SVf_POK => 0x400, SVf_ROK => 0x800,
    SVp_IOK => 0x1000, SVp_NOK => 0x2000, SVp_POK => 0x4000,
    SVf_READONLY => 0x8000000, SVf_PROTECT => 0x10000, SVf_UTF8 => 0x20000000, SVf_IVisUV => 0x80000000,
    SVs_OBJECT => 0x100000, SVs_GMG => 0x200000, SVs_SMG => 0x400000, SVs_RMG => 0x800000, SVf_FAKE => 0x1000000,
    CVf_METHOD => 1, CVf_LVALUE => 2, CVf_ISXSUB => 8, CVf_ANON => 0x80, CVf_CONST => 0x100,
    SVTYPEMASK => 0xff, SVt_PVGV => 9, SVt_PVHV => 12, SVf_OOK => 0x2000000, SVf_IsCOW => 0x10000000,
    SVs_TEMP => 0x80000, SVs_PADTMP => 0x20000, SVs_PADMY => 0, CVf_LEXICAL => 0x10000, GVf_IMPORTED => 0xf0,
    GVf_IMPORTED_SV => 0x10, GVf_IMPORTED_AV => 0x20, GVf_IMPORTED_HV => 0x40, GVf_IMPORTED_CV => 0x80,
    OPf_WANT => 3, OPf_WANT_VOID => 1, OPf_WANT_SCALAR => 2, OPf_WANT_LIST => 3, OPf_KIDS => 4, OPf_PARENS => 8,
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

sub cchar { "'" . substr($_[0], 0, 1) =~ s/([\\']|[^ -~])/_escaped($1)/er . "'" }

sub safename { $_[0] =~ s/\A([\0-\x1f])/'^' . ($1 | '@')/er }
sub class    { ref($_[0]) =~ s/\AB:://r }
sub hash     { require Hash::Util; sprintf '0x%x', Hash::Util::hash_value($_[0]) }
sub cast_I32 { unpack 'l', pack 'l', $_[0] }
sub dowarn   { 0 + $^W }
sub defstash { _stash('main') }
sub inc_gv   { svref_2object(\*INC) }
sub warnhook { svref_2object(\$SIG{__WARN__}) }
sub diehook  { svref_2object(\$SIG{__DIE__}) }
sub sv_undef { bless \(my $index = 1), 'B::SPECIAL' }
sub sv_yes   { bless \(my $index = 2), 'B::SPECIAL' }
sub sv_no    { bless \(my $index = 3), 'B::SPECIAL' }

sub amagic_generation { 0 }

# The blocks that are waiting to run. Each array is a view, which refuses every change but a `push`.
for my $phase (qw(check init end)) {
    *{"${phase}_av"} = sub {
        return _nothing() if ${^GLOBAL_PHASE} ne uc $phase && !(() = _waiting_blocks($phase));
        tie my @blocks, 'B::WaitingBlocks', $phase;
        return bless { target => \@blocks, holds_subs => 1 }, 'B::AV';
    };
}

package B::WaitingBlocks {
    sub TIEARRAY  { bless \(my $phase = $_[1]) }
    sub FETCHSIZE { scalar(() = B::_waiting_blocks(${ $_[0] })) }
    sub FETCH     { (B::_waiting_blocks(${ $_[0] }))[ $_[1] ] }
    sub PUSH      { my $self = shift; B::_add_last_block($$self, $_) for @_; $self->FETCHSIZE }
}

sub walkoptree { require B::OP; goto &B::OP::_walk }

sub walksymtable {
    my ($stash, $method, $enters, $prefix) = @_;
    for my $name (sort keys %$stash) {
        my $full_name = "$prefix$name";
        if ($name !~ /::\z/) {
            svref_2object(\*{"main::$full_name"})->$method;
        }
        elsif ($name ne 'main::' && $enters->($full_name)) {
            walksymtable(\%{"main::$full_name"}, $method, $enters, $full_name);
        }
    }
}

my %classes = (CODE => 'CV', GLOB => 'GV', ARRAY => 'AV', HASH => 'HV', IO => 'IO', FORMAT => 'FM', LVALUE => 'PVLV', REGEXP => 'REGEXP');

sub svref_2object {
    my ($target) = @_;
    no warnings;
    my $type  = builtin::reftype($target) or do { require Carp; Carp::croak('argument is not a reference') };
    my $flags = _flags($target);
    my $class = $classes{$type} // (
          $type eq 'VSTRING' || builtin::blessed($target) ? 'PVMG'
      : $flags & SVf_POK ? ($flags & SVf_NOK ? 'PVNV' : $flags & SVf_IOK ? 'PVIV' : 'PV')
        : $flags & SVf_NOK ? 'NV'
        : $flags & (SVf_IOK | SVf_ROK) ? 'IV' : 'NULL');
    my $object = bless { target => $target }, "B::$class";
    builtin::weaken($object->{target}) if $type ne 'GLOB' && &Internals::SvREFCNT($target) > 1;
    $object;
}

our @EXPORT_OK = (qw(perlstring cstring cchar class svref_2object sub_generation amagic_generation safename hash cast_I32
    dowarn defstash inc_gv warnhook diehook sv_undef check_av init_av end_av walksymtable walkoptree SVTYPEMASK
    @specialsv_name), grep /\A(?:[CGS]V[fpst]|OPf)_/, keys %B::);

sub import {
    if (my ($name) = grep /\A(?:main_|opnumber|ppname|OP[fp]_)/ && !$B::{$_}, @_) {
        require Carp;
        Carp::croak("Can't import $name from module B: that part of it is written in C and is not built into perlite");
    }
    goto &Exporter::import;
}

our @specialsv_name = ('Nullsv', '&PL_sv_undef', '&PL_sv_yes', '&PL_sv_no');

my %parents = (
    PVIV => 'PV IV', PVNV => 'PVIV NV', PVMG => 'PVNV', PVLV => 'GV', FM => 'CV', SV => 'OBJECT', SPECIAL => 'OBJECT',
    map({ $_ => 'SV' } qw(NULL IV NV PV)), map { $_ => 'PVMG' } qw(AV HV IO REGEXP CV GV),
);
@{"B::${_}::ISA"} = map "B::$_", split ' ', $parents{$_} for keys %parents;

# perl's number for each type, which is the low byte of the flags.
my %type_numbers;
@type_numbers{ map "B::$_", qw(NULL IV NV PV INVLIST PVIV PVNV PVMG REGEXP GV PVLV AV HV CV FM IO) } = 0 .. 15;

package B::OBJECT { }

package B::SV {
    # Callers dereference an object for its address, and test that to see whether there is anything.
    use overload '${}' => sub { no warnings; \(builtin::refaddr($_[0]{target}) // 0) }, fallback => 1;

    sub object_2svref { $_[0]{target} }
    sub REFCNT        { 1 + &Internals::SvREFCNT($_[0]{target}) }
    sub FLAGS         { B::_flags($_[0]{target}) | &SvTYPE | (builtin::blessed($_[0]{target}) ? B::SVs_OBJECT : 0) }
    sub SvTYPE        { $type_numbers{ ref $_[0] } }
    sub TRUE          { !!${ $_[0]{target} } }
    sub IOK           { $_[0]->FLAGS & B::SVf_IOK }
    sub NOK           { $_[0]->FLAGS & B::SVf_NOK }
    sub MAGICAL       { $_[0]->FLAGS & (B::SVs_GMG | B::SVs_SMG | B::SVs_RMG) }
    sub CUR           { use bytes; length &PV }
    sub LEN           { &CUR + 1 }
    sub POK           { $_[0]->FLAGS & B::SVf_POK }
    sub ROK           { $_[0]->FLAGS & B::SVf_ROK }
    sub PV            { "${ $_[0]{target} }" }
    sub IV            { int ${ $_[0]{target} } }
    sub NV            { 0 + ${ $_[0]{target} } }
    sub RV            { B::svref_2object(${ $_[0]{target} }) }
    sub int_value     { &IV }
    sub IVX           { &IV }
    sub UVX           { &IV }
    sub NVX           { &NV }
    sub PVX           { &PV =~ s/\0.*//sr }
    sub as_string     { &PV }
}

# The only magic on show is the spelling of a version string.
sub B::PVMG::MAGIC {
    my $literal = builtin::reftype($_[0]{target}) eq 'VSTRING' && _version_literal(${ $_[0]{target} });
    $literal ? bless \$literal, 'B::MAGIC' : ();
}

sub B::PVMG::SvSTASH { B::_stash(builtin::blessed($_[0]{target}) // return _nothing()) }

sub B::SPECIAL::TRUE { ${ $_[0] } == 2 }

package B::MAGIC {
    sub TYPE      { 'V' }
    sub PTR       { ${ $_[0] } }
    sub MOREMAGIC { undef }
}

package B::AV {
    sub FILL     { $#{ $_[0]{target} } }
    sub MAX      { &FILL }
    sub ARRAY    { map $_[0]->ARRAYelt($_), 0 .. &FILL }
    sub ARRAYelt { B::svref_2object($_[0]{holds_subs} ? $_[0]{target}[ $_[1] ] : \$_[0]{target}[ $_[1] ]) }
}

package B::HV {
    sub NAME  { $_[0]{name} // B::_package_of($_[0]{target}) }
    sub KEYS  { scalar %{ $_[0]{target} } }
    sub FILL  { &KEYS }
    sub ARRAY { map { $_ => B::svref_2object(\$_[0]{target}{$_}) } keys %{ $_[0]{target} } }
}

sub B::REGEXP::precomp { (re::regexp_pattern($_[0]{target}))[0] }

package B::IO {
    # Gives what a special variable holds for the handle.
    sub _setting {
        my $selected = select $_[0]{target};
        my $value    = ${ $_[1] };
        select $selected;
        return $value;
    }

    sub LINES      { require IO::Handle; IO::Handle::input_line_number($_[0]{target}) // 0 }
    sub PAGE       { _setting($_[0], \$%) }
    sub PAGE_LEN   { _setting($_[0], \$=) }
    sub LINES_LEFT { _setting($_[0], \$-) }
    sub IoFLAGS    { (_setting($_[0], \$|) ? 4 : 0) | ($_[0]{is_data} ? 16 : 0) }
    sub IoTYPE     { B::_mode_of($_[0]{target}) // "\0" }
    sub IsSTD      { (fileno($_[0]{target}) // -1) == { stdin => 0, stdout => 1, stderr => 2 }->{ $_[1] } }
}

sub _stash   { bless { name => $_[0], target => \%{"$_[0]::"} }, 'B::HV' }
sub _nothing { bless \(my $address = 0), 'B::SPECIAL' }

package B::CV {
    sub _facts { my %facts; @facts{qw(package name file line kind is_lvalue)} = B::_describe_sub($_[0]{target}); \%facts }

    sub GV    { bless { %{&_facts}, target => $_[0]{target} }, 'B::GV' }
    sub STASH { B::_stash(&_facts->{package}) }
    sub FILE  { &_facts->{file} }
    sub XSUB  { &_facts->{kind} =~ /native|constant/ ? 1 : 0 }
    sub START { &_facts->{kind} eq 'compiled' ? bless &_facts, 'B::COP' : bless \(my $address = 0), 'B::NULL' }
    sub ROOT  { &_facts->{kind} eq 'compiled' or return &START; require B::OP; B::OP::_root($_[0]{target}) }
    sub PV    { prototype $_[0]{target} }

    sub const_sv { &_facts->{kind} eq 'constant' ? B::svref_2object(\scalar $_[0]{target}->()) : B::_nothing }
    sub XSUBANY  { &_facts->{kind} eq 'constant' ? &const_sv : 0 }

    sub CvFLAGS {
        my $facts = &_facts;
        ($facts->{name} eq '__ANON__' && B::CVf_ANON) | ($facts->{kind} eq 'constant' && B::CVf_CONST)
            | ($facts->{is_lvalue} && B::CVf_LVALUE) | 0;
    }
}

package B::GV {
    sub NAME     { $_[0]{name} // *{ $_[0]{target} }{NAME} }
    sub SAFENAME { B::safename(&NAME) }
    sub EGV      { $_[0] }
    sub is_empty { !1 }
    sub STASH    { B::_stash($_[0]{package} // *{ $_[0]{target} }{PACKAGE}) }
    sub FILE     { $_[0]{file} }
    sub LINE     { $_[0]{line} }
    sub CV       { my $code = $_[0]{kind} ? $_[0]{target} : *{ $_[0]{target} }{CODE}; $code ? B::svref_2object($code) : B::_nothing }
    sub IO       { my $io = _slot($_[0], 'IO'); $io->{is_data} = &NAME eq 'DATA' if $io->isa('B::IO'); $io }
    sub AV       { _slot($_[0], 'ARRAY') }
    sub HV       { _slot($_[0], 'HASH') }
    sub FORM     { _slot($_[0], 'FORMAT') }

    sub isGV_with_GP { !!1 }

    sub _slot {
        my ($self, $slot) = @_;
        my $glob = $self->{kind} ? \*{"$self->{package}::$self->{name}"} : $self->{target};
        return B::svref_2object(*$glob{$slot} // return B::_nothing);
    }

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

    sub name    { ($_[0]{node} // return 'nextstate')->{name} }
    sub file    { ($_[0]{node} // $_[0])->{file} }
    sub line    { ($_[0]{node} // $_[0])->{line} }
    sub stashpv { ($_[0]{node} // $_[0])->{package} }
    sub next    { bless \(my $address = 0), 'B::NULL' }
}

1;
