package Encode::Encoding;

require Carp;
require Encode::MIME::Name;

our @CARP_NOT = qw(Encode Encode::Encoder);

sub Define {
    my ($encoding, $name, @aliases) = @_;
    return Encode::define_encoding(ref $encoding ? $encoding : bless({ Name => $name }, $encoding), $name, @aliases);
}

# A layer takes a copy, in which the encoding may keep the state of one stream.
sub renew {
    my $encoding = shift;
    return bless { %$encoding, renewed => $encoding->{renewed} + 1 }, ref $encoding;
}

sub new_sequence { shift->renew }
sub renewed      { $_[0]{renewed} || 0 }
sub name         { $_[0]{Name} }
sub mime_name    { Encode::MIME::Name::get_mime_name($_[0]->name) }
sub needs_lines  { 0 }
sub perlio_ok    { require PerlIO::encoding; 1 }
sub toUnicode    { shift->decode(@_) }
sub fromUnicode  { shift->encode(@_) }
sub encode       { Carp::croak((ref $_[0] || $_[0]) . '->encode() not defined!') }
sub decode       { Carp::croak((ref $_[0] || $_[0]) . '->decode() not defined!') }
sub DESTROY      { }

require Encode;

1;
