# needs: Moose
package Pet { use Moose; use Scalar::Util 'blessed'; no Moose }
print join(' ', map { Pet->can($_) ? $_ : '-' } qw(blessed confess has)), "\n";
