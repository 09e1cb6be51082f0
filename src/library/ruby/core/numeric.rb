# What follows from the arithmetic of numbers, and counting.

class Numeric
  def +@ = self
  def -@ = coerce(0).then { |zero, number| zero - number }
  def <=>(other) = (0 if equal?(other) || self == other)
  def eql?(other) = self.class == other.class && self == other ? true : false
  def coerce(other) = self.class == other.class ? [other, self] : [Float(other), Float(self)]
  def integer? = false
  def real? = true
  def finite? = true
  def infinite? = nil
  def zero? = self == 0 ? true : false
  def nonzero? = (self unless zero?)
  def positive? = self > 0 ? true : false
  def negative? = self < 0 ? true : false
  def abs = self < 0 ? -self : self
  alias magnitude abs
  def abs2 = self * self
  def to_int = to_i
  def to_c = Complex.__of(self, 0)
  def i = Complex.__of(0, self)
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

  def clone(freeze: true)
    raise ArgumentError, "can't unfreeze #{self.class}" if freeze == false
    raise ArgumentError, "unexpected value for freeze: #{freeze.class}" unless freeze.nil? || freeze == true
    self
  end

  def singleton_method_added(name)
    singleton_class.remove_method(name)
    raise TypeError, "can't define singleton method \"#{name}\" for #{self.class}"
  end
  def fdiv(other) = Float(self) / other
  def quo(other) = Float === other ? fdiv(other) : Perlite.convert(self, Rational, :to_r) / other
  def div(other) = 0 == other ? raise(ZeroDivisionError, "divided by 0") : (self / other).floor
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
    return Perlite.coerced(self, :remainder, other) unless Numeric === other
    rest = self % other
    return rest unless rest != 0 && (self < 0 && other > 0 || self > 0 && other < 0)
    Float === other && other.infinite? ? self : rest - other
  end

  def step(limit = (lacks_limit = true; nil), stride = (lacks_stride = true; 1), **named, &block)
    return __count(limit, stride, &block) if block && Integer === self && Integer === limit && Integer === stride && stride != 0 && named.empty?
    unknown = named.keys - %i[to by]
    raise ArgumentError, "unknown keyword: #{unknown[0].inspect}" unless unknown.empty?
    raise ArgumentError, "to is given twice" if named.key?(:to) && !lacks_limit
    raise ArgumentError, "step is given twice" if named.key?(:by) && !lacks_stride
    raise TypeError, "step must be numeric" if stride.nil? && block
    given = [limit, stride].first([lacks_limit, lacks_stride].count(nil))
    limit, stride = named.fetch(:to, limit), named.fetch(:by, stride) || 1
    raise ArgumentError, "step can't be 0" if stride == 0
    return Perlite.step(self, limit, stride, false, &block) || self if block
    return to_enum(:step, *given, **named) { Perlite.step_count(self, limit, stride, false) } unless Numeric === stride
    shown = given.map(&:inspect) + named.map { |name, value| "#{name}: #{value.inspect}" }
    label = "#{inspect}.step#{"(#{shown.join(", ")})" unless shown.empty?}"
    Enumerator::ArithmeticSequence.__of(self, limit, stride, false, label)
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
    is_down = !(stride > 0)
    if Float === number || Float === limit || Float === stride
      return step_floats(float(number), limit && float(limit), float(stride), is_exclusive, &block)
    end
    until limit && (is_down ? number < limit : number > limit) || is_exclusive && number == limit
      yield number
      number += stride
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
    is_down = !(stride > 0)
    return Float::INFINITY unless limit
    if Float === first || Float === limit || Float === stride
      return (is_down ? first >= limit : first <= limit) ? 1 : 0 if stride.infinite?
      steps = (limit - first) / stride.to_f
      return steps > 0 ? steps : 0 unless steps.finite?
      slack = [(first.abs + limit.abs + (limit - first).abs) / stride.abs * Float::EPSILON, 0.5].min
      return [(steps + slack).floor + 1, 0].max unless is_exclusive
      return 0 if steps <= 0
      count = (steps < 1 ? 0 : (steps - slack).floor) + 1
      (is_down ? count * stride + first > limit : count * stride + first < limit) ? count + 1 : count
    else
      whole, rest = (limit - first).divmod(stride)
      [is_exclusive && rest == 0 ? whole : whole + 1, 0].max
    end
  end

  # Kernel#Integer
  def to_integer(value, radix)
    radix &&= Integer.try_convert(radix)
    text = radix || String === value ? String.try_convert(value) : nil
    return parse_whole(text, radix || 0) if text
    raise ArgumentError, "base specified for non string value" if radix
    raise TypeError, "can't convert nil into Integer" if value.nil?
    return value.to_i if Float === value
    whole = try_send(value, :to_int) rescue nil
    return whole if Integer === whole
    (text = String.try_convert(value)) ? parse_whole(text, 0) : convert(value, Integer, :to_i)
  end

  def parse_whole(text, radix)
    parse_integer(text, radix) or raise ArgumentError, "invalid value for Integer(): #{text.inspect}"
  end

  # Kernel#Float
  def to_float(value)
    raise TypeError, "can't convert #{value.inspect} into Float" if value.nil? || true.equal?(value) || false.equal?(value)
    text = String.try_convert(value) unless Numeric === value
    return convert(value, Float, :to_f) unless text
    parse_float(text) or raise ArgumentError, "invalid value for Float(): #{text.inspect}"
  end

  # The power of ten that a negative count of digits stands for, or nil if the number is too small to feel it.
  def rounding_unit(number, digits)
    10**-digits unless -digits * 3 > number.bit_length + 64 && -digits > 1000
  end

  def digit_count(digits)
    digits = integer(digits)
    raise RangeError, "integer #{digits} too #{digits < 0 ? "small" : "big"} to convert to 'int'" if digits.bit_length > 31
    digits
  end

  def rounding_mode(half)
    name = Symbol === half ? half.name : String.try_convert(half) || half.inspect
    return (half ? name.to_sym : :up) if half.nil? || %w[up even down].include?(name)
    raise ArgumentError, "invalid rounding mode: #{name}"
  end

  # Whether a size rounds up, when it is `twice_rest` halves of `unit` above `whole`.
  def rounds_up?(whole, twice_rest, unit, half)
    half = rounding_mode(half)
    twice_rest == unit ? half != :down && (half != :even || whole.odd?) : twice_rest > unit
  end
end

class << Integer
  def try_convert(value) = Perlite.try_convert(value, Integer, :to_int)

  def sqrt(number)
    number = Perlite.whole(number)
    raise Math::DomainError, 'Numerical argument is out of domain - "isqrt"' if number < 0
    Perlite.square_root(number)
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
    return to_enum(:upto, last) { self > last ? 0 : (self..last).size } unless block_given?
    number = self
    while number <= last
      yield number
      number += 1
    end
    self
  end

  def downto(last)
    return to_enum(:downto, last) { self < last ? 0 : (last.ceil..self).size } unless block_given?
    number = self
    while number >= last
      yield number
      number -= 1
    end
    self
  end

  def integer? = true
  def succ = self + 1
  alias next succ
  def pred = self - 1
  def ~ = -1 - self
  def size = [(abs.bit_length + 7) / 8, 8].max
  def denominator = 1
  def to_r = Rational.__reduced(self, 1)
  def rationalize(_error = nil) = to_r
  def lcm(other) = gcd(other) == 0 ? 0 : (self / gcd(other) * other).abs
  def gcdlcm(other) = [gcd(other), lcm(other)]
  def ceildiv(other) = -div(0 - other)
  def allbits?(mask) = self & (mask = Perlite.whole(mask)) == mask
  def anybits?(mask) = self & Perlite.whole(mask) != 0
  def nobits?(mask) = self & Perlite.whole(mask) == 0
  def ceil(digits = 0) = -(-self).floor(digits)
  def truncate(digits = 0) = self < 0 ? ceil(digits) : floor(digits)

  def coerce(other)
    return [other, self] if Integer === other
    [Float(other), to_f]
  end

  def div(other)
    return self / other if Integer === other
    Float === other || Rational === other ? super : Perlite.coerced(self, :div, other)
  end

  def divmod(other)
    return [self / other, self % other] if Integer === other
    Float === other ? to_f.divmod(other) : Perlite.coerced(self, :divmod, other)
  end

  def floor(digits = 0)
    return self if (digits = Perlite.digit_count(digits)) >= 0
    unit = Perlite.rounding_unit(self, digits)
    unit ? self - self % unit : 0
  end

  def round(digits = 0, half: nil)
    half = Perlite.rounding_mode(half) if half
    return self if (digits = Perlite.digit_count(digits)) >= 0
    unit = Perlite.rounding_unit(self, digits)
    unit ? Perlite.rounded_quotient(self, unit, half) * unit : 0
  end

  def fdiv(other)
    return to_f / other if Float === other || Integer === other && (other == 0 || bit_length <= 53 && other.bit_length <= 53)
    return Perlite.coerced(self, :fdiv, other) unless Integer === other
    # The quotient keeps enough bits to round from, and its last says whether any more are set.
    shift = 66 - (abs.bit_length - other.abs.bit_length)
    quotient, rest = shift > 0 ? (abs << shift).divmod(other.abs) : abs.divmod(other.abs << -shift)
    Math.ldexp((rest == 0 ? quotient : quotient | 1).to_f, -shift) * (negative? == other.negative? ? 1 : -1)
  end

  private

  def __count(limit, stride)
    number = self
    until stride > 0 ? number > limit : number < limit
      yield number
      number += stride
    end
    self
  end

  def __bits(first, length = nil)
    return __bit_range(first) if Range === first && length.nil?
    first = Perlite.whole(first)
    return first < 0 ? 0 : (self >> first) & 1 unless length
    length < 0 ? self >> first : (self >> first) & ((1 << length) - 1)
  end

  def __bit_range(range)
    first, last = range.begin, range.end
    return self >> first if last.nil? || first && last < first
    count = last - (first || 0) + (range.exclude_end? ? 0 : 1)
    return __bits(first, count) if first
    __bits(0, count) == 0 ? 0 : raise(ArgumentError, "The beginless range for Integer#[] results in infinity")
  end
end

class Float
  def quo(other) = self / other
  alias fdiv quo
  def coerce(other) = [Float(other), self]
  def numerator = finite? ? to_r.numerator : self
  def denominator = finite? ? to_r.denominator : 1
  def arg = nan? ? self : (self < 0 || 1 / self < 0 ? Math::PI : 0)
  alias angle arg
  alias phase arg

  def divmod(other)
    return Perlite.coerced(self, :divmod, other) unless Integer === other || Float === other
    raise ZeroDivisionError, "divided by 0" if other == 0
    rest = self % other
    [finite? && !other.infinite? ? ((self - rest) / other).round : (other.infinite? && rest != self ? -1 : (self / other).floor), rest]
  end

  def to_r
    raise FloatDomainError, to_s unless finite?
    fraction, exponent = Math.frexp(self)
    whole = Math.ldexp(fraction, 53).to_i
    exponent < 53 ? Rational.__reduced(whole, 1 << 53 - exponent) : (whole << exponent - 53).to_r
  end

  def rationalize(error = nil) = to_r.rationalize(error || (self == floor ? 0 : (abs.next_float - abs).to_r / 2))
end

class << Random
  def rand(*limit) = allocate.rand(*limit)
  def random_number(limit = 0) = allocate.random_number(limit)
  def bytes(count) = allocate.bytes(count)
  def seed = allocate.seed
  def srand(...) = Kernel.srand(...)
  def urandom(count) = File.binread("/dev/urandom", Perlite.count(count, "negative string size (or size too big)"))
  def new_seed = new.seed
end

class Random
  def random_number(limit = 0) = limit.nil? || Numeric === limit && limit <= 0 ? rand : rand(limit)
  def ==(other) = self.class == other.class && __state == other.__state

  private

  def state = __state[0]
  def left = __state[1]

  def marshal_dump
    instance_variables.each_with_object(__state) { |name, parts| parts.instance_variable_set(name, instance_variable_get(name)) }
  end

  def marshal_load(parts)
    __restore(parts)
    parts.instance_variables.each { |name| instance_variable_set(name, parts.instance_variable_get(name)) }
    self
  end
end
