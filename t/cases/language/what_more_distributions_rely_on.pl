use strict;
use warnings;

{
    use utf8;
    print join(' ', map { 0 + utf8::is_utf8($_) } qw(a é), qw(b c)), "\n";
}

BEGIN {
    no strict 'refs';
    my %values = (ON => 1, OFF => 0);
    while (my ($name, $value) = each %values) { *$name = sub () { $value } }
}
print ON + 1, OFF ? " on\n" : " off\n";
my $counted = 1;
my $counter = \$counted;
my $current = sub () { $counted };
$$counter++;
print $current->(), "\n";

package Noting {
    use parent 'IO::File';
    sub open { print "opening with $_[2]\n"; shift->SUPER::open(@_) }
}
print ref Noting->new($0, 'r'), "\n";

open my $script, '<', $0 or die;
for my $read (sub { read $script, my $text, 1 }, sub { sysread $script, my $text, 1 }) {
    $! = 1;
    $read->();
    print $! + 0, "\n";
}

use Hash::Util 'lock_hash';
my %locked = (key => 1);
lock_hash %locked;
eval { %locked = () };
print $@ =~ s/ at .*//r;

BEGIN { no strict 'refs'; *{'Importing::shared'} = \${'Exporting::shared'} }
$Exporting::shared = 1;

sub lock { print "not the keyword\n" }
lock $counted;

@Derived::ISA = 'Noting';
print main->can('Derived::SUPER::open') == \&Noting::open ? "found above\n" : "not found\n";

open my $input, '<&=', 0 or die;
open $input, '<', $0 or die;
print fileno $input, ' ', scalar <STDIN>;

require B;
END { print "second\n" }
END { print "first\n"; push @{ B::end_av()->object_2svref }, sub { print "last\n" } }
