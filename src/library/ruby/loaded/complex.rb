# Complex: a real part and an imaginary one, each any real number.

class Complex < Numeric
  class << self
    private :new

    def rectangular(real, imaginary = 0) = new(real, imaginary)
    alias rect rectangular
    def polar(size, angle = 0) = angle == 0 ? new(size, 0) : new(size * Math.cos(angle), size * Math.sin(angle))

    def __convert(real, imaginary)
      real, imaginary = [real, imaginary].map { |part| String === part ? __parse(part) : part }
      unless Numeric === real && Numeric === imaginary
        raise TypeError, "can't convert #{Perlite.kind_name(real)} into Complex"
      end
      real.real? && imaginary.real? ? new(real, imaginary) : real + imaginary * I
    end

    def __parse(text)
      number = %r{\d[\d_]*+(?:\.\d[\d_]*+)?(?:[eE][-+]?\d+)?(?:/\d+)?}
      parts = text.match(/\A\s*((?>[-+]?#{number})(?!i))?(?:([-+]?#{number}?)i)?/).captures
      parts.map! do |part|
        case part
        when nil then 0
        when "", "+", "-" then "#{part}1".to_i
        when %r{/} then part.to_r
        when /[.eE]/ then part.to_f
        else part.to_i
        end
      end
      new(*parts)
    end
  end

  attr_reader :real, :imaginary
  alias imag imaginary

  def initialize(real, imaginary) = (@real, @imaginary = real, imaginary; freeze)

  I = rect(0, 1)

  def real? = false
  def rectangular = [real, imag]
  alias rect rectangular
  def polar = [abs, arg]
  def abs = Math.hypot(real, imag)
  alias magnitude abs
  def abs2 = real * real + imag * imag
  def arg = Math.atan2(imag, real)
  alias angle arg
  alias phase arg
  def conjugate = Complex.rect(real, -imag)
  alias conj conjugate
  def -@ = Complex.rect(-real, -imag)
  def +(other) = Complex.rect(real + other.real, other.real? ? imag : imag + other.imag)
  def -(other) = self + -other
  def ==(other) = Numeric === other && real == other.real && imag == other.imag
  def <=>(other) = (real <=> other.real if imag == 0 && Numeric === other && other.imag == 0)
  def hash = rect.hash
  def coerce(other) = [other.to_c, self]
  def finite? = real.finite? && imag.finite?
  def to_c = self
  def to_s = __spell(&:to_s)
  def inspect = "(#{__spell(&:inspect)})"

  { to_i: "Integer", to_f: "Float", to_r: "Rational" }.each do |name, type|
    define_method(name) do
      raise RangeError, "can't convert #{self} into #{type}" unless imag.eql?(0)
      real.__send__(name)
    end
  end

  def *(other)
    return Complex.rect(real * other, imag * other) if other.real?
    Complex.rect(real * other.real - imag * other.imag, real * other.imag + imag * other.real)
  end

  def /(other)
    return self * other.conj / other.abs2 unless other.real?
    parts = rect.map { |part| part.quo(other) }
    Complex.rect(*parts.map { |part| Rational === part && part.denominator == 1 ? part.to_i : part })
  end
  alias quo /

  def **(exponent)
    if Integer === exponent
      return 1 / self**-exponent if exponent < 0
      return exponent.digits(2).reverse.inject(1.to_c) { |power, bit| bit == 1 ? power * power * self : power * power }
    end
    return Complex.polar(abs**exponent, arg * exponent) if exponent.real?
    logarithm = Complex.rect(Math.log(abs), arg) * exponent
    Complex.polar(Math.exp(logarithm.real), logarithm.imag)
  end
  alias pow **

  private def __spell
    size = yield imag.abs
    "#{yield real}#{imag.to_s.start_with?("-") ? "-" : "+"}#{size}#{"*" unless size.match?(/\d\z/)}i"
  end
end
