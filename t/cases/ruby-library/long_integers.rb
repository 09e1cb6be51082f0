large, other = 3**40_000, -(7**9000) + 1
quotient, remainder = large.divmod(other)
p quotient * other + remainder == large, remainder <= 0, (large * other).bit_length, (large * 35).gcd(other * 21) % 1000
p large.to_s.then { [it.size, it[0, 12], it.to_i == large] }, other.to_s(16).to_i(16) == other
p Integer.sqrt(large) == 3**20_000, Integer.sqrt(large - 1) == 3**20_000 - 1
p (1..300).sum { Rational(1, it) }.then { [it.numerator % 1000, it.denominator % 1000] }, 2/3r * 9/4r, 1/2r - 1/2r
