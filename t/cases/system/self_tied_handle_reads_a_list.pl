sub TIEHANDLE { $_[1] }
sub READLINE  { wantarray ? qw(all lines) : 'one' }
my $handle = bless \do { local *HANDLE };
tie *$handle, 'main', $handle;
print join(' ', <$handle>, scalar <$handle>), "\n";
