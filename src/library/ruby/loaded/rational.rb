# Rational: a fraction in its lowest terms, with its sign on top.

class Rational < Numeric
  DIGITS = /\d++(?:_\d++)*+/
  DECIMAL = /(?=\.?\d)(#{DIGITS})?(?:\.(#{DIGITS})?)?(?:[eE]([-+]?#{DIGITS}))?/
  SPELLING = %r{\A\s*([-+])?#{DECIMAL}(?:/#{DECIMAL})?}
  private_constant :DIGITS, :DECIMAL, :SPELLING

  class << self
    undef new, allocate

    def __reduced(top, bottom)
      raise ZeroDivisionError, "divided by 0" if bottom == 0
      divisor = bottom < 0 ? -top.gcd(bottom) : top.gcd(bottom)
      Perlite.allocate(Rational).__fill(top / divisor, bottom / divisor)
    end

    # Kernel#Rational
    def __convert(top, bottom)
      return __reduced(top, bottom) if Integer === top && Integer === bottom
      raise TypeError, "can't convert nil into Rational" if top.nil? || bottom.nil?
      top, bottom = __operand(top), __operand(bottom)
      return Perlite.convert(top, Rational, :to_r) if bottom.equal?(1) && !(Complex === top)
      top, bottom = [top, bottom].map { |part| Numeric === part ? part : Perlite.convert(part, Rational, :to_r) }
      (Integer === top ? top.to_r : top) / bottom
    end

    # String#to_r
    def __parse_start(text)
      found = SPELLING.match(text.b)
      found ? __spelt(found) : __reduced(0, 1)
    end

    private

    def __operand(value)
      case value
      when Complex then value.imaginary.equal?(0) ? __operand(value.real) : value
      when Float then value.to_r
      when Numeric then value
      when String then __parse(value)
      else __coerced(value)
      end
    end

    def __coerced(value)
      whole = Integer.try_convert(value) rescue nil
      text = String.try_convert(value) unless whole
      whole || (text ? __parse(text) : value)
    end

    def __parse(text)
      raise ArgumentError, "string contains null byte" if text.b.include?("\0")
      found = SPELLING.match(text.b)
      raise ArgumentError, "invalid value for convert(): #{text.inspect}" unless found&.post_match&.strip == ""
      __spelt(found)
    end

    def __spelt(found)
      sign, *parts = found.captures
      size = __decimal(*parts.first(3))
      size /= __decimal(*parts.last(3)) if parts.last(3).any?
      sign == "-" ? -size : size
    end

    def __decimal(whole, fraction, exponent)
      fraction = fraction.to_s.delete("_")
      __reduced("#{whole}#{fraction}".to_i, 1) * __reduced(10, 1)**(exponent.to_i - fraction.size)
    end
  end

  def numerator = @__top
  def denominator = @__bottom
  def -@ = Rational.__reduced(-@__top, @__bottom)
  def abs = Rational.__reduced(@__top.abs, @__bottom)
  alias magnitude abs
  def positive? = @__top > 0
  def negative? = @__top < 0
  def zero? = @__top == 0
  def hash = [Rational, @__top, @__bottom].hash
  def to_f = @__top.fdiv(@__bottom)
  def to_i = @__top < 0 ? -(-@__top / @__bottom) : @__top / @__bottom
  def to_r = self
  def to_s = Perlite.ascii("#{@__top}/#{@__bottom}")
  def inspect = Perlite.ascii("(#{self})")
  def fdiv(other) = other == 0 ? self / 0.0 : (self / other).then { |ratio| Rational === ratio ? ratio.to_f : ratio }
  def floor(digits = 0) = __scaled(digits) { |top, bottom| top / bottom }
  def ceil(digits = 0) = __scaled(digits) { |top, bottom| -(-top / bottom) }
  def truncate(digits = 0) = negative? ? ceil(digits) : floor(digits)

  def +(other) = __with(other, :+) { |top, bottom| __sum(top, bottom) }
  def -(other) = __with(other, :-) { |top, bottom| __sum(-top, bottom) }
  def *(other) = __with(other, :*) { |top, bottom| __product(top, bottom) }
  def /(other) = __with(other, :/) { |top, bottom| Rational.__reduced(@__top * bottom, @__bottom * top) }
  alias quo /

  def <=>(other)
    return unless other.respond_to?(:coerce)
    __with(other, :<=>) { |top, bottom| @__top * bottom <=> top * @__bottom }
  end

  def ==(other)
    case other
    when Integer, Rational then @__top == other.numerator && @__bottom == other.denominator
    when Float then to_f == other
    else other == self ? true : false
    end
  end

  def coerce(other)
    case other
    when Integer, Rational then [other.to_r, self]
    when Float then [other, to_f]
    when Complex then other.imaginary.equal?(0) ? [Rational(other.real), self] : [other, Complex(self, 0)]
    else raise TypeError, "#{other.class} can't be coerced into Rational"
    end
  end

  def round(digits = 0, half: nil)
    __scaled(digits) { |top, bottom| Perlite.rounded_quotient(top, bottom, half) }
  end

  def **(exponent)
    exponent = exponent.numerator if Rational === exponent && exponent.denominator == 1
    return self if @__top == 1 && @__bottom == 1 && Rational === exponent
    return exponent < 0 ? 1 / self : self if zero? && Rational === exponent
    return to_f**exponent if Float === exponent || Rational === exponent
    return Perlite.coerced(self, :**, exponent) unless Integer === exponent
    top, bottom = @__top**exponent.abs, @__bottom**exponent.abs
    exponent < 0 ? Rational.__reduced(bottom, top) : Rational.__reduced(top, bottom)
  end
  alias pow **

  # The simplest fraction within `error`.
  def rationalize(error = 0)
    return self if error == 0
    negative? ? -(-self).rationalize(error) : __simplest(self - error.abs.to_r, self + error.abs.to_r)
  end

  def __fill(top, bottom)
    @__top = top
    @__bottom = bottom
    freeze
  end

  private

  def marshal_dump = [@__top, @__bottom]

  # These two cancel before they multiply, since finding a common divisor is cheap only if one number is short.
  def __sum(top, bottom)
    common = @__bottom.gcd(bottom)
    own = @__bottom / common
    sum = @__top * (bottom / common) + top * own
    common = sum.gcd(common)
    Perlite.allocate(Rational).__fill(sum / common, own * (bottom / common))
  end

  def __product(top, bottom)
    first, second = @__top.gcd(bottom), top.gcd(@__bottom)
    Perlite.allocate(Rational).__fill((@__top / first) * (top / second), (@__bottom / second) * (bottom / first))
  end

  def __simplest(low, high)
    return low.ceil.to_r if low.ceil < high
    whole = low.ceil - 1
    whole + 1 / __simplest(1 / (high - whole), 1 / (low - whole))
  end

  # The block makes an integer of a numerator and a denominator.
  def __scaled(digits)
    raise TypeError, "not an integer" unless Integer === digits
    return yield @__top, @__bottom if digits == 0
    scale = 10**digits.abs
    digits > 0 ? Rational.__reduced(yield(@__top * scale, @__bottom), scale) : yield(@__top, @__bottom * scale) * scale
  end

  def __with(other, operator)
    return yield other.numerator, other.denominator if Integer === other || Rational === other
    Float === other ? to_f.__send__(operator, other) : Perlite.coerced(self, operator, other)
  end
end
