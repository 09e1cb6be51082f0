cat > config.pl <<'PERL'
package Settings;
use fields qw(level);
our $settings = fields::new('Settings');
sub AUTOLOAD {
    (my $field = our $AUTOLOAD) =~ s/.*://;
    return $settings->{$field} if defined $settings->{$field};
    return '';
}
print "done\n";
PERL
$PERL -w config.pl 2>&1
