use strict;
use warnings;

mkdir 'folder' or die $!;
opendir my $folder, 'folder' or die $!;
open my $file, '>', "folder/$_" or die $! for qw(a b c);
print join(' ', sort(readdir $folder)), "\n";

rewinddir $folder;
scalar readdir $folder;
my ($place, $next) = (telldir $folder, scalar readdir $folder);
my @rest = readdir $folder;
seekdir $folder, $place;
print readdir($folder) eq $next ? "same\n" : "other\n";
