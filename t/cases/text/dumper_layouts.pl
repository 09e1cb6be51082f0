use strict;
use warnings;
use Data::Dumper;
$Data::Dumper::Sortkeys = 1;
our ($foo, @foo, %foo) = (5, 1, 2);
my $text = 'shared';
my $row  = [ 1, '2', 1.5, -7, 12345678901, "caf\x{e9}\x{100}", \$text, \$text, \\'deep', undef, v1.2, !!1, !!0 ];
my $data = { row => $row, again => $row, '01' => \*STDOUT, 12 => *foo, 'a::b' => qr{a/b}ix, o => bless(\(my $o = 1), 'It') };
$data->{self} = $data;
for my $setting (qw(Purity Useqq Terse Deepcopy Trailingcomma Useperl)) {
    next if $setting eq 'Deepcopy' and print Data::Dumper->new([ [ $row, $row ] ])->Deepcopy(1)->Indent(1)->Dump;
    print "# $setting\n", Data::Dumper->new([ $setting eq 'Useperl' ? [ '12', '012', 3 ] : $data ])->$setting(1)->Dump;
}
print Data::Dumper->new([ $row, $data ], [qw(*row *data)])->Indent(3)->Quotekeys(0)->Pad('# ')->Dump;
print Data::Dumper->new([ [ $row, 1 ] ])->Seen({ '*known' => $row })->Indent(0)->Dump, "\n";
print Data::Dumper::qquote("a\0001\n\x{100}\$"), "\n", Dumper(bless(qr/x/, 'Mine'), { 1 => 2 });
my $deep = [];
$deep = [$deep] for 1 .. 5000;
print eval { Dumper($deep) } // $@ =~ s/ at .*//sr, "\n";
local ($Data::Dumper::Maxrecurse, $Data::Dumper::Indent) = (0, 0);
print length Dumper($deep), "\n";
