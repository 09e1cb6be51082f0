use warnings;
$SIG{__WARN__} = sub { print $_[0] =~ s/ at \(eval.*//r };
package Nothing { sub TIESCALAR { bless [] } sub FETCH { undef } }
eval "$_; 1" or print $@ =~ s/ at \(eval.*//sr, "\n" for split /\n/, <<'END';
my %h; for my $i (0) { $h{ $i % 2 } -= $h{ $i % 2 } >> 1 }
my %h; my $text = 'a'; $text =~ s/(a)/$h{$1}/g
my %h; 'a' =~ /(a)/; my $text = "<$h{$1}>"
tie my $tied, 'Nothing'; my $sum = $tied + 1
my $text = 'a'; $text =~ tr/a/bc/; $text =~ tr/ab/cd/d; $text =~ tr/a-c/d/d
my @fields = split /,/g, 'a'
my $text = "a\E"; $text = "\Qa\E"
my $text = 'a'; $text =~ s/(a)/\1/e
my $is_old = $[ < 5
our @list; @list =~ /a/; my $list = []; @$list =~ /a/
our $twice; { our $twice } my $sub = sub { our $twice }
my $masked; our $masked
{ our $elsewhere } use strict; $elsewhere = 1
my $upper = uc chr 0xD800; $upper = lc chr 0x110000
sub two ($$) { } sub one ($) { } *one = \&two
time; my $text = "@DB::args"
opendir my $folder, '.'; open $folder, '<file'
END
