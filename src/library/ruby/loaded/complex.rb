# Complex: a real part and an imaginary one, each any real number.

class Complex < Numeric
  DIGITS = /\d++(?:_\d++)*+/
  NUMBER = %r{(?:#{DIGITS}(?:\.#{DIGITS})?|\.#{DIGITS})(?:[eE][-+]?#{DIGITS})?(?:/#{DIGITS})?}
  SPELLING = /\A\s*(?:([-+]?#{NUMBER}?)[ijIJ]|([-+]?#{NUMBER})(?:@([-+]?#{NUMBER})|([-+]#{NUMBER}?)[ijIJ])?)/
  private_constant :DIGITS, :NUMBER, :SPELLING

  class << self
    undef new, allocate

    def __of(real, imaginary) = Perlite.allocate(Complex).__send__(:__fill, real, imaginary)
    def rectangular(real, imaginary = 0) = __of(__real(real), __real(imaginary))
    alias rect rectangular

    def polar(size, angle = 0)
      size, angle = __real(size), __real(angle)
      return __of(size, 0) if size.equal?(0) || angle.equal?(0)
      return __of(-size, 0) if angle.eql?(Math::PI)
      return __of(0, size) if angle.eql?(Math::PI / 2)
      __of(size * Math.cos(angle), size * Math.sin(angle))
    end

    # Kernel#Complex, with one or two parts.
    def __convert(*parts)
      raise TypeError, "can't convert nil into Complex" if parts.any?(nil)
      parts.map! { |part| String === part ? __parse(part) : part }
      real, imaginary = parts.map { |part| Complex === part && part.imaginary.equal?(0) ? part.real : part }
      return real if Complex === real && imaginary.equal?(0)
      return Numeric === real ? (real.real? ? __of(real, 0) : real) : Perlite.convert(real, Complex, :to_c) unless imaginary
      return real + imaginary * I if Numeric === real && Numeric === imaginary && !(real.real? && imaginary.real?)
      rect(real, imaginary)
    end

    # String#to_c
    def __parse_start(text)
      found = __match(text)
      found ? __spelt(found) : __of(0, 0)
    end

    private

    def __real(number)
      return number.real if Complex === number && number.imaginary == 0
      Numeric === number && number.real? ? number : raise(TypeError, "not a real")
    end

    def __match(text)
      raise Encoding::CompatibilityError, "ASCII incompatible encoding: #{text.encoding}" unless text.encoding.ascii_compatible?
      SPELLING.match(text.b)
    end

    def __parse(text)
      found = __match(text)
      raise ArgumentError, "string contains null byte" if text.include?("\0")
      raise ArgumentError, "invalid value for convert(): #{text.inspect}" unless found&.post_match&.strip == ""
      __spelt(found)
    end

    def __spelt(found)
      lone, real, angle, imaginary = found.captures.map { |part| part && __number(part) }
      angle ? polar(real, angle) : __of(real || 0, lone || imaginary || 0)
    end

    def __number(text)
      case text
      when "", "+", "-" then "#{text}1".to_i
      when %r{/} then text.to_r
      when /[.eE]/ then text.to_f
      else text.to_i
      end
    end
  end

  undef %, <, <=, >, >=, between?, clamp, div, divmod, floor, ceil, modulo, remainder, round, step, truncate, i
  undef positive?, negative?

  def real = @__real
  def imaginary = @__imaginary
  alias imag imaginary
  def real? = false
  def rectangular = [real, imag]
  alias rect rectangular
  def polar = [abs, arg]
  def abs = Math.hypot(real.to_f, imag.to_f)
  alias magnitude abs
  def abs2 = real * real + imag * imag
  def arg = Math.atan2(imag.to_f, real.to_f)
  alias angle arg
  alias phase arg
  def conjugate = Complex.__of(real, -imag)
  alias conj conjugate
  def -@ = Complex.__of(-real, -imag)
  def +(other) = __termwise(other, :+)
  def -(other) = __termwise(other, :-)
  def /(other) = __divided(other, :quo)
  alias quo /
  def fdiv(other) = __divided(other, :fdiv)
  def hash = [Complex, real, imag].hash
  def finite? = real.finite? && imag.finite?
  def infinite? = (1 if real.infinite? || imag.infinite?)
  def denominator = real.denominator.lcm(imag.denominator)
  def numerator = Complex.__of(*rect.map { |part| part.numerator * (denominator / part.denominator) })
  def to_c = self
  def to_i = __real_only("Integer").to_i
  def to_f = __real_only("Float").to_f
  def to_r = (Float === imag && imag == 0 ? real : __real_only("Rational")).to_r
  def rationalize(*error) = __real_only("Rational").rationalize(*error)
  def to_s = __spell(&:to_s)
  def inspect = Perlite.ascii("(#{__spell(&:inspect)})")

  def ==(other)
    is_equal = if Complex === other then real == other.real && imag == other.imag
               elsif __real?(other) then real == other && imag == 0
               else other == self
               end
    is_equal ? true : false
  end

  def eql?(other) = Complex === other && real.class == other.real.class && imag.class == other.imag.class && self == other

  def <=>(other)
    return unless Numeric === other && imag == 0
    Complex === other ? (real <=> other.real if other.imag == 0) : (real <=> other if other.real?)
  end

  def coerce(other)
    return [other, self] if Complex === other
    __real?(other) ? [Complex.__of(other, 0), self] : raise(TypeError, "#{other.class} can't be coerced into Complex")
  end

  def *(other)
    return Complex.__of(real * other, imag * other) if __real?(other)
    return Perlite.coerced(self, :*, other) unless Complex === other
    Complex.__of(__product(real, other.real) - __product(imag, other.imag),
                 __product(real, other.imag) + __product(imag, other.real))
  end

  def **(exponent)
    exponent = exponent.real if Complex === exponent && exponent.imag.equal?(0)
    exponent = exponent.numerator if Rational === exponent && exponent.denominator == 1
    return Complex.__of(1, 0) if exponent.equal?(0)
    return Complex.__of(0, 0) if self == 0 && Numeric === exponent
    return __whole_power(exponent) if Integer === exponent && exponent.bit_length < 62
    return Complex.polar(abs**exponent, arg * exponent) if __real?(exponent)
    return Perlite.coerced(self, :**, exponent) unless Complex === exponent
    logarithm = Complex.__of(Math.log(abs), arg) * exponent
    Complex.polar(Math.exp(logarithm.real), logarithm.imag)
  end
  alias pow **

  private

  def marshal_dump = rect
  def __real?(number) = Numeric === number && number.real?

  def __fill(real, imaginary)
    @__real = real
    @__imaginary = imaginary
    freeze
  end

  def __real_only(type)
    Float === imag || imag != 0 ? raise(RangeError, "can't convert #{self} into #{type}") : real
  end

  def __termwise(other, operator)
    return Complex.__of(real.__send__(operator, other.real), imag.__send__(operator, other.imag)) if Complex === other
    __real?(other) ? Complex.__of(real.__send__(operator, other), imag) : Perlite.coerced(self, operator, other)
  end

  # Zero times infinity is taken to be zero.
  def __product(left, right)
    return left * right unless left == 0 || right == 0
    [left, right].map { |factor| Float === factor && factor.infinite? ? factor.infinite?.to_f : factor }.inject(:*)
  end

  def __divided(other, operator)
    return Perlite.coerced(self, operator, other) unless Complex === other || __real?(other)
    parts, divisor = Complex === other ? __rotated(other, operator) : [rect, other]
    parts.map! { |part| part.__send__(operator, divisor) }
    Complex.__of(*parts.map { |part| Rational === part && part.denominator == 1 ? part.numerator : part })
  end

  # The parts of a quotient, and the real number to divide them by. Scaling by the larger part avoids overflow.
  def __rotated(other, operator)
    if other.real.abs > other.imag.abs
      ratio = other.imag.__send__(operator, other.real)
      [[real + imag * ratio, imag - real * ratio], other.real * (1 + ratio * ratio)]
    else
      ratio = other.real.__send__(operator, other.imag)
      [[real * ratio + imag, imag * ratio - real], other.imag * (1 + ratio * ratio)]
    end
  end

  def __whole_power(exponent)
    return (Rational(1) / self)**-exponent if exponent < 0
    exponent.digits(2).reverse.drop(1).inject(self) { |power, bit| bit == 1 ? power * power * self : power * power }
  end

  def __spell
    is_negative = Float === imag ? imag.to_s.start_with?("-") : imag < 0
    first, size = yield(real), yield(imag.abs)
    Perlite.ascii("#{first}#{is_negative ? "-" : "+"}#{size}#{"*" unless size.match?(/\d\z/)}i")
  end

  I = __of(0, 1)
end
