# Complex: a real part and an imaginary one, each any real number.

class Complex < Numeric
  class << self
    private :new

    def rectangular(real, imaginary = 0) = new(real, imaginary)
    alias rect rectangular
    def polar(size, angle = 0) = angle == 0 ? new(size, 0) : new(size * Math.cos(angle), size * Math.sin(angle))

    def __convert(real, imaginary)
      real, imaginary = [real, imaginary].map { |part| String === part ? __parse(part) : part }
      raise TypeError, "can't convert #{Perlite.kind_name(real)} into Complex" unless Numeric === real && Numeric === imaginary
      real.real? && imaginary.real? ? new(real, imaginary) : real + imaginary * I
    end

    def __parse(text)
      parts = text.match(%r{\A\s*([-+]?[\d./]++(?!i))?(?:([-+]?[\d./]*)i)?}).captures
      new(*parts.map { |part| part.nil? ? 0 : part.include?("/") ? part.to_r : part.include?(".") ? part.to_f : part.sub(/(?<!\d)\z/, "1").to_i })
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
  %i[to_i to_f to_r].each { |name| define_method(name) { imag.eql?(0) ? real.__send__(name) : raise(RangeError, "can't convert #{self} into a real number") } }

  def *(other)
    return Complex.rect(real * other, imag * other) if other.real?
    Complex.rect(real * other.real - imag * other.imag, real * other.imag + imag * other.real)
  end

  def /(other)
    return self * other.conj / other.abs2 unless other.real?
    Complex.rect(*rect.map { |part| part.quo(other) }.map { |part| Rational === part && part.denominator == 1 ? part.to_i : part })
  end
  alias quo /

  def **(exponent)
    return exponent < 0 ? 1 / self**-exponent : exponent.digits(2).reverse.inject(1.to_c) { |power, bit| bit == 1 ? power * power * self : power * power } if Integer === exponent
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
