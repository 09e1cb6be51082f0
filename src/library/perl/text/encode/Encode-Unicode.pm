package Encode::Unicode;

require Encode;
our @ISA = 'Encode::Encoding';

Encode::define_encoding(bless({ Name => $_ }), $_) for grep $Encode::ExtModule{$_} eq __PACKAGE__, keys %Encode::ExtModule;

1;
