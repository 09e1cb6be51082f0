use IO::Handle;
pipe my $in, my $out or die;
syswrite $out, 'abc';
$in->blocking(0);
$! = 0;
print read($in, my $text, 5), $!{EAGAIN} ? " would block\n" : " no error\n";
