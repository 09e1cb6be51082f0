# Powers, roots and logarithms of BigDecimal. They work on integers that stand for a fixed number of decimal places.
#
# Newer versions of the gem bring their own. Each name here is its own alias, so that replacing it gives no warning.

module BigMath
  class << self
    def log(number, digits)
      number, digits = __arguments(number, digits, :log)
      raise Math::DomainError, "Negative argument for log" if number < 0
      return BigDecimal.__special(number.zero? ? -3 : number.sign) if number.zero? || !number.finite?
      places = digits + 20 + number.n_significant_digits + number.exponent.abs.to_s.size
      unit = 10**places
      fixed = __log(number._decimal_shift(places - number.exponent).to_i, unit) + number.exponent * __log(10 * unit, unit)
      number == 1 ? BigDecimal(0) : BigDecimal.__of(fixed, -places).mult(1, digits)
    end

    def exp(number, digits)
      number, digits = __arguments(number, digits, :exp)
      return number.sign < 0 ? BigDecimal(0) : BigDecimal.__special(number.sign) if !number.finite? || number.exponent > 20
      unit = 10**(places = digits + 40)
      tens, rest = number._decimal_shift(places).to_i.divmod(__log(10 * unit, unit))
      term = unit
      sum = unit + (1..).lazy.map { |count| term = term * rest / unit / count }.take_while(&:positive?).sum
      BigDecimal.__of(sum, tens - places).mult(1, digits)
    end
    %i[log exp].each { |name| alias_method name, name }

    private

    def __arguments(number, digits, name)
      raise ArgumentError, "Zero or negative precision for #{name}" if (digits = Perlite.integer(digits)) <= 0
      raise Math::DomainError, "Complex argument for BigMath.#{name}" if Complex === number
      raise ArgumentError, "#{number.inspect} can't be coerced into BigDecimal" unless Numeric === number
      [BigDecimal(number, Rational === number ? digits + 16 : 0), digits]
    end

    # Eight square roots bring the number near 1, where the series of atanh is short.
    def __log(fixed, unit)
      8.times { fixed = Integer.sqrt(fixed * unit) }
      power = (fixed - unit).abs * unit / (fixed + unit)
      square = power * power / unit
      sum = (1..).step(2).lazy.map { |odd| (power / odd).tap { power = power * square / unit } }.take_while(&:positive?).sum
      512 * sum * (fixed <=> unit)
    end
  end
end

class BigDecimal
  def sqrt(digits)
    digits = Perlite.count(digits, "Negative precision for sqrt").nonzero? || n_significant_digits + 16
    raise FloatDomainError, nan? ? "sqrt of 'NaN'(Not a Number)" : "sqrt of negative value" if nan? || self < 0
    return self if @__digits == 0
    shift = 2 * digits + 4 + @__power % 2
    BigDecimal.__of(Integer.sqrt(@__digits * 10**shift), (@__power - shift) / 2).mult(1, digits)
  end

  def power(other, digits = 0)
    raise TypeError, "wrong argument type #{other.class} (expected scalar Numeric)" unless (other = __operand(other))
    return BigDecimal.__special(0) if nan? || other.nan?
    return BigDecimal(1) if other.zero?
    is_whole = other.frac.zero?
    raise Math::DomainError, "Computation results in complex number" if self < 0 && !is_whole
    sign = @__kind < 0 && is_whole && other.to_i.odd? ? -1 : 1
    return zero? == (other > 0) ? BigDecimal.__of(0, 0, sign) : BigDecimal.__special(3 * sign) if @__digits == 0
    return __exact_power(other.to_i).mult(1, digits || 0) if is_whole && (digits.to_i == 0 || other.abs < 100 && other > 0)
    digits = digits.to_i.nonzero? || [n_significant_digits, other.n_significant_digits, 16].max + 16
    BigMath.exp(BigMath.log(abs, digits + 30) * other, digits) * sign
  end

  def **(other) = power(other)
  %i[sqrt power **].each { |name| alias_method name, name }

  private def __exact_power(count) = count < 0 ? 1 / __exact_power(-count) : BigDecimal.__of(@__digits**count, @__power * count)
end
