package Unicode::Normalize;

require Exporter;
our @ISA         = 'Exporter';
our @EXPORT      = qw(NFC NFD NFKC NFKD);
our %EXPORT_TAGS = (
    normalize => [ @EXPORT, qw(normalize decompose reorder compose) ],
    check     => [qw(checkNFD checkNFKD checkNFC checkNFKC check)],
    fast      => [qw(FCD checkFCD FCC checkFCC composeContiguous)],
);
our @EXPORT_OK = (
    map({ @$_ } values %EXPORT_TAGS), map({ "${_}_partial" } 'normalize', @EXPORT),
    qw(getCanon getCompat getComposite getCombinClass isExclusion isSingleton isNonStDecomp isComp2nd isComp_Ex
        isNFD_NO isNFC_NO isNFC_MAYBE isNFKD_NO isNFKC_NO isNFKC_MAYBE splitOnLastStarter),
);
$EXPORT_TAGS{all} = \@EXPORT_OK;

sub _form {
    my ($function, $name) = @_;
    return $name =~ /\AF/ ? $name : "NF$1" if $name =~ /\A(?:(?:NF)?(K?[CD])|FC[CD])\z/;
    require Carp;
    Carp::croak("Unicode::Normalize::$function: invalid form name: $name");
}

sub normalize ($$) { &{ _form(normalize => $_[0]) }($_[1]) }
sub check ($$)     { &{ 'check' . _form(check => $_[0]) }($_[1]) }

sub checkNFD ($)  { NFD($_[0]) eq $_[0] }
sub checkNFKD ($) { NFKD($_[0]) eq $_[0] }
sub checkFCD ($)  { decompose($_[0]) eq NFD($_[0]) }
sub checkFCC ($)  { checkFCD($_[0]) && checkNFC($_[0]) }
sub FCD ($)       { checkFCD($_[0]) ? $_[0] : NFD($_[0]) }
sub FCC ($)       { composeContiguous(NFD($_[0])) }

sub getCanon ($)  { my $parts = decompose(chr $_[0]);    $parts eq chr $_[0] ? undef : $parts }
sub getCompat ($) { my $parts = decompose(chr $_[0], 1); $parts eq chr $_[0] ? undef : $parts }

sub isNFD_NO ($)     { defined getCanon($_[0]) }
sub isNFKD_NO ($)    { defined getCompat($_[0]) }
sub isNFC_NO ($)     { !(checkNFC(chr $_[0])  // 1) }
sub isNFKC_NO ($)    { !(checkNFKC(chr $_[0]) // 1) }
sub isComp2nd ($)    { !defined checkNFC(chr $_[0]) }
sub isSingleton ($)  { isNFC_NO($_[0]) && length NFC(chr $_[0]) == 1 }
sub isNonStDecomp ($) { isNFC_NO($_[0]) && !isSingleton($_[0]) && getCombinClass(ord getCanon($_[0])) != 0 }
sub isExclusion ($)  { isNFC_NO($_[0]) && !isSingleton($_[0]) && !isNonStDecomp($_[0]) }
*isComp_Ex   = \&isNFC_NO;
*isNFC_MAYBE = *isNFKC_MAYBE = \&isComp2nd;

sub splitOnLastStarter {
    my $text = shift;
    my $at   = length $text;
    1 while $at > 0 && getCombinClass(ord substr $text, --$at, 1);
    return substr($text, 0, $at), substr($text, $at);
}

sub normalize_partial ($$) {
    (my $done, $_[1]) = splitOnLastStarter(normalize($_[0], $_[1]));
    return $done;
}

for my $form (@EXPORT) {
    *{"${form}_partial"} = sub ($) { normalize_partial($form, $_[0]) };
}

1;
