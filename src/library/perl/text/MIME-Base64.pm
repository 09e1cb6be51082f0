package MIME::Base64;

require Exporter;
our @ISA       = 'Exporter';
our @EXPORT    = qw(encode_base64 decode_base64);
our @EXPORT_OK = qw(encode_base64url decode_base64url encoded_base64_length decoded_base64_length);

*encode = \&encode_base64;
*decode = \&decode_base64;

sub encode_base64url { encode_base64($_[0], '') =~ tr{+/=}{-_}dr }
sub decode_base64url { decode_base64($_[0] =~ tr{-_}{+/}r) }

sub encoded_base64_length ($;$) { length encode_base64($_[0], $_[1]) }
sub decoded_base64_length ($)   { length decode_base64($_[0]) }

1;
