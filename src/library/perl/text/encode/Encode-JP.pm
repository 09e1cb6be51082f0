package Encode::JP;

require Encode;
Encode::_define_family(__PACKAGE__);

# An installed Perl has three variants of ISO-2022-JP. Without one, the plain one is built in.
if (!$Encode::Encoding{'iso-2022-jp'}) {
    @Encode::JP::ISO2022::ISA = 'Encode::XS';
    *Encode::JP::ISO2022::needs_lines = sub {1};
    bless Encode::_define_table('iso-2022-jp'), 'Encode::JP::ISO2022';
}

1;
