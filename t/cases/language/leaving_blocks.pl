sub from_replacement { my ($text) = @_; $text =~ s/(\d)/$1 > 4 ? return ('large', $1) : $1/ge; $text }
print join(' ', from_replacement('123'), from_replacement('172')), "\n";

my $passes = 0;
{
    my @fresh;
    push @fresh, 1;
    print scalar @fresh, "\n";
    redo if ++$passes < 2;
}

sub ends_in_loop { for (1) { } }
print scalar(my @results = ends_in_loop), "\n";

sub in_range { $_[0] == 2 .. $_[0] == 4 }
print join(' ', grep { in_range($_) } 1 .. 6), "\n";

sub First::DESTROY  { print "first\n"; bless $_[0], 'Second' }
sub Second::DESTROY { print "second\n" }
{ my $object = bless [], 'First' }
