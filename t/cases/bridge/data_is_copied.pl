use v5.36;
use utf8;
use Ruby;
binmode STDOUT, ':utf8';

Ruby::eval('def same(value) = value; def show(value) = value.inspect');
say Ruby::call(show => [undef, !!1, !!0, 1, ~0, 1.5, '1', 'é☺', "\xFF", { key => [] }]);
say join ' ', map $_ // 'undef', Ruby::eval('[nil, true, :name, 2**64 - 1, 2**70, "é".size, "é"]')->@*;
say join ' ', map { length Ruby::call(same => $_) } '☺', "\xE2\x98\xBA";
say join ' ', Ruby::eval('{ 1 => 2 }')->%*;

my $list = [1];
say "@$list and @{ Ruby::send($list, push => 2) }";

my $ring = { shared => [$list, $list] };
$ring->{self} = $ring;
my $copy = Ruby::call(same => $ring);
say join ' ', map 0 + $_, $copy == $ring, $copy->{self} == $copy, $copy->{shared}[0] == $copy->{shared}[1];

my @kept = (bless({}, 'Thing'), \1, qr/x/, \*STDOUT, sub { });
say join ' ', map { 0 + ($_ == Ruby::call(same => [$_])->[0]) } @kept;
say ref Ruby::eval('Class.new(Array).new');

my $deep;
$deep = [$deep] for 1 .. 50_000;
say eval { Ruby::call(same => $deep) } // $@->class;
