# BigDecimal: an integer times a power of ten, or NaN or an infinity.
#
# Invariant: the integer does not end in a zero digit, so equal numbers have equal parts. It is 0 for all but the
# finite numbers that are not zero, and the kind then tells them apart.

class BigDecimal < Numeric
  VERSION = "4.0.1"
  BASE = 1_000_000_000
  EXCEPTION_ALL, EXCEPTION_NaN, EXCEPTION_INFINITY, EXCEPTION_OVERFLOW = 255, 2, 1, 1
  EXCEPTION_UNDERFLOW, EXCEPTION_ZERODIVIDE, ROUND_MODE = 4, 16, 256
  ROUND_UP, ROUND_DOWN, ROUND_HALF_UP, ROUND_HALF_DOWN, ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN = *1..7
  SIGN_NaN, SIGN_POSITIVE_ZERO, SIGN_POSITIVE_FINITE, SIGN_POSITIVE_INFINITE = 0, 1, 2, 3
  SIGN_NEGATIVE_ZERO, SIGN_NEGATIVE_FINITE, SIGN_NEGATIVE_INFINITE = -1, -2, -3

  ROUNDINGS = {
    up: 1, down: 2, truncate: 2, half_up: 3, default: 3, half_down: 4, ceiling: 5, ceil: 5, floor: 6, half_even: 7, banker: 7
  }.freeze
  NUMERAL = /\A\s*([-+]?)(?=\.?\d)(\d+(?:_\d+)*)?_*(?:\.(\d+(?:_\d+)*)?_*)?(?:[deDE]([-+]?\d+(?:_\d+)*))?/
  LARGEST_EXPONENT = 2**63 - 1
  private_constant :ROUNDINGS, :NUMERAL, :LARGEST_EXPONENT

  class << self
    undef new

    def double_fig = 16
    def _load(text) = BigDecimal(text[/\A\d*:(.*)/m, 1] || raise(TypeError, "load failed: invalid character in the marshaled string"))
    def interpret_loosely(text) = __parse(Perlite.string(text)) { |found| found ? __from_numeral(found) : __of(0, 0) }
    def save_limit(&block) = __keeping(:__big_decimal_limit, &block)
    def save_rounding_mode(&block) = __keeping(:__big_decimal_rounding, &block)
    def save_exception_mode(&block) = __keeping(:__big_decimal_exceptions, &block)

    def limit(digits = nil)
      old = Thread.current[:__big_decimal_limit] || 0
      Thread.current[:__big_decimal_limit] = Perlite.count(digits, "argument must be positive") if digits
      old
    end

    def mode(which, setting = nil)
      return __rounding(nil) if which == ROUND_MODE && setting.nil?
      return Thread.current[:__big_decimal_rounding] = __rounding(setting) if which == ROUND_MODE
      raise ArgumentError, "first argument for BigDecimal.mode invalid" if Perlite.integer(which).nobits?(EXCEPTION_ALL)
      old = Thread.current[:__big_decimal_exceptions] || 0
      return old if setting.nil?
      raise ArgumentError, "second argument must be true or false" unless [true, false].include?(setting)
      Thread.current[:__big_decimal_exceptions] = setting ? old | which & 23 : old & ~which
    end

    def __rounding(mode)
      return __rounding_of_half(mode[:half]) if Hash === mode
      return Thread.current[:__big_decimal_rounding] || ROUND_HALF_UP if mode.nil?
      number = Symbol === mode ? ROUNDINGS[mode] : Perlite.integer(mode)
      (1..7).cover?(number) ? number : raise(ArgumentError, "invalid rounding mode")
    end

    def __convert(value, digits)
      digits &&= Perlite.count(digits, "negative precision")
      case value
      when BigDecimal then value
      when Integer then __of(value, 0)
      when Float then __from_float(value, digits || 0)
      when Rational then digits ? __of(value.numerator, 0).div(value.denominator, digits) : raise(ArgumentError, "can't omit precision for a Rational.")
      when Complex
        raise ArgumentError, "Unable to make a BigDecimal from non-zero imaginary Complex" unless value.imaginary.zero?
        __convert(value.real, digits)
      else __from_text(String.try_convert(value) || raise(TypeError, "can't convert #{Perlite.kind_name(value)} into BigDecimal"))
      end
    end

    # `digits * 10**power`. `sign` is that of a zero.
    def __of(digits, power, sign = 1)
      return allocate.__become(sign, 0, 0) if digits == 0
      if digits % 10 == 0
        text = digits.to_s
        zeros = text.size - 1 - text.rindex(/[1-9]/)
        digits, power = digits / 10**zeros, power + zeros
      end
      return power < 0 ? __of(0, 0, digits <=> 0) : __special(3 * (digits <=> 0)) if power.abs > LARGEST_EXPONENT
      allocate.__become(digits < 0 ? -2 : 2, digits, power)
    end

    # NaN or an infinity, unless the mode makes that an error.
    def __special(kind)
      value = kind == 0 ? NAN : kind > 0 ? INFINITY : -INFINITY
      return value if mode(EXCEPTION_ALL).nobits?(kind == 0 ? EXCEPTION_NaN : EXCEPTION_INFINITY)
      raise FloatDomainError, "Computation results in '#{value}'#{" (Not a Number)" if kind == 0}"
    end

    private

    def __keeping(setting)
      old = Thread.current[setting]
      yield
    ensure
      Thread.current[setting] = old
    end

    def __rounding_of_half(half)
      return __rounding(nil) if half.nil?
      %w[up down even].include?(half.to_s.downcase) or raise ArgumentError, "invalid rounding mode (#{half})"
      ROUNDINGS[:"half_#{half.downcase}"]
    end

    def __parse(text)
      kind = { "NaN" => 0, "Infinity" => 3, "+Infinity" => 3, "-Infinity" => -3 }[text.strip]
      kind ? __special(kind) : yield(NUMERAL.match(text))
    end

    def __from_text(text)
      raise ArgumentError, "string contains null byte" if text.include?("\0")
      __parse(text) do |found|
        found&.post_match&.strip == "" ? __from_numeral(found) : raise(ArgumentError, "invalid value for BigDecimal(): \"#{text}\"")
      end
    end

    def __from_numeral(found)
      sign, whole, fraction, power = found.captures
      fraction = fraction ? fraction.delete("_") : ""
      __of("#{sign}#{whole}#{fraction}".to_i, power.to_i - fraction.size, sign == "-" ? -1 : 1)
    end

    def __from_float(number, digits)
      raise ArgumentError, "precision too large." if digits > 16 && number.finite? && number != 0
      __from_text(digits == 0 || !number.finite? ? number.to_s : format("%.#{digits - 1}e", number))
    end
  end

  def __become(kind, digits, power)
    @__kind, @__digits, @__power = kind, digits, power
    freeze
  end

  INFINITY, NAN = allocate.__become(3, 0, 0), allocate.__become(0, 0, 0)

  def sign = @__kind
  def nan? = @__kind == 0
  def zero? = @__kind.abs == 1
  def nonzero? = (self unless zero?)
  def finite? = !nan? && @__kind.abs < 3
  def infinite? = (@__kind / 3 if @__kind.abs == 3)
  def n_significant_digits = @__digits == 0 ? 0 : @__digits.abs.to_s.size
  def exponent = n_significant_digits + @__power
  def precision = n_significant_digits + [@__power, -exponent, 0].max
  def scale = [-@__power, 0].max
  def precision_scale = [precision, scale]
  def hash = [@__kind, @__digits, @__power].hash
  def dup = self
  alias clone dup
  alias +@ dup
  def -@ = BigDecimal.allocate.__become(-@__kind, -@__digits, @__power)
  def abs = @__kind < 0 ? -self : self
  def fix = __round(0, ROUND_DOWN)
  def frac = finite? ? BigDecimal.__of(@__power < 0 ? __sum(-fix).__digits : 0, @__power, __sign) : self
  def _decimal_shift(places) = @__digits == 0 ? self : BigDecimal.__of(@__digits, @__power + places)
  def _dump(_depth = nil) = "#{[__room, 9].max}:#{self}"
  def split = [__sign, @__digits == 0 ? (zero? ? "0" : abs.to_s) : @__digits.abs.to_s, 10, exponent]
  def to_r = __require_finite && Rational(@__digits) * Rational(10)**@__power
  def to_i = __require_finite && fix.then { |whole| whole.__digits * 10**whole.__power }
  alias to_int to_i
  def inspect = to_s

  def to_f
    return nan? ? Float::NAN : __sign * (zero? ? 0.0 : Float::INFINITY) if @__digits == 0
    number = exponent.abs > 400 ? __sign * (exponent > 0 ? Float::INFINITY : 0.0) : "#{@__digits}e#{@__power}".to_f
    trap = number.infinite? ? EXCEPTION_OVERFLOW : number == 0 ? EXCEPTION_UNDERFLOW : 0
    BigDecimal.mode(EXCEPTION_ALL).anybits?(trap) ? raise(FloatDomainError, "BigDecimal to Float conversion") : number
  end

  def to_s(style = nil)
    raise ArgumentError, "argument must be positive" if Integer === style && style <= 0
    style = Integer === style || style.nil? ? style.to_s : Perlite.string(style)
    lead = @__kind < 0 ? "-" : nan? ? "" : style[/\A[+ ]?/]
    body = @__digits == 0 ? %w[NaN 0.0 - Infinity][@__kind.abs] : __spelt(style.match?(/f/i), style[/\d+/].to_i)
    "#{lead}#{body}".force_encoding(Encoding::US_ASCII)
  end

  def coerce(other) = [__operand(other) || raise(TypeError, "#{other.class} can't be coerced into BigDecimal"), self]
  def +(other) = __with(:+, other) { |right| __sum(right).__limited(0) }
  def -(other) = __with(:-, other) { |right| __sum(-right).__limited(0) }
  def *(other) = __with(:*, other) { |right| __product(right).__limited(0) }
  def /(other) = __with(:/, other) { |right| __quotient(right, __usual_digits(right)) }
  def add(other, digits) = __to_digits(:+, other, digits) { |right, most| __sum(right, most).__limited(most) }
  def sub(other, digits) = __to_digits(:-, other, digits) { |right, most| __sum(-right, most).__limited(most) }
  def mult(other, digits) = __to_digits(:*, other, digits) { |right, most| __product(right).__limited(most) }
  def quo(other, digits = 0) = div(other, digits)
  def %(other) = __with(:%, other) { |right| __divmod(right)[1] }
  alias modulo %
  def divmod(other) = __with(:divmod, other) { |right| __divmod(right).then { |whole, rest| [whole.to_i, rest] } }

  def div(other, digits = nil)
    return __with(:div, other) { |right| __divmod(right)[0].to_i } unless digits
    __to_digits(:/, other, digits) { |right, most| __quotient(right, most == 0 ? __usual_digits(right) : most) }
  end

  def remainder(other)
    __with(:remainder, other) do |right|
      next BigDecimal.__special(0) if nan? || right.nan? || infinite? && !right.zero?
      right.infinite? ? self : (abs % right.abs).then { |rest| @__kind < 0 && !rest.zero? ? -rest : rest }
    end
  end

  def <=>(other)
    right = Rational === other && finite? ? (return to_r <=> other) : __operand(other)
    return (other.coerce(self).then { |left, coerced| left <=> coerced } if other.respond_to?(:coerce)) unless right
    return if nan? || right.nan?
    return (zero? ? 0 : @__kind) <=> (right.zero? ? 0 : right.sign) if @__kind != right.sign || @__digits == 0
    return (exponent <=> right.exponent) * __sign if (@__power - right.__power).abs > 20 && exponent != right.exponent
    __aligned(right) { |left, scaled| left <=> scaled }
  end

  def ==(other) = (self <=> other) == 0
  alias === ==
  alias eql? ==
  def <(other) = __ordered?(:<, other)
  def <=(other) = __ordered?(:<=, other)
  def >(other) = __ordered?(:>, other)
  def >=(other) = __ordered?(:>=, other)

  def round(places = (is_whole = true; 0), mode = nil)
    return __round(0, BigDecimal.__rounding(places)) if Hash === places
    rounded = __round(places = Perlite.integer(places), BigDecimal.__rounding(mode))
    is_whole || places < 1 && mode.nil? ? rounded.to_i : rounded
  end

  def truncate(places = nil) = places ? __round(Perlite.integer(places), ROUND_DOWN) : to_i
  def floor(places = nil) = places ? __round(Perlite.integer(places), ROUND_FLOOR) : __round(0, ROUND_FLOOR).to_i
  def ceil(places = nil) = places ? __round(Perlite.integer(places), ROUND_CEILING) : __round(0, ROUND_CEILING).to_i

  protected

  def __digits = @__digits
  def __power = @__power
  def __sign = @__kind <=> 0

  # Rounded to so many significant digits. With 0, that is the limit, if there is one.
  def __limited(digits)
    digits = BigDecimal.limit if digits == 0
    digits == 0 ? self : __round(digits - exponent, BigDecimal.__rounding(nil))
  end

  private

  # The digits that CRuby has for it, which come in groups of nine on each side of the point.
  def __room = 9 * (exponent.ceildiv(9) - @__power.div(9))

  def __require_finite
    finite? or raise FloatDomainError, "Computation results in '#{self}'#{" (Not a Number)" if nan?}"
  end

  def __operand(other, digits = 0)
    case other
    when BigDecimal then other
    when Integer, Float then BigDecimal.__convert(other, 0)
    when Rational then BigDecimal.__convert(other, [digits, __room, 32].max)
    end
  end

  def __with(operator, other) = (right = __operand(other)) ? yield(right) : Perlite.coerced(self, operator, other)

  def __to_digits(operator, other, digits)
    right = __operand(other, digits = Perlite.count(digits, "negative precision"))
    right ? yield(right, digits) : Perlite.coerced(self, operator, other)
  end

  def __ordered?(operator, other)
    order = self <=> other
    return order.__send__(operator, 0) if order
    __operand(other) ? false : raise(ArgumentError, "comparison of BigDecimal with #{Perlite.kind_name(other)} failed")
  end

  def __usual_digits(right)
    digits = [precision, right.precision, 16].max + 16
    [digits, BigDecimal.limit.nonzero? || digits].min
  end

  # Yields the integers of both numbers at the lower of their powers, and that power.
  def __aligned(right)
    power = [@__power, right.__power].min
    yield @__digits * 10**(@__power - power), right.__digits * 10**(right.__power - power), power
  end

  def __sum(right, digits = 0)
    return BigDecimal.__special(nan? || right.nan? || sign == -right.sign ? 0 : finite? ? right.sign : sign) unless finite? && right.finite?
    return zero? && (!right.zero? || @__kind < 0) ? right : self if zero? || right.zero?
    return right.__send__(:__sum, self, digits) if digits > 0 && right.exponent > exponent
    # What lies far below the digits that are kept counts only by its sign.
    lowest = [exponent - digits, @__power].min - 3 if digits > 0
    right = BigDecimal.__of(right.__sign, lowest) if lowest && right.exponent < lowest
    __aligned(right) { |left, scaled, power| BigDecimal.__of(left + scaled, power) }
  end

  def __product(right)
    sign = __sign * right.__sign
    return BigDecimal.__of(@__digits * right.__digits, @__power + right.__power, sign) if finite? && right.finite?
    BigDecimal.__special(zero? || right.zero? ? 0 : 3 * sign)
  end

  def __quotient(right, digits)
    sign = __sign * right.__sign
    return BigDecimal.__special(right.finite? ? 3 * sign : 0) if infinite? || sign == 0
    return BigDecimal.__special(zero? ? 0 : 3 * sign) if right.zero?
    return BigDecimal.__of(0, 0, sign) if zero? || right.infinite?
    shift = [digits + 2 + right.n_significant_digits - n_significant_digits, 0].max
    whole, rest = (@__digits.abs * 10**shift).divmod(right.__digits.abs)
    # The last digit says whether anything was left over, which is all that rounding needs.
    BigDecimal.__of(sign * (whole * 10 + (rest <=> 0)), @__power - right.__power - shift - 1).__limited(digits)
  end

  def __divmod(right)
    return [BigDecimal.__special(0)] * 2 if nan? || right.nan? || infinite? && right.infinite?
    raise ZeroDivisionError, "divided by 0" if right.zero?
    return [BigDecimal.__special(3 * __sign * right.__sign), NAN] if infinite?
    return zero? || __sign == right.__sign ? [BigDecimal.__of(0, 0), self] : [BigDecimal.__of(-1, 0), right] if zero? || right.infinite?
    __aligned(right) do |left, scaled, power|
      whole, rest = left.divmod(scaled)
      [BigDecimal.__of(whole, 0), BigDecimal.__of(rest, power)]
    end
  end

  def __round(places, mode)
    return self if @__digits == 0 || (dropped = -@__power - places) <= 0
    unit = 10**[dropped, @__digits.bit_length + 1].min
    whole, rest = @__digits.abs.divmod(unit)
    goes_up =
      case mode
      when ROUND_UP, ROUND_DOWN then mode == ROUND_UP
      when ROUND_CEILING, ROUND_FLOOR then (mode == ROUND_CEILING) == (@__kind > 0)
      else 2 * rest == unit ? mode == ROUND_HALF_UP || mode == ROUND_HALF_EVEN && whole.odd? : 2 * rest > unit
      end
    BigDecimal.__of(__sign * (goes_up ? whole + 1 : whole), -places, __sign)
  end

  def __spelt(is_plain, group)
    spaced = ->(digits) { group == 0 ? digits : digits.scan(/.{1,#{group}}/).join(" ") }
    digits = @__digits.abs.to_s
    return "0.#{spaced[digits]}e#{exponent}" unless is_plain
    digits = @__power < 0 ? digits.rjust(1 - @__power, "0") : digits + "0" * (@__power + 1)
    point = [@__power, -1].min
    "#{spaced[digits[...point].reverse].reverse}.#{spaced[digits[point..]]}"
  end
end

module Kernel
  module_function def BigDecimal(value, digits = nil, exception: true)
    Perlite.converting(exception) { BigDecimal.__convert(value, digits) }
  end
end

require "perlite/big_math"
