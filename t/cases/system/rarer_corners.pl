use v5.36;
use I18N::Langinfo qw(langinfo DAY_1 ABMON_12);
use POSIX;

say langinfo(DAY_1), ' ', langinfo(ABMON_12);

open my $file, '>encoding(latin1)', 'plain' or die $!;
say join ' ', PerlIO::get_layers($file);
{
    use filetest 'access';
    say join ' ', map $_ ? 'yes' : 'no', -r 'plain', -x 'plain', -w 'absent';
}

my $name = 'NOWHERE';
{ no warnings; fileno $name; close $name; readline $name }
say exists $::{$name} ? 'made a glob' : 'made no glob';

$SIGRT{'SIGRTMIN+1'} = sub { say 'real-time signal' };
kill SIGRTMIN + 1, $$;
say eval { POSIX::fgets; 1 } // $@ =~ /^Unimplemented/;

($!, $?, $|) = (2, 256, 1);
my $inside = do { local ($!, $?, $|); join ' ', 0 + $!, $?, $| };
say "$inside, then ", 0 + $!, " $? $|";
$? = 0;

sub _ { "translated $_[0]" }
say -f 'plain' && -f _ && !-d _ ? _('file') : 'no file';
say defined *$name ? 'a glob' : 'no glob';
