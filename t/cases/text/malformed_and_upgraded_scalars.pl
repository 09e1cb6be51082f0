use feature 'evalbytes';
no warnings;

open my $in, '<:utf8', \"\xC1\xAF" or die;
read $in, my $overlong, 2;
print utf8::downgrade($overlong, 1) ? "laundered\n" : "refused\n";

my $pattern = qr/X/i;
utf8::upgrade($$pattern);
print "$pattern\n";

{ use utf8; print evalbytes("length '\xC3\xA9'"), "\n" }
