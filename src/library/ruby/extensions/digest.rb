# Digest: the interface that any digest has, and MD5, SHA-1, SHA-2 and RIPEMD-160.

module Digest
  VERSION = "3.2.1"

  def self.hexencode(bytes) = Perlite.string(bytes).unpack1("H*")

  def self.bubblebabble(text)
    vowels, consonants, seed = "aeiouy", "bcdfghklmnprstvzx", 1
    bytes = Perlite.string(text).bytes
    groups = (0..bytes.size / 2).map do |index|
      first, second = bytes[2 * index, 2]
      next "#{vowels[seed % 6]}x#{vowels[seed / 6]}" unless first
      group = vowels[((first >> 6) + seed) % 6] + consonants[first >> 2 & 15] + vowels[((first & 3) + seed / 6) % 6]
      next group unless second
      seed = (seed * 5 + first * 7 + second) % 36
      "#{group}#{consonants[second >> 4]}-#{consonants[second & 15]}"
    end
    "x#{groups.join}x".b
  end

  module Instance
    %i[update << finish reset block_length].each do |name|
      define_method(name) { |*| raise "#{self.class} does not implement #{name == :<< ? :update : name}()" }
    end
    private :finish

    def new = dup.reset
    def digest(*text) = text.empty? ? dup.__send__(:finish) : tap { reset }.tap { update(*text) }.digest!
    def digest! = finish.tap { reset }
    def hexdigest(*text) = Digest.hexencode(digest(*text))
    def hexdigest! = Digest.hexencode(digest!)
    def base64digest(text = nil) = [text ? digest(text) : digest].pack("m0")
    def base64digest! = [digest!].pack("m0")
    def bubblebabble = Digest.bubblebabble(digest)
    def to_s = hexdigest
    def inspect = "#<#{self.class}: #{hexdigest}>"
    def ==(other) = Instance === other ? digest == other.digest : hexdigest == String.try_convert(other)
    def digest_length = digest.bytesize
    def length = digest_length
    alias size length

    def file(name)
      File.open(name, "rb") do |file|
        buffer = String.new
        update(buffer) while file.read(65_536, buffer)
      end
      self
    end
  end

  class Class
    include Instance

    def self.digest(text = raise(ArgumentError, "no data given"), *arguments) = new(*arguments).digest(Perlite.string(text))
    def self.hexdigest(...) = Digest.hexencode(digest(...))
    def self.base64digest(...) = [digest(...)].pack("m0")
    def self.bubblebabble(...) = Digest.bubblebabble(digest(...))
    def self.file(name, *arguments) = new(*arguments).file(name)
  end

  class Base < Class
    Perlite.adopt(self)

    def self.new(...) = equal?(Base) ? raise(NotImplementedError, "Digest::Base is an abstract class") : super

    def reset = tap { @__state = Base.__start(__algorithm) }
    def digest_length = Base.__lengths(__state)[0]
    def block_length = Base.__lengths(__state)[1]

    def update(text)
      Base.__add(__state, text)
      self
    end
    alias << update

    private

    def initialize_copy(original) = @__state = Base.__copy(original.__send__(:__state))
    def finish = Base.__finish(__state)
    def __state = @__state ||= Base.__start(__algorithm)
  end

  %i[MD5 RMD160 SHA1 SHA256 SHA384 SHA512].each do |name|
    const_set(name, ::Class.new(Base) { private define_method(:__algorithm) { name } })
  end

  class SHA2 < Class
    def initialize(bits = 256)
      raise ArgumentError, "unsupported bit length: #{bits.inspect}" unless [256, 384, 512].include?(bits)
      @bits, @digest = bits, Digest.const_get(:"SHA#{bits}").new
    end

    def reset = tap { @digest.reset }
    def update(text) = tap { @digest.update(text) }
    alias << update
    def block_length = @digest.block_length
    def digest_length = @digest.digest_length
    def inspect = "#<#{self.class}:#{@bits} #{hexdigest}>"

    private

    def initialize_copy(_original) = @digest = @digest.dup
    def finish = @digest.digest!
  end
end

def Digest(name)
  return Digest.const_get(name, false) if Digest.const_defined?(name, false)
  raise LoadError, "library not found for class Digest::#{name} -- digest/#{name.downcase}"
end
