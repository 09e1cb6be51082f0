use warnings;
$SIG{__WARN__} = sub { print "warning: $_[0]" };
our $lazy;
sub TIESCALAR { bless [] }
sub FETCH     { untie $lazy; 5 }
tie $lazy, 'main';
print "$lazy\n";
print $lazy // 'undef', tied $lazy ? " tied\n" : " plain\n";
