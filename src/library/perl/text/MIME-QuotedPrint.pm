package MIME::QuotedPrint;

require Exporter;
our @ISA     = 'Exporter';
our @EXPORT  = qw(encode_qp decode_qp);

sub decode_qp ($) {
    my $text = shift;
    utf8::encode($text) if utf8::is_utf8($text);
    $text =~ s/[ \t]*\r?\n/\n/g;
    return $text =~ s/=(?:([0-9A-Fa-f]{2})|\n)/defined $1 ? chr hex $1 : ''/ger;
}

*encode = \&encode_qp;
*decode = \&decode_qp;

1;
