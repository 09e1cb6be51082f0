use strict;
my ($reference, %table);
print defined $$reference ? 1 : 0, defined ${ $table{key} } ? 1 : 0, ' ', ref $reference, ' ', ref $table{key}, "\n";
