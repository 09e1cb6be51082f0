package Scalar::Util;

require Exporter;
require List::Util;
our @ISA       = 'Exporter';
our @EXPORT_OK = qw(blessed refaddr reftype weaken unweaken isweak dualvar isdual isvstring looks_like_number
    openhandle readonly set_prototype tainted);

sub openhandle ($) {
    my $handle = shift;
    return undef unless (reftype($handle) // ref \$handle) =~ /\A(?:GLOB|IO)\z/;
    no overloading;
    return tied(*$handle) || defined fileno(*$handle) && !_is_directory($handle) ? $handle : undef;
}

sub _is_directory { local $!; no warnings; defined telldir *{ $_[0] } }

sub set_prototype (&$) {
    require Sub::Util;
    Sub::Util::set_prototype($_[1], $_[0]);
}

1;
