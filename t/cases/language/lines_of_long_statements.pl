# Which line a statement that spans several reports.
sub line { print +(caller)[2], "\n" }
my (%hash, $list, $never);
line(1,
     2);
line()
    unless $hash{key};
line(1,
     @{$list},
     3);
line(1,
     map {
         $_
     } 1);
line(sub { 1 },

     2);
line(1,
     "$hash{key}",
     { key => 1 });
if ($never) { }
line(
    1);
