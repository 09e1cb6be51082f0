use strict;
use warnings;
use feature 'say';
use Config qw(%Config config_vars);
use File::Glob qw(:bsd_glob);
my %number;
@number{ split ' ', $Config{sig_name} } = split ' ', $Config{sig_num};
say "@Config{qw(version ivsize path_sep d_fork)} @number{qw(ZERO TERM IOT)}";
config_vars(qw(intsize :nvsize nothing));
eval { $Config{ivsize} = 4 } or print $@;
$ENV{NUMBER} = [];
say ref $ENV{NUMBER} || 'a string';
{ local %ENV = (ONLY => 1); print `/usr/bin/env` }
{ local $ENV{NUMBER} = 2; print `echo \$NUMBER` }
delete $ENV{$_} for grep $_ ne 'NUMBER', keys %ENV;
say scalar(keys %ENV), ' ', join ',', keys %ENV;
open my $file, '>', $_ for 'a b.x', 'B.x';
say join '|', glob('a b*'), bsd_glob('{b,c}.x', GLOB_BRACE | GLOB_NOCHECK), bsd_glob('b*', GLOB_NOCASE);
