echo 'a = 1; p a + 2' > sum.rb
$PERLITE --dump=insns sum.rb > insns
$PERLITE --concise -exec sum.rb | cmp - insns && echo "insns is the listing"
$PERLITE --dump=parsetree sum.rb > tree
$PERLITE --ast sum.rb | cmp - tree && echo "parsetree is the node tree"
$RUBY -e 'code = RubyVM::InstructionSequence.compile("a = 1; a + 2"); puts code.disasm; p code.eval'
$RUBY -e 'begin; RubyVM::InstructionSequence.compile("1 +"); rescue SyntaxError; p $!.class; end'
echo 'print 1' > one.pl
$PERLITE --ast one.pl 2>&1
echo "status $?"
