package Ruby;

sub _sub_calling {
    my $proc = shift;
    return sub { Ruby::send($proc, 'call', @_) };
}

package Ruby::Object;

use overload
    '""'     => sub { Ruby::send($_[0], 'to_s') },
    'bool'   => sub { 1 },
    '=='     => sub { Ruby::send($_[0], '==', $_[1]) },
    '!='     => sub { Ruby::send($_[0], '!=', $_[1]) },
    fallback => 1;

sub can {
    my ($self, $name) = @_;
    return UNIVERSAL::can($self, $name) unless ref $self && Ruby::send($self, 'respond_to?', $name);
    return sub { Ruby::send(shift, $name, @_) };
}

sub DESTROY { }

package Ruby::Exception;

our @ISA = 'Ruby::Object';
use overload '""' => sub { ${ $_[0] } }, fallback => 1;

1;
