# Each line is a construct that --no-fuse runs as an op of perl's peephole.
use strict;
use warnings;
$SIG{__WARN__} = sub { print "warning: $_[0]" };
sub show { print join('|', map $_ // 'undef', @_), "\n" }

sub first_of { my $first = shift; my $last = pop; return ($first, $last) }
show first_of(1, 2, 3), scalar first_of(4, 5);

my ($text, $separator, $unset) = ('a-b-c', '-');
my @lexical = split /$separator/, $text;
our @global = split ' ', ' x y';
my $reference;
@$reference = split $separator, $text, 2;
show @lexical, @global, @$reference, scalar(my @counted = split /-/, $text);
{ local @global = split /-/, $text; show @global }
show @global;

my $blank = ' ';
show split($blank, ' p q'), split(/$blank/, ' p q');
'remembered' =~ /mem/;
my $empty = '';
show 'xyz' =~ /$empty/ ? 'matched' : 'the last pattern';

(my $changed = $text) =~ s/(\w)/$1/g;
show $changed, $text =~ s/(\w)/<$1>/gr, $text =~ s/$separator/+/gr, $text =~ s/-/$separator x 2/ger, $text =~ tr/a-c/A-C/r;

my %table = (a => { b => [7, 8] });
my $key = 'a';
sub same { $_[0] }
show $table{$key}{b}[1], $table{a}{ same 'b' }[0], same(\%table)->{a}{b}[0], exists $table{ same 'z' } ? 1 : 0;
push @{ $table{new}{list} }, 1;
each %table;
show scalar(keys %table), scalar(keys %{ $table{new} }), sort keys %table;

show map { index($text, $_) == -1 ? 'no' : 'yes', rindex($text, $_) >= 0 ? 'yes' : 'no' } qw(b z);
my $word = 'abcdef';
substr($word, 1, 2) = 'X';
substr($word, 3) = 'YZ';
show $word;

package Shy { use overload '.' => sub { 'dot' }, '""' => sub { 'string' } }
my $shy = bless [], 'Shy';
my $formatted = sprintf '%s%%%s', $shy, $word;
$formatted .= '!';
show $formatted, "<$shy", sprintf('[%s]', $unset);

my $reversed = '';
$reversed .= $_ for reverse 1 .. 3, 'a' .. 'c';
show $reversed, map { $_++ } 1 .. 2 for 1, 2;

open my $input, '<', \"one\ntwo\n" or die;
my $line = <$input>;
$table{line} = <$input>;
chomp($line, $table{line});
show $line, $table{line}, eof($input) ? 'end' : 'more';
show !$unset && !$empty, !$text || !$word;
