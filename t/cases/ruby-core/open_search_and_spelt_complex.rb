p (..100).bsearch { it >= -37 }, (...5).bsearch { it >= 4 }, (..9).bsearch { -20 <=> it }
p %w[1_000 -1.5e3 2+3i 1/2-i i 12i 1.5e1+2e-1i none].map(&:to_c)
p (1..5).each_slice(2).size, (1..).each_slice(2).size, [1, 2].each.cycle(2).size, (1..2).cycle.size
