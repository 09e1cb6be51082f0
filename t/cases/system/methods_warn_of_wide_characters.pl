use IO::Handle;

$SIG{__WARN__} = sub { print "warning: ", $_[0] =~ s/ at .*//sr, "\n" };
open my $file, '>', 'wide.txt' or die;
$file->print("\x{100}");
$file->print(undef);
binmode $file, ':utf8';
$file->print("\x{100}");
