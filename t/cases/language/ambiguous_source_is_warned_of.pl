use warnings;
no warnings qw(once void uninitialized reserved numeric);
$SIG{__WARN__} = sub { print $_[0] =~ s/ at \(eval.*//r };

sub known { 1 }
eval "sub { $_ }" or print $@ for
    '${time}', '@{known}', '${time[0]}', '"${time}"', '${other}',
    'rand + 3', 'rand +3', 'rand(+ 3)', 'chdir -1',
    '$x = word *word', '$x = word * word', '2 **word';

use feature 'signatures';
eval "sub (\$x) { $_ }" or print $@ for 'shift', '$_[0]', '&known', 'print @_', 'sub { shift }';
