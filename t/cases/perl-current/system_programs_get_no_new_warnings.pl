use warnings;
$SIG{__WARN__} = sub { print "warning: $_[0]" };
eval qq{#line 1 "$_"\nmy \$x; my \$is_set = !\$x eq 'a'} for '/usr/bin/tool', 'tool';
