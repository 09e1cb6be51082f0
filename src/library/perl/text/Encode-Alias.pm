package Encode::Alias;

require Encode;
our @ISA     = 'Exporter';
our @EXPORT  = qw(define_alias find_alias);

*define_alias = \&Encode::define_alias;

sub find_alias { Encode::find_encoding($_[1]) }

1;
