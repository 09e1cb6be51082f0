# The op classes of B, over the tree that --concise lists. Only the tree is on show, and not the order of execution.
package B::OP;

use overload '${}' => sub { \builtin::refaddr(&_node) }, fallback => 1;

my %parents = (
    UNOP => 'OP', UNOP_AUX => 'UNOP', BINOP => 'UNOP', LOGOP => 'UNOP', LISTOP => 'BINOP', LOOP => 'LISTOP',
    PMOP => 'LISTOP', SVOP => 'OP', PVOP => 'OP', METHOP => 'UNOP', COP => 'OP',
);
@{"B::${_}::ISA"} = "B::$parents{$_}" for keys %parents;
@B::OP::ISA = 'B::OBJECT';

# The tree is built when it is first looked at, since most callers only ask whether there is one.
sub _root { bless { code => $_[0] }, 'B::OP::Root' }
sub _node { $_[0]{node} //= B::_op_tree($_[0]{code}) }

package B::OP::Root {
    our @ISA = 'B::UNOP';
    use overload '${}' => sub { \builtin::refaddr($_[0]{code}) }, fallback => 1;
}

sub _null { bless \(my $address = 0), 'B::NULL' }

sub _kid {
    my ($parent, $index) = @_;
    my $node = _node($parent)->{kids}[$index] // return _null;
    return bless { node => $node, parent => $parent, index => $index }, "B::$node->{class}";
}

sub name     { &_node->{name} }
sub desc     { &_node->{desc} }
sub ppaddr   { 'PL_ppaddr[OP_' . uc(&name) . ']' }
sub flags    { &_node->{flags} }
sub parent   { $_[0]{parent} // _null }
sub sibling  { $_[0]{parent} ? _kid($_[0]{parent}, $_[0]{index} + 1) : _null }
sub moresib  { ${ &sibling } ? 1 : 0 }

sub B::UNOP::first      { _kid($_[0], 0) }
sub B::BINOP::last      { _kid($_[0], $#{ &_node->{kids} }) }
sub B::LISTOP::children { scalar @{ &_node->{kids} } }
sub B::SVOP::sv         { B::svref_2object(&_node->{target}) }
sub B::SVOP::gv         { &B::SVOP::sv }
sub B::METHOP::meth_sv  { &B::SVOP::sv }

sub _walk {
    my ($op, $method) = @_;
    $op->$method;
    _walk(_kid($op, $_), $method) for 0 .. $#{ _node($op)->{kids} };
}

1;
