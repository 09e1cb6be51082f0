cat > original.pl <<'END'
use v5.42;
use experimental 'class';
our $size = 'global';
class Shape 1.2 {
    field $size :param :reader //= 3;
    field @marks = (1, 2);
    field $kind :reader(kind) :writer = __CLASS__ . '!';
    ADJUST { push @marks, $size, $::size }
    my method scaled ($factor) { $size * $factor }
    method show ($factor = 2) { say "@marks ", $self->&scaled($factor) }
}
class Square :isa(Shape 1.0);
field $side :param(width) ||= 4;
method side { $side }
package main;
my $square = Square->new(size => 7);
$square->show;
say join ' ', $square->side, $square->kind, $square->set_kind('box')->kind, Shape->VERSION;
END
$PERL --deparse original.pl > deparsed.pl 2> log
cat deparsed.pl
$PERL original.pl
$PERL deparsed.pl
