# Rational: a fraction in its lowest terms, with its sign on top.

class Rational < Numeric
  class << self
    private :new

    def __reduced(top, bottom)
      raise ZeroDivisionError, "divided by 0" if bottom == 0
      divisor = top.gcd(bottom) * (bottom <=> 0)
      new(top / divisor, bottom / divisor)
    end

    def __convert(top, bottom, raises)
      return __reduced(top, bottom) if Integer === top && Integer === bottom
      [top, bottom].map do |part|
        if part.nil? || !part.respond_to?(:to_r)
          raise TypeError, "can't convert #{Perlite.kind_name(part)} into Rational"
        end
        String === part ? __parse(part, true) : part.to_r
      end.inject(:/)
    rescue StandardError
      raise if raises
    end

    def __parse(text, is_strict)
      found = text.delete("_").match(%r{\A\s*([-+]?\d*)(?:\.(\d+))?(?:e([-+]?\d+))?(?:/(\d+))?\s*}i)
      if is_strict && !(found.post_match.empty? && text.match?(/\d/))
        raise ArgumentError, "invalid value for convert(): #{text.inspect}"
      end
      whole, fraction, exponent, bottom = found.captures
      __reduced("#{whole}#{fraction}".to_i, (bottom || 1).to_i) * __reduced(10, 1)**(exponent.to_i - fraction.to_s.size)
    end
  end

  attr_reader :numerator, :denominator

  def initialize(top, bottom) = (@numerator, @denominator = top, bottom; freeze)

  def +(other)
    __with(other, :+) { |top, bottom| Rational.__reduced(numerator * bottom + top * denominator, denominator * bottom) }
  end

  def -(other)
    __with(other, :-) { |top, bottom| Rational.__reduced(numerator * bottom - top * denominator, denominator * bottom) }
  end

  def *(other) = __with(other, :*) { |top, bottom| Rational.__reduced(numerator * top, denominator * bottom) }
  def /(other) = __with(other, :/) { |top, bottom| Rational.__reduced(numerator * bottom, denominator * top) }
  alias quo /
  def <=>(other) = (__with(other, :<=>) { |top, bottom| numerator * bottom <=> top * denominator } if Numeric === other)
  def ==(other) = Numeric === other && (other.real? ? (self <=> other) == 0 : other == self)
  def -@ = Rational.__reduced(-numerator, denominator)
  def coerce(other) = Float === other ? [other, to_f] : [Rational(other), self]
  def hash = [numerator, denominator].hash
  def to_f = numerator.fdiv(denominator)
  def to_i = truncate
  def to_r = self
  def to_s = "#{numerator}/#{denominator}"
  def inspect = "(#{self})"
  def floor(digits = 0) = __scaled(digits) { |number| number.numerator / number.denominator }
  def ceil(digits = 0) = -(-self).floor(digits)
  def truncate(digits = 0) = negative? ? ceil(digits) : floor(digits)

  def round(digits = 0, half: nil)
    __scaled(digits) do |number|
      whole, rest = number.numerator.abs.divmod(number.denominator)
      (Perlite.rounds_up?(whole, rest * 2, number.denominator, half) ? whole + 1 : whole) * (numerator <=> 0)
    end
  end

  def **(exponent)
    exponent = exponent.numerator if Rational === exponent && exponent.denominator == 1
    return to_f**exponent unless Integer === exponent
    parts = [numerator**exponent.abs, denominator**exponent.abs]
    Rational.__reduced(*(exponent < 0 ? parts.reverse : parts))
  end

  # The simplest fraction within `error`.
  def rationalize(error = 0)
    return self if error == 0
    negative? ? -(-self).rationalize(error) : __simplest(self - error.abs.to_r, self + error.abs.to_r)
  end

  private

  def __simplest(low, high)
    return low.ceil.to_r if low.ceil < high
    whole = low.ceil - 1
    whole + 1 / __simplest(1 / (high - whole), 1 / (low - whole))
  end

  def __scaled(digits)
    return yield self if digits == 0
    scale = Rational(10)**digits
    (yield(self * scale) / scale).then { |result| digits < 0 ? result.to_i : result }
  end

  def __with(other, operator)
    return yield other.numerator, other.denominator if Integer === other || Rational === other
    raise TypeError, "#{Perlite.kind_name(other)} can't be coerced into Rational" unless other.respond_to?(:coerce)
    Float === other ? to_f.__send__(operator, other) : other.coerce(self).inject(operator)
  end
end
