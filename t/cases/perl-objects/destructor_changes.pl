# An object gets the destructor that its class has when it goes, whatever the class had before.
use strict;
use warnings;
no warnings qw(redefine once);

sub release { my $object = bless [], 'Thing'; $_[0]->() if @_; undef $object; print "released\n" }

release();
*Base::AUTOLOAD = eval 'package Base; sub { print "autoloaded $Base::AUTOLOAD\n" }';
release(sub { @Thing::ISA = 'Base' });
release();
release(sub { *Base::DESTROY = sub { print "inherited\n" } });
release(sub { *Thing::DESTROY = sub { print "own\n" } });
release(sub { eval 'sub Thing::DESTROY { print "redefined\n" }' });
release(sub { delete $Thing::{DESTROY} });
release(sub { @Thing::ISA = () });

sub Node::DESTROY { print "node $_[0][0]\n" }
my $tree = bless ['root', map { bless [$_, bless ["$_ leaf"], 'Node'], 'Node' } qw(a b c)], 'Node';
undef $tree;
