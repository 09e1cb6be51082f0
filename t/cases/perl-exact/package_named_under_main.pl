package main::Shape { sub new { bless [], shift } print __PACKAGE__, "\n" }
@Circle::ISA = 'Shape';
my $shape = Shape->new;
print ref $shape, "\n";
print join(' ', map { 0 + !!$_ } $shape->isa('Shape'), $shape->isa('main::Shape'), Circle->isa('Shape'), Circle->isa('main::Shape')), "\n";
print ref Circle->new, ' ', ref(bless [], 'main::Circle'), "\n";
