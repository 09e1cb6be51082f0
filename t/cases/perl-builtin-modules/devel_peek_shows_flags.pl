use Devel::Peek;

my $file = "peek.txt";
open STDERR, '>', $file or die;
my $text = '12';
Dump $text;
my $sum = $text + 1;
Dump $text;
close STDERR;
open my $dump, '<', $file or die;
print join(' ', /\b(p?[INP]OK)\b/g), "\n" for grep /FLAGS/, <$dump>;
print Devel::Peek::CvGV(\&Dump), "\n";
