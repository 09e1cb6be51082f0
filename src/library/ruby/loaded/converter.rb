# Encoding::Converter, and String#encode. Native code converts runs of characters; what to do where it stops is here.

class Encoding::Converter
  INVALID_MASK = 0xF
  INVALID_REPLACE = 0x2
  UNDEF_MASK = 0xF0
  UNDEF_REPLACE = 0x20
  UNDEF_HEX_CHARREF = 0x30
  UNIVERSAL_NEWLINE_DECORATOR = 0x100
  CRLF_NEWLINE_DECORATOR = 0x1000
  CR_NEWLINE_DECORATOR = 0x2000
  LF_NEWLINE_DECORATOR = 0x4000
  XML_TEXT_DECORATOR = 0x8000
  XML_ATTR_CONTENT_DECORATOR = 0x10000
  PARTIAL_INPUT = 0x20000
  AFTER_OUTPUT = 0x40000
  XML_ATTR_QUOTE_DECORATOR = 0x100000

  DECORATORS = {
    "xml_text_escape" => XML_TEXT_DECORATOR, "xml_attr_content_escape" => XML_ATTR_CONTENT_DECORATOR,
    "xml_attr_quote" => XML_ATTR_QUOTE_DECORATOR, "crlf_newline" => CRLF_NEWLINE_DECORATOR,
    "cr_newline" => CR_NEWLINE_DECORATOR, "lf_newline" => LF_NEWLINE_DECORATOR,
    "universal_newline" => UNIVERSAL_NEWLINE_DECORATOR
  }.freeze
  ENTITIES = { "&" => "&amp;", "<" => "&lt;", ">" => "&gt;", '"' => "&quot;", "'" => "&apos;" }.freeze
  UTF_8 = Encoding::UTF_8
  private_constant :DECORATORS, :ENTITIES, :UTF_8

  # The ends of a conversion. A dummy encoding is read and written by way of one whose characters can be told apart.
  class Side
    def self.for(encoding)
      case encoding
      when Encoding::UTF_16 then Marked.new(Encoding::UTF_16BE, Encoding::UTF_16LE)
      when Encoding::UTF_32 then Marked.new(Encoding::UTF_32BE, Encoding::UTF_32LE)
      when Encoding::ISO_2022_JP, Encoding::CP50220, Encoding::CP50221 then Switched.new(Encoding::EUC_JP)
      when Encoding then new(encoding) if encoding.__convertible?
      end
    end

    attr_reader :inner

    def initialize(inner) = @inner = inner
    def read(bytes) = bytes
    def write(bytes) = bytes
    def finish = "".b
  end

  # A byte order mark comes first.
  class Marked < Side
    def initialize(big, little)
      super(big)
      @little = little
    end

    def read(bytes)
      return bytes if @is_started || bytes.empty?
      @is_started = true
      @inner = @little if bytes.start_with?(mark(@little))
      bytes.delete_prefix(mark(@inner))
    end

    def write(bytes)
      return bytes if @is_started || bytes.empty?
      @is_started = true
      mark(@inner) + bytes
    end

    private def mark(encoding) = 0xFEFF.chr(encoding).b
  end

  # ISO-2022-JP: escapes switch between ASCII and the characters of EUC-JP without their high bits.
  class Switched < Side
    LOW = "\x21-\x7E".b
    HIGH = "\xA1-\xFE".b

    def read(bytes)
      bytes.gsub(/\e[$(][@BJ]|[^\e]+/n) do |run|
        next @is_wide ? run.tr(LOW, HIGH) : run unless run.start_with?("\e")
        @is_wide = run.start_with?("\e$")
        ""
      end
    end

    def write(bytes)
      bytes.gsub(/[\x00-\x7F]+|[^\x00-\x7F]+/n) do |run|
        next finish + run if run.ascii_only?
        opening = @is_wide ? "" : "\e$B"
        @is_wide = true
        opening + run.tr(HIGH, LOW)
      end
    end

    def finish
      closing = @is_wide ? "\e(B" : ""
      @is_wide = false
      closing.b
    end
  end
  private_constant :Side, :Marked, :Switched

  class << self
    def search_convpath(source, destination, flags = nil, **options) = new(source, destination, flags, **options).convpath

    def asciicompat_encoding(encoding)
      encoding = __lookup(encoding)
      return Encoding::STATELESS_ISO_2022_JP if encoding == Encoding::ISO_2022_JP
      UTF_8 if Encoding === encoding && !encoding.ascii_compatible? && Side.for(encoding)
    end

    # An encoding, or a name that none has.
    def __lookup(encoding)
      return encoding if Encoding === encoding
      name = Perlite.string(encoding)
      Encoding.__named(name) || name
    end

    # String#encode
    def __encode(text, destination, source, options)
      destination = __lookup(destination)
      source = __lookup(source)
      is_decorated = __flags(options) & ~(INVALID_MASK | UNDEF_MASK) != 0
      if !is_decorated && Encoding === source && Encoding === destination
        copy = String.new(text, encoding: source)
        return options[:invalid] ? copy.scrub(options[:replace]) : copy if source == destination
        return copy.force_encoding(destination) if copy.ascii_only? && destination.ascii_compatible?
      end
      converter = allocate
      converter.__send__(:__prepare, source, destination, __flags(options), options)
      converter.__send__(:__convert_all, text, options[:fallback])
    end

    def __flags(options)
      flags = __choice(options[:invalid], "unknown value for invalid byte sequence", replace: INVALID_REPLACE)
      flags |= __choice(options[:undef], "unknown value for undefined character", replace: UNDEF_REPLACE)
      flags |= __choice(options[:xml], "unexpected value for xml option: #{options[:xml]}",
                        text: XML_TEXT_DECORATOR | UNDEF_HEX_CHARREF,
                        attr: XML_ATTR_CONTENT_DECORATOR | XML_ATTR_QUOTE_DECORATOR | UNDEF_HEX_CHARREF)
      flags |= __choice(options[:newline], "unexpected value for newline option: #{options[:newline]}",
                        universal: UNIVERSAL_NEWLINE_DECORATOR, crlf: CRLF_NEWLINE_DECORATOR, cr: CR_NEWLINE_DECORATOR,
                        lf: LF_NEWLINE_DECORATOR)
      DECORATORS.each { |name, flag| flags |= flag if name.end_with?("newline") && options[name.to_sym] }
      flags
    end

    private def __choice(choice, complaint, **flags) = choice.nil? ? 0 : flags[choice] || raise(ArgumentError, complaint)
  end

  def initialize(source, destination = nil, flags = nil, **options)
    if destination.nil? && (path = Array.try_convert(source))
      steps = path.grep(Array)
      source, destination = steps.empty? ? ["", ""] : [steps.first[0], steps.last[1]]
      flags = path.grep(String).sum { |name| DECORATORS[name] or raise ArgumentError, "decoration failed: #{name}" }
    end
    options, flags = flags, nil if Hash === flags
    source, destination = Encoding::Converter.__lookup(source), Encoding::Converter.__lookup(destination)
    __not_found(source, destination) if source == destination && source != ""
    __prepare(source, destination, flags ? Perlite.integer(flags) : Encoding::Converter.__flags(options), options)
  end

  def source_encoding = (@__source if Encoding === @__source)
  def destination_encoding = (@__destination if Encoding === @__destination)
  def inspect = "#<Encoding::Converter: #{@__source} to #{@__destination}>"
  def primitive_errinfo = @__info.dup
  def last_error = @__error
  def replacement = @__replacement.dup
  def ==(other) = Encoding::Converter === other && convpath == other.convpath && replacement == other.replacement

  def replacement=(text)
    text = Perlite.string(text)
    raise ArgumentError, "replacement string is broken: #{text.dump} as #{text.encoding}" unless text.valid_encoding?
    encoding = @__writer.inner
    @__substitute = text.encode(encoding).b
    @__replacement = encoding.ascii_compatible? && !text.ascii_only? ? text.encode(encoding) : text.dup
  rescue Encoding::UndefinedConversionError, Encoding::ConverterNotFoundError
    raise Encoding::UndefinedConversionError, "replacement character setup failed"
  end

  def convpath
    steps = __stops.each_cons(2).to_a
    decorators = DECORATORS.keys.select { |name| @__flags.anybits?(DECORATORS[name]) }
    steps.insert(@__writer.inner.ascii_compatible? ? -1 : -2, *decorators)
  end

  def convert(text)
    result = String.new
    primitive_convert(Perlite.string(text).dup, result, nil, nil, PARTIAL_INPUT)
    @__error ? raise(@__error) : result
  end

  def finish
    result = String.new
    primitive_convert(nil, result)
    @__error ? raise(@__error) : result
  end

  def putback(count = nil)
    count = count ? [Perlite.integer(count), @__pending.bytesize].min : @__pending.bytesize
    @__pending.slice!(@__pending.bytesize - count, count).force_encoding(source_encoding || Encoding::BINARY)
  end

  def insert_output(text)
    @__output << @__writer.write(Perlite.string(text).encode(@__writer.inner).b)
    nil
  end

  def primitive_convert(source, target, offset = nil, size = nil, flags = nil, **options)
    options, flags = flags, nil if Hash === flags
    source &&= Perlite.string(source)
    target = Perlite.check(Perlite.string(target))
    offset = offset.nil? ? target.bytesize : Perlite.count(offset, "negative output_byteoffset")
    size &&= Perlite.count(size, "negative output_bytesize")
    raise ArgumentError, "output_byteoffset too big" if offset > target.bytesize
    is_partial = flags ? Perlite.integer(flags).anybits?(PARTIAL_INPUT) : options[:partial_input]

    rest = __run(source ? source.b : "".b, is_partial, nil)
    source.replace(rest.force_encoding(source.encoding)) if source && !source.empty?
    __report(:destination_buffer_full) if size && @__output.bytesize > size
    encoding = destination_encoding || target.encoding
    target.force_encoding(Encoding::BINARY)[offset..] = @__output.slice!(0, size || @__output.bytesize)
    target.force_encoding(encoding)
    @__info[0]
  end

  private

  def __not_found(source, destination)
    raise Encoding::ConverterNotFoundError, "code converter not found (#{source} to #{destination})"
  end

  def __prepare(source, destination, flags, options)
    @__source, @__destination, @__flags = source, destination, flags
    @__is_plain = source == destination && (source == "" || Encoding === source && source.ascii_compatible?)
    @__reader, @__writer = [source, destination].map { |side| @__is_plain ? Side.new(Encoding::BINARY) : Side.for(side) }
    __not_found(source, destination) unless @__reader && @__writer
    @__pending, @__output = "".b, "".b
    @__output << __written('"') if flags.anybits?(XML_ATTR_QUOTE_DECORATOR)
    @__replacement = @__writer.inner.__unicode? ? "\uFFFD" : Perlite.ascii("?")
    @__substitute = Encoding.__convert(@__replacement, 0, UTF_8, @__writer.inner)[0].b
    self.replacement = options[:replace] unless options[:replace].nil?
    __report(:source_buffer_empty)
  end

  # The encodings that text passes through.
  def __stops = @__is_plain ? [] : [@__source, UTF_8, @__destination].chunk_while(&:equal?).map(&:first)

  def __convert_all(text, fallback)
    __run(text.b, false, fallback)
    raise @__error if @__error
    @__output.force_encoding(@__destination)
  end

  # Converts up to an error or the end, and gives the bytes that it has not read.
  def __run(bytes, is_partial, fallback)
    bytes, position = @__pending + @__reader.read(bytes), 0
    @__pending = "".b
    until position == bytes.bytesize
      position, problem, size, code = __convert_run(bytes, position)
      next unless problem
      culprit = bytes.byteslice(position, size)
      position += size
      break @__pending = culprit if problem == :incomplete_input && is_partial
      next if __mend(problem, culprit, code, fallback)
      @__pending = bytes.byteslice(position, __read_ahead(culprit)) if problem == :invalid_byte_sequence
      __fail(problem, culprit, code)
      return bytes.byteslice((position + @__pending.bytesize)..)
    end
    __close unless is_partial
    __report(is_partial ? :source_buffer_empty : :finished)
    "".b
  end

  def __convert_run(bytes, position)
    if @__is_plain
      @__output << __decorated(bytes.byteslice(position..))
      return bytes.bytesize
    end
    text, *ending = Encoding.__convert(bytes, position, @__reader.inner, @__writer.inner)
    if @__flags & ~(INVALID_MASK | UNDEF_MASK) != 0
      text = text.encoding.ascii_compatible? ? __decorated(text) : __decorated(text.encode(UTF_8)).encode(text.encoding)
    end
    @__output << @__writer.write(text.b)
    ending
  end

  def __decorated(text)
    text = text.gsub(/[&<>]/, ENTITIES) if @__flags.anybits?(XML_TEXT_DECORATOR)
    text = text.gsub(/[&<>"']/, ENTITIES) if @__flags.anybits?(XML_ATTR_CONTENT_DECORATOR)
    if @__flags.anybits?(UNIVERSAL_NEWLINE_DECORATOR | LF_NEWLINE_DECORATOR) && !text.empty?
      follows_return, @__ends_in_return = @__ends_in_return, text.end_with?("\r")
      text = (follows_return ? text.delete_prefix("\n") : text).gsub(/\r\n?/, "\n")
    end
    text = text.gsub("\n", "\r\n") if @__flags.anybits?(CRLF_NEWLINE_DECORATOR)
    @__flags.anybits?(CR_NEWLINE_DECORATOR) ? text.tr("\n", "\r") : text
  end

  def __written(text) = @__writer.write(@__is_plain ? text.b : text.encode(@__writer.inner).b)

  def __close
    @__output << __written('"') if @__flags.anybits?(XML_ATTR_QUOTE_DECORATOR) && !@__is_closed
    @__output << @__writer.finish
    @__is_closed = true
  end

  # Writes something in place of what cannot be converted, if that is asked for.
  def __mend(problem, culprit, code, fallback)
    policy = @__flags & (problem == :undefined_conversion ? UNDEF_MASK : INVALID_MASK)
    return @__output << __written(format("&#x%X;", code)) if policy == UNDEF_HEX_CHARREF && code
    return @__output << @__writer.write(@__substitute) if policy != 0
    return unless fallback && problem == :undefined_conversion
    character = code ? code.chr(UTF_8) : culprit.dup.force_encoding(@__reader.inner)
    text = Proc === fallback || Method === fallback ? fallback.call(character) : fallback[character]
    @__output << __fallback_bytes(Perlite.string(text)) unless text.nil?
  end

  def __fallback_bytes(text)
    __written(text)
  rescue Encoding::UndefinedConversionError
    raise ArgumentError, "too big fallback string"
  end

  # How many bytes after invalid ones had to be seen to know that they are no character.
  def __read_ahead(culprit)
    inner = @__reader.inner
    return 0 unless Encoding.__convert(culprit, 0, inner, UTF_8)[2] == :incomplete_input
    inner == Encoding::UTF_16LE ? 2 : 1
  end

  def __report(result, *details)
    @__error = nil
    @__info = [result, *details].values_at(0..4)
  end

  def __fail(problem, culprit, code)
    source, destination = code ? __stops.last(2) : __stops.first(2)
    bytes = code ? code.chr(UTF_8).b : culprit
    __report(problem, source.name, destination.name, bytes, @__pending.dup)
    @__error = problem == :undefined_conversion ? __undefined(bytes, code, source, destination) : __invalid(problem, bytes)
    again = @__pending.dup unless @__pending.empty?
    @__error.instance_eval do
      @__source, @__destination, @__bytes, @__again = source, destination, bytes, again
      @__incomplete = problem == :incomplete_input
    end
  end

  def __undefined(bytes, code, source, destination)
    shown = code ? format("U+%04X", code) : bytes.dump
    names = __stops.map { |stop| stop == Encoding::BINARY ? "BINARY (#{stop})" : stop.name }
    message = if names.size == 2 then "#{shown} from #{names.join(" to ")}"
              else "#{shown} to #{destination} in conversion from #{__stops.join(" to ")}"
              end
    Encoding::UndefinedConversionError.new(message)
  end

  def __invalid(problem, bytes)
    shown = problem == :incomplete_input ? "incomplete #{bytes.dump}" : bytes.dump
    shown += " followed by #{@__pending.dump}" unless @__pending.empty?
    Encoding::InvalidByteSequenceError.new("#{shown} on #{@__source}")
  end
end
