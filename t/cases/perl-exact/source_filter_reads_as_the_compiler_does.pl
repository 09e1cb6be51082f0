package Swap;
use Filter::Util::Call;
BEGIN { our $word = 'one' }
sub import {
    filter_add(sub { my $status = filter_read(); $main::lines++; s/WORD/$word/g; $status });
}
sub unimport { filter_del() }
BEGIN { $INC{'Swap.pm'} = 1 }

package Shout;
use Filter::Util::Call;
sub import { filter_add(sub { my $status = filter_read(); s/\bthree\b/THREE/g; $status }) }
sub unimport { filter_del() }
BEGIN { $INC{'Shout.pm'} = 1 }

package main;
use Swap;
print "WORD\n";
BEGIN { $Swap::word = 'two'; print "$main::lines lines read\n" }
print "WORD; in a string
that goes on; }
for WORD lines\n";
print <<FIRST, <<~SECOND;
a; WORD
FIRST
    b } WORD
    SECOND

=pod

Not code; WORD

=cut

my %h = (
    s   # a; comment
      => 'WORD',
    deep => { key => q{;
WORD} },
);
print $h{deep}
    {key}, " $h{s}\n";
($_ = 'a;') =~ s{;}
                {WORD};
print "$_\n";
format STDOUT =
@<<<; WORD
$_
.
write;
BEGIN {
    $Swap::word = 'three';
}
print "WORD on line ", __LINE__, "\n";
use Shout;
print "WORD\n";
print <DATA>;
__DATA__
WORD three
