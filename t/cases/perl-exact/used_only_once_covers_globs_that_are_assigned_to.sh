cat > once.pl <<'PERL'
use warnings;
package Shape;
sub area { 1 }
*size = \&area;
PERL
$PERL once.pl 2>&1
