use strict;
use warnings;
use Data::Dumper;

my $dollar = '$x';
my $data   = [ qr/\Q$dollar\E|a$/, do { my $pattern = 'a$b'; qr/$pattern/ } ];
push @$data, $data, $data;
print Data::Dumper->new([$data])->Purity(1)->Indent(1)->Pad('# ')->Dump;
