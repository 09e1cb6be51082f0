# What follows from the arithmetic of numbers, and counting.

class Numeric
  def +@ = self
  def -@ = coerce(0).reduce(:-)
  def <=>(other) = (0 if equal?(other))
  def eql?(other) = self.class == other.class && self == other
  def coerce(other) = self.class == other.class ? [other, self] : [Float(other), Float(self)]
  def integer? = false
  def real? = true
  def finite? = true
  def infinite? = nil
  def zero? = self == 0
  def nonzero? = (self unless zero?)
  def positive? = self > 0
  def negative? = self < 0
  def abs = self < 0 ? -self : self
  alias magnitude abs
  def abs2 = self * self
  def to_int = to_i
  def to_c = Complex(self, 0)
  def i = Complex(0, self)
  def real = self
  def imaginary = 0
  alias imag imaginary
  def conjugate = self
  alias conj conjugate
  def arg = self < 0 ? Math::PI : 0
  alias angle arg
  alias phase arg
  def polar = [abs, arg]
  def rectangular = [self, 0]
  alias rect rectangular
  def dup = self
  def fdiv(other) = to_f / other
  def quo(other) = Float === self || Float === other ? fdiv(other) : to_r / other
  def div(other) = other == 0 ? raise(ZeroDivisionError, "divided by 0") : (self / other).floor
  def %(other) = self - other * div(other)
  alias modulo %
  def divmod(other) = [div(other), self % other]
  def numerator = to_r.numerator
  def denominator = to_r.denominator
  def floor(...) = Float(self).floor(...)
  def ceil(...) = Float(self).ceil(...)
  def round(...) = Float(self).round(...)
  def truncate(...) = Float(self).truncate(...)

  def remainder(other)
    rest = self % other
    rest != 0 && (self < 0) != (other < 0) ? rest - other : rest
  end

  def step(limit = nil, stride = nil, to: nil, by: nil, &block)
    raise ArgumentError, "step can't be 0" if (stride || by) == 0
    unless block
      keywords = { by:, to: }.compact.map { |name, value| "#{name}: #{value.inspect}" }
      shown = [limit, stride].compact.map(&:inspect) + keywords
      label = "#{inspect}.step#{"(#{shown.join(", ")})" unless shown.empty?}"
      return Enumerator::ArithmeticSequence.new(self, limit || to, stride || by || 1, false, label)
    end
    Perlite.step(self, limit || to, stride || by || 1, false, &block)
    self
  end
end

class << Perlite
  # Gives nil for a failure, unless `raises` is true.
  def converting(raises)
    raise ArgumentError, "expected true or false as exception: #{raises.inspect}" unless raises == true || raises == false
    return yield if raises
    begin
      yield
    rescue StandardError
      nil
    end
  end

  # The nearest integer to a fraction whose denominator is positive.
  def rounded_quotient(top, bottom, half)
    whole, rest = top.abs.divmod(bottom)
    (rounds_up?(whole, rest * 2, bottom, half) ? whole + 1 : whole) * (top <=> 0)
  end

  def step(number, limit, stride, is_exclusive, &block)
    if Float === number || Float === limit || Float === stride
      return step_floats(number.to_f, limit, stride.to_f, is_exclusive, &block)
    end
    if limit.nil? then (yield number; number += stride) while true
    elsif stride < 0 then (yield number; number += stride) while is_exclusive ? number > limit : number >= limit
    elsif is_exclusive then (yield number; number += stride) while number < limit
    else (yield number; number += stride) while number <= limit
    end
  end

  # Each float is computed from the first, so that errors do not add up.
  def step_floats(first, limit, stride, is_exclusive)
    count, index = step_count(first, limit, stride, is_exclusive), 0
    while index < count
      number = index == 0 ? first : first + index * stride
      overshoots = limit && (stride > 0 ? number > limit : number < limit)
      yield overshoots ? limit.to_f : number
      index += 1
    end
  end

  def step_count(first, limit, stride, is_exclusive)
    return Float::INFINITY unless limit
    if Float === first || Float === limit || Float === stride
      steps = (limit - first) / stride.to_f
      return steps > 0 ? steps : 0 if steps.infinite?
      slack = [(first.abs + limit.abs + (limit - first).abs) / stride.abs * Float::EPSILON, 0.5].min
      [is_exclusive ? (steps - slack).ceil : (steps + slack).floor + 1, 0].max
    else
      whole, rest = (limit - first).divmod(stride)
      [is_exclusive && rest == 0 ? whole : whole + 1, 0].max
    end
  end

  # Whether a size rounds up, when it is `twice_rest` halves of `unit` above `whole`.
  def rounds_up?(whole, twice_rest, unit, half)
    raise ArgumentError, "invalid rounding mode: #{half}" unless [nil, :up, :even, :down].include?(half = half&.to_sym)
    twice_rest == unit ? half != :down && (half != :even || whole.odd?) : twice_rest > unit
  end
end

class << Integer
  def try_convert(value) = Perlite.try_convert(value, Integer, :to_int)

  def sqrt(number)
    raise Math::DomainError, 'Numerical argument is out of domain - "isqrt"' if number < 0
    Perlite.square_root(number.to_int)
  end
end

class Integer
  def times
    return to_enum(:times) { self < 0 ? 0 : self } unless block_given?
    index = 0
    while index < self
      yield index
      index += 1
    end
    self
  end

  def upto(last)
    return to_enum(:upto, last) { (self..last).size } unless block_given?
    number = self
    while number <= last
      yield number
      number += 1
    end
    self
  end

  def downto(last)
    return to_enum(:downto, last) { (last.ceil..self).size } unless block_given?
    number = self
    while number >= last
      yield number
      number -= 1
    end
    self
  end

  def divmod(other) = Integer === other ? [self / other, self % other] : [div(other), self % other]
  def between?(low, high) = self >= low && self <= high
  def integer? = true
  def succ = self + 1
  alias next succ
  def pred = self - 1
  def ~ = -1 - self
  def size = [(bit_length + 8) / 8, 8].max
  def denominator = 1
  def to_r = Rational(self, 1)
  def rationalize(_ = nil) = to_r
  def lcm(other) = self == 0 || other == 0 ? 0 : (self / gcd(other) * other).abs
  def gcdlcm(other) = [gcd(other), lcm(other)]
  def ceildiv(other) = -(-self).div(other)
  def allbits?(mask) = self & mask == mask
  def anybits?(mask) = self & mask != 0
  def nobits?(mask) = self & mask == 0
  def floor(digits = 0) = digits >= 0 ? self : self - self % 10**-digits
  def ceil(digits = 0) = -(-self).floor(digits)
  def truncate(digits = 0) = self < 0 ? ceil(digits) : floor(digits)

  def round(digits = 0, half: nil)
    return self if digits >= 0
    unit = 10**-digits
    whole, rest = abs.divmod(unit)
    (Perlite.rounds_up?(whole, rest * 2, unit, half) ? whole + 1 : whole) * unit * (self <=> 0)
  end

  def fdiv(other)
    return to_f / other unless Integer === other && (excess = [bit_length, other.bit_length].max - 1000) > 0
    (self >> excess).to_f / (other >> excess)
  end

  private

  def __bits(first, length = 1)
    first, length = first.begin, first.end && first.size if Range === first
    length ? (self >> first) & ((1 << length) - 1) : self >> first
  end
end

class Float
  def quo(other) = self / other

  def to_r
    fraction, exponent = Math.frexp(self)
    Math.ldexp(fraction, 53).to_i * Rational(2)**(exponent - 53)
  end

  def rationalize(error = nil) = to_r.rationalize(error || (abs.next_float - abs).to_r / 2)
end

class << Random
  def rand(*limit) = allocate.rand(*limit)
  alias random_number rand
  def bytes(count) = allocate.bytes(count)
  def seed = allocate.seed
  def srand(...) = Kernel.srand(...)
  def new_seed = new.seed
end
