use strict;
use warnings;
use feature 'say';
use File::Spec;
use File::Spec::Functions qw(:ALL);
use File::Basename;
my $spec = 'File::Spec';
say "canonpath [$_] ", $spec->canonpath($_) for '', '.', './', './a', '/..', '/../a/../b', 'a/.', '//a', '../a', '/.', 'a/./';
say 'catdir ', join '|', catdir(), catdir(''), catdir('', ''), catdir('a', '', 'b/'), catdir('.', '..');
say 'catfile ', join '|', catfile('a'), catfile('', 'a'), catfile('./a', './b'), catfile('a', '');
say "splitpath [$_] ", join '|', splitpath($_) for 'a', '/', 'a/..', 'a/.b', '/a/b/', '..';
say 'catpath ', join '|', catpath('', 'a', 'b'), catpath('', 'a/', 'b'), catpath('', '', 'b'), catpath('v', 'a', '');
say "abs2rel @$_: ", abs2rel(@$_)
    for ['/a/b', '/'], ['/', '/a/b'], ['a/b', 'a'], ['/a/x', '/a/b/../c'], ['../x', '.'], ['/a/../b', '/a'], ['a', 'b/..'];
say 'rel2abs ', join '|', rel2abs('a', '/b'), rel2abs('/a//b'), rel2abs('..', '/b/c'), rel2abs('.', '/');
say 'no_upwards ', join '|', no_upwards(qw(. .. ... a));
{ local $ENV{PATH} = '/a::b'; say 'path ', join '|', path() }
say "[$_] ", join '|', fileparse($_), basename($_), dirname($_) for '', '.', '/', '//', '/a', 'a/', 'a//b//', './a', 'a\\b';
say join '|', basename('.pl', '.pl'), basename('a.b.c', '.c', '.b'), fileparse('a.tar.gz', '\.gz', '\.tar');
fileparse_set_fstype('MSWin32');
say join '|', fileparse('C:\\a\\b.TXT', '\.txt'), dirname('C:\\a'), dirname('a');
