p (1..9).step, (1..9).step(2), (1..9) % 2
p ("a".."e").step(2), ("a".."e") % 2
p (("a".."e") % 2).to_a
p (1..9).step(2).to_s.start_with?("#<Enumerator::ArithmeticSequence")
