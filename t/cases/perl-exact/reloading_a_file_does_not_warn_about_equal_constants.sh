cat > Limits.pm <<'PERL'
package Limits;
use warnings;
use constant { LOW => 1, HIGH => 9 };
use constant NAME => 'limits';
1;
PERL
$PERL -I. -e 'require Limits; delete $INC{"Limits.pm"}; require Limits; print Limits::HIGH(), "\n"' 2>&1
