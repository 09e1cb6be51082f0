# Encoding, and its errors.

class Encoding
  Perlite.adopt(self)
  __populate

  autoload :Converter, "perlite/converter"

  class CompatibilityError < EncodingError; end
  class ConverterNotFoundError < EncodingError; end

  class UndefinedConversionError < EncodingError
    def error_char = @__bytes&.dup&.force_encoding(source_encoding)
  end

  class InvalidByteSequenceError < EncodingError
    def error_bytes = @__bytes
    def readagain_bytes = @__again
    def incomplete_input? = @__incomplete
  end

  [UndefinedConversionError, InvalidByteSequenceError].each do |error|
    error.class_eval do
      def source_encoding = @__source
      def destination_encoding = @__destination
      def source_encoding_name = @__source&.name
      def destination_encoding_name = @__destination&.name
    end
  end

  class << self
    undef new, allocate

    def name_list = list.flat_map(&:names) | [Perlite.ascii("internal").freeze]
    def aliases = list.flat_map { |encoding| encoding.names.drop(1).product([encoding.name]) }.to_h
    def locale_charmap = Perlite.ascii("UTF-8")
    def _load(name) = find(name)

    def find(name)
      return name if Encoding === name
      name = Perlite.string(name)
      name.casecmp?("internal") ? default_internal : __find(name)
    end

    def default_external=(encoding)
      raise ArgumentError, "default external can not be nil" if encoding.nil?
      Perlite.warn("setting Encoding.default_external") if $VERBOSE
      __set_external(encoding)
    end

    def default_internal=(encoding)
      Perlite.warn("setting Encoding.default_internal") if $VERBOSE
      encoding.nil? ? __set_internal : __set_internal(encoding)
    end
  end

  def names
    roles = %w[locale external filesystem internal].select { |role| equal?(Encoding.__named(role)) }
    (__names + roles.map { |role| Perlite.ascii(role) }).each(&:freeze)
  end

  def inspect = Perlite.ascii("#<Encoding:#{equal?(BINARY) ? "BINARY (#{name})" : name}#{" (dummy)" if dummy?}>")
  def _dump(_depth = nil) = name
  def clone(**) = raise(TypeError, "can't clone")
  def dup = raise(TypeError, "can't copy singleton #{name}")
end
