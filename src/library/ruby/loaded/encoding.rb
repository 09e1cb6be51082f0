# Encodings. A string is UTF-8 or binary; US-ASCII is taken as the part of UTF-8 that it is.

class Encoding
  CompatibilityError = Class.new(EncodingError)
  UndefinedConversionError = Class.new(EncodingError)
  InvalidByteSequenceError = Class.new(EncodingError)

  attr_reader :names

  def initialize(*names) = @names = names
  def name = names[0]
  alias to_s name
  def inspect = "#<Encoding:#{equal?(BINARY) ? "BINARY (#{name})" : name}>"
  def ascii_compatible? = true
  def dummy? = false

  UTF_8 = new("UTF-8", "external", "locale", "filesystem")
  BINARY = ASCII_8BIT = new("ASCII-8BIT", "BINARY")
  ASCII = US_ASCII = new("US-ASCII", "ASCII")

  class << self
    private :new

    def list = [BINARY, UTF_8, US_ASCII]
    def default_external = UTF_8
    def default_internal = nil

    def find(name)
      list.find { |encoding| encoding.names.any? { |known| known.casecmp?(name.to_s) } } || const_missing(name)
    end

    def const_missing(name) = Perlite.unsupported("the encoding #{name}")

    def default_external=(encoding)
      const_missing("#{encoding} as the default") unless find(encoding) == UTF_8
    end

    def __convert(text, to = UTF_8, from = text.encoding, invalid: nil, replace: nil, **options)
      to, from = find(to), find(from)
      text = text.dup.force_encoding(from)
      text = text.scrub(replace) if invalid == :replace
      return text.force_encoding(to) if to == from || text.ascii_only?
      text.chars.map do |character|
        next character if character.ascii_only?
        next replace || (to == UTF_8 ? "\uFFFD" : "?") if options[:undef] == :replace
        shown = from == BINARY ? character.inspect : format("U+%04X", character.ord)
        raise UndefinedConversionError, "#{shown} from #{from} to #{to}"
      end.join.force_encoding(to)
    end
  end
end
