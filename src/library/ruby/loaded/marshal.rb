# Marshal, in CRuby's format 4.8. An object that appears again is written as its number, and so is a symbol.

module Marshal
  MAJOR_VERSION = 4
  MINOR_VERSION = 8

  class << self
    def dump(value, out = (is_text = true; nil), limit = nil)
      out, limit, is_text = nil, out, true if Integer === out && limit.nil?
      raise TypeError, "instance of IO needed" unless is_text || out.respond_to?(:write)
      out.binmode if out.respond_to?(:binmode)
      bytes = Writer.new(limit ? Perlite.integer(limit) : -1).finish(value)
      return bytes if is_text
      out.write(bytes)
      out
    end

    def load(source, visitor = nil, freeze: false)
      text = String.try_convert(source)
      raise TypeError, "instance of IO needed" unless text || source.respond_to?(:getbyte) && source.respond_to?(:read)
      source.binmode if !text && source.respond_to?(:binmode)
      Reader.new(text ? TextSource.new(text) : StreamSource.new(source), visitor, freeze).start
    end
    alias restore load
  end

  # A time is two words of its fields in UTC, and its other parts are extra fields of that string.
  module Times
    def self.dump(time)
      utc = time.getutc
      date = 1 << 31 | (time.utc? ? 1 : 0) << 30 | (utc.year - 1900) << 14 | (utc.mon - 1) << 10 | utc.day << 5 | utc.hour
      Perlite.unsupported("Marshal for the year #{utc.year}") unless utc.year.between?(1900, 1900 + 0xFFFF)
      rest = time.subsec * 1_000_000_000 % 1000
      fields = Perlite.fields(time).to_h
      fields[:offset] = time.utc_offset unless time.utc?
      fields.update(nano_num: rest.numerator, nano_den: rest.denominator) unless rest == 0
      [[date, utc.min << 26 | utc.sec << 20 | utc.usec].pack("VV"), fields.update(zone: time.zone)]
    end

    def self.load(type, bytes, fields)
      date, clock = bytes.unpack("VV")
      return type.at(date, clock) if date[31] == 0
      time = type.utc(date[14, 16] + 1900, date[10, 4] + 1, date[5, 5], date[0, 5], clock[26, 6], clock[20, 6], clock[0, 20])
      time += Rational(fields[:nano_num], fields[:nano_den] * 1_000_000_000) if fields[:nano_num]
      is_local = time.getlocal.then { |local| fields[:offset].nil? || [local.utc_offset, local.zone] == fields.values_at(:offset, :zone) }
      time = is_local ? time.localtime : time.localtime(fields[:offset]) if date[30] == 0
      fields.each { |name, value| Perlite.set_field(time, name, value) if name.start_with?("@") }
      time
    end
  end

  class Writer
    CONSTANTS = { nil => "0", true => "T", false => "F" }.freeze
    IN_UTF_8 = [[:E, true]].freeze
    IN_ASCII = [[:E, false]].freeze
    UNDUMPABLE = %w[Proc Method UnboundMethod Binding Enumerator Fiber Thread Thread::Mutex Dir StringIO].freeze

    def initialize(limit)
      @limit = limit
      @bytes = "\x04\b".b
      @objects = {}.compare_by_identity
      @symbols = {}
      @encoding_names = {}
      @class_symbols = {}.compare_by_identity
      @ancestor_names = {}.compare_by_identity
    end

    def finish(value)
      write(value)
      @bytes
    end

    private

    def write(value)
      raise ArgumentError, "exceed depth limit" if @limit == 0
      case value
      when nil, true, false then @bytes << CONSTANTS[value]
      when Symbol then symbol(value)
      else
        return tagged("i", value) if Integer === value && value.bit_length < 31
        return tagged("@", @objects[value]) if @objects.key?(value)
        @limit -= 1
        first_mention(value)
        @limit += 1
      end
    end

    def tagged(tag, number)
      @bytes << tag
      return @bytes << (number + 5 * (number <=> 0) & 255) if number >= -123 && number <= 122
      count = [number.bit_length.ceildiv(8), 1].max
      @bytes << (count * (number <=> 0) & 255) << [number].pack("q<")[0, count]
    end

    def text(tag, content) = tagged(tag, content.bytesize).append_as_bytes(content)
    def remember(value) = @objects[value] = @objects.size

    def pairs(tag, all)
      tagged(tag, all.size)
      all.each do |key, value|
        write(key)
        write(value)
      end
    end

    def path_of(type)
      name = Perlite.name_of(type)
      raise TypeError, "singleton class can't be dumped" if type.singleton_class?
      raise TypeError, "can't dump anonymous #{Class === type ? "class" : "module"} #{name}" if name.start_with?("#")
      raise TypeError, "#{name} can't be referred to" unless Object.const_get(name).equal?(type)
      name
    end

    def named(tag, type)
      @bytes << tag
      symbol(@class_symbols[type] ||= path_of(type).to_sym)
      @bytes
    end

    def symbol(name)
      return tagged(";", @symbols[name]) if @symbols.key?(name)
      @symbols[name] = @symbols.size
      with_fields(name.name.ascii_only? ? [] : encoding_field(name)) { text(":", name.name) }
    end

    def with_fields(fields)
      @bytes << "I" unless fields.empty?
      yield
      pairs("", fields) unless fields.empty?
    end

    def encoding_field(content)
      case encoding = content.encoding
      when Encoding::UTF_8 then IN_UTF_8
      when Encoding::US_ASCII then IN_ASCII
      when Encoding::BINARY then []
      else [[:encoding, @encoding_names[encoding] ||= encoding.name.b]]
      end
    end

    def extensions(value)
      Perlite.extensions(value).each do |mixin|
        next named("e", mixin) unless mixin.singleton_class?
        own = mixin.instance_methods(false) + mixin.private_instance_methods(false) + mixin.instance_variables
        raise TypeError, "singleton can't be dumped" unless own.empty?
      end
    end

    def first_mention(value)
      return by_marshal_dump(value) if Perlite.responds(value, :marshal_dump, true)
      return by_dump(value) if Perlite.responds(value, :_dump, true) || kind?(value, "Time")
      remember(value)
      case value
      when String then built_in(value, String, encoding_field(value)) { text("\"", value) }
      when Array then built_in(value, Array, []) { tagged("[", value.size) && value.each { |item| write(item) } }
      when Hash then table(value)
      when Float then text("f", float(value))
      when Integer then big(value)
      when Regexp then built_in(value, Regexp, encoding_field(value)) { text("/", value.source) << value.options }
      when Module then text(Class === value ? "c" : "m", path_of(value))
      else object(value)
      end
    end

    # Asks by name, so that no class is loaded only to be asked about.
    def kind?(value, name)
      type = Perlite.class_of(value)
      (@ancestor_names[type] ||= type.ancestors.to_h { |parent| [Perlite.name_of(parent), true] }).key?(name)
    end

    def built_in(value, plain, fields)
      with_fields(fields + Perlite.fields(value)) do
        extensions(value)
        named("C", Perlite.class_of(value)) unless Perlite.class_of(value).equal?(plain)
        yield
      end
    end

    def by_marshal_dump(value)
      remember(value)
      parts = value.__send__(:marshal_dump)
      named("U", Perlite.class_of(value))
      write(parts)
    end

    def by_dump(value)
      if kind?(value, "Time")
        content, fields = Times.dump(value)
      else
        content = value.__send__(:_dump, @limit < 0 ? -1 : @limit)
        raise TypeError, "_dump() must return string" unless String === content
        fields = encoding_field(content) + Perlite.fields(content)
      end
      with_fields(fields) { named("u", Perlite.class_of(value)) && text("", content) }
      remember(value)
    end

    def float(number)
      return number.nan? ? "nan" : (number < 0 ? "-inf" : "inf") unless number.finite?
      sign, whole, fraction, exponent = number.to_s.match(/(-?)(\d+)\.(\d+)(?:e(.*))?/).captures
      digits = (whole + fraction).sub(/0+\z/, "")
      point = whole.size + exponent.to_i - digits[/\A0*/].size
      digits = digits.sub(/\A0+/, "")
      return "#{sign}0" if digits.empty?
      return "#{sign}#{digits.insert(1, ".").chomp(".")}e#{point - 1}" if point < -3 || point > digits.size
      sign + (point > 0 ? digits.insert(point, ".").chomp(".") : "0.#{"0" * -point}#{digits}")
    end

    def big(number)
      words = number.abs.to_s(16).then { |digits| digits.rjust(digits.size.ceildiv(4) * 4, "0") }
      tagged(number < 0 ? "l-" : "l+", words.size / 4) << [words].pack("H*").reverse
    end

    def table(hash)
      raise TypeError, "can't dump hash with default proc" if hash.default_proc
      built_in(hash, Hash, Perlite.keywords?(hash) ? [[:K, true]] : []) do
        named("C", Hash) if hash.compare_by_identity?
        pairs(hash.default.nil? ? "{" : "}", hash)
        write(hash.default) unless hash.default.nil?
      end
    end

    def object(value)
      members = Perlite.members(value)
      fields = members ? members.zip(Perlite.values(value)) : hidden_fields(value) + Perlite.fields(value)
      with_fields(members ? Perlite.fields(value) : []) do
        extensions(value)
        named(members ? "S" : "o", Perlite.class_of(value))
        pairs("", fields)
      end
    end

    def hidden_fields(value)
      case value
      when Range then [[:excl, value.exclude_end?], [:begin, value.begin], [:end, value.end]]
      when Exception then error_fields(value)
      when IO then raise TypeError, "instance of IO needed"
      when MatchData then raise TypeError, "can't dump MatchData"
      else
        return [[:@hash, Perlite.field(value, :@__table)]] if Perlite.has_field(value, :@__table) && kind?(value, "Set")
        raise TypeError, "no _dump_data is defined for class #{value.class}" if UNDUMPABLE.any? { |name| kind?(value, name) }
        []
      end
    end

    def error_fields(error)
      details = %i[cause name key receiver errno status].select { |name| Perlite.field(error, :"@__#{name}") }
      details.delete(:receiver) unless KeyError === error
      details.map! { |name| [name, Perlite.field(error, :"@__#{name}")] }
      [[:mesg, Perlite.field(error, :@__message)], [:bt, error.backtrace], *details]
    end
  end

  class TextSource
    def initialize(text)
      @bytes = text.b
      @position = 0
    end

    def byte = @bytes.getbyte((@position += 1) - 1) || raise(ArgumentError, "marshal data too short")

    def take(count)
      raise ArgumentError, "marshal data too short" unless count >= 0 && count <= @bytes.bytesize - @position
      @bytes.byteslice((@position += count) - count, count)
    end
  end

  # It reads no further than the end of the object.
  class StreamSource
    def initialize(stream) = @stream = stream
    def byte = @stream.getbyte || raise(EOFError, "end of file reached")

    def take(count)
      bytes = count > 0 ? @stream.read(count) : String.new
      bytes&.bytesize == count ? bytes.b : raise(ArgumentError, "marshal data too short")
    end
  end

  class Reader
    ERROR_FIELDS = { mesg: :@__message, bt: :@__backtrace }.freeze

    # What the tags before an object have said of it.
    Prefix = Struct.new(:has_fields, :mixins, :type, :compares_identity)
    NO_PREFIX = Prefix.new(false, [].freeze).freeze
    ONLY_FIELDS = Prefix.new(true, [].freeze).freeze
    TAGS = Array.new(256) { |byte| byte.chr.freeze }.freeze

    def initialize(source, visitor, freezes)
      @source = source
      @visitor = visitor
      @freezes = freezes
      @objects = []
      @symbols = []
      @classes = {}
    end

    def start
      major, minor = @source.byte, @source.byte
      return read if major == MAJOR_VERSION && minor <= MINOR_VERSION
      raise TypeError, "incompatible marshal file format (can't be read)\n\tformat version 4.8 required; #{major}.#{minor} given"
    end

    private

    def read(prefix = NO_PREFIX)
      case tag = TAGS[@source.byte]
      when "I" then read(prefix.equal?(NO_PREFIX) ? ONLY_FIELDS : prefix.dup.tap { |more| more.has_fields = true })
      when "e" then read(prefix.dup.tap { |more| more.mixins += [constant(symbol.name, Module)] })
      when "C" then read(subclassed(prefix.dup, named_class))
      when ";" then linked(@symbols, "bad symbol")
      when "@" then linked(@objects, "dump format error (unlinked)").then { |value| @visitor ? @visitor.call(value) : value }
      when ":" then visited(new_symbol(prefix.has_fields))
      when "u" then visited(by_load(named_class, prefix))
      else visited(completed(body(tag, prefix), prefix))
      end
    end

    def subclassed(prefix, type)
      type.equal?(Hash) ? prefix.compares_identity = true : prefix.type = type
      prefix
    end

    def completed(value, prefix)
      if prefix.type && !(prefix.type === value) || prefix.compares_identity && !(Hash === value)
        raise ArgumentError, "dump format error (user class)"
      end
      assign(value, fields) if prefix.has_fields && !(Regexp === value)
      prefix.mixins.reverse_each { |mixin| mixin.__send__(:extend_object, value) }
      !(Struct === value) && Perlite.members(value) || Range === value && value.instance_of?(Range) ? value.freeze : value
    end

    def visited(value)
      value = String === value && value.instance_of?(String) ? -value : Kernel.instance_method(:freeze).bind_call(value) if @freezes && !(Module === value)
      @visitor ? @visitor.call(value) : value
    end

    def body(tag, prefix)
      case tag
      when "0" then nil
      when "T", "F" then tag == "T"
      when "i" then number
      when "l" then keep((@source.take(1) == "-" ? -1 : 1) * @source.take(2 * number).reverse.unpack1("H*").hex)
      when "f" then keep(float(text))
      when "\"" then keep(prefix.type ? String.instance_method(:replace).bind_call(instance(prefix, String), text) : text)
      when "/" then pattern(prefix)
      when "[" then list(keep(instance(prefix, Array)), prefix)
      when "{", "}" then table(keep(instance(prefix, Hash)), prefix, tag)
      when "c" then keep(constant(text, Class))
      when "m" then keep(constant(text, Module))
      when "M" then keep(constant(text, nil))
      when "S" then record(named_class)
      when "U" then by_marshal_load(named_class, prefix)
      when "o" then object(named_class)
      when "d" then keep(named_class.allocate).tap { |value| value.__send__(:_load_data, read) }
      else raise ArgumentError, "dump format error(#{format("0x%x", tag.ord)})"
      end
    end

    def keep(value) = (@objects << value).last
    def named_class = @classes[name = symbol] ||= constant(name.name, Class)
    def text = @source.take(number)
    def count = number.tap { |count| raise ArgumentError, "negative array size (or size too big)" if count < 0 }
    def fields = [].tap { |all| count.times { all << [symbol, read] } }
    def float(digits) = { "inf" => Float::INFINITY, "-inf" => -Float::INFINITY, "nan" => Float::NAN }[digits] || digits.to_f
    def linked(list, complaint) = (index = number).between?(0, list.size - 1) ? list[index] : raise(ArgumentError, complaint)

    def number
      lead = @source.byte
      lead -= 256 if lead > 127
      return lead - 5 * (lead <=> 0) unless lead.abs.between?(1, 4)
      @source.take(lead.abs).ljust(8, lead < 0 ? "\xFF".b : "\0").unpack1("q<")
    end

    def symbol(has_fields = false)
      case TAGS[@source.byte]
      when ":" then new_symbol(has_fields)
      when ";" then linked(@symbols, "bad symbol")
      when "I" then symbol(true)
      else raise ArgumentError, "dump format error for symbol"
      end
    end

    def new_symbol(has_fields)
      index, name = (@symbols << nil).size - 1, text
      assign(name, fields) if has_fields
      @symbols[index] = name.to_sym
    end

    # `kind` is Class, Module, or nil for either.
    def constant(path, kind)
      path = path.dup.force_encoding(Encoding::UTF_8)
      found = path.split("::").inject(Object) do |home, name|
        is_there = name.match?(/\A[[:upper:]]/) && home.const_defined?(name, home.equal?(Object))
        is_there ? home.const_get(name) : raise(ArgumentError, "undefined class/module #{path}")
      end
      return found if Module === found && (kind.nil? || (Class === found) == kind.equal?(Class))
      raise ArgumentError, "#{path} does not refer to #{kind.equal?(Class) ? "class" : "module"}"
    end

    def instance(prefix, plain)
      type = prefix.type || plain
      type <= plain ? type.allocate : raise(ArgumentError, "dump format error (user class)")
    end

    def assign(value, fields)
      fields.each do |name, field|
        case name
        when :E then value.force_encoding(field ? Encoding::UTF_8 : Encoding::US_ASCII)
        when :encoding then value.force_encoding(field)
        when :K then Perlite.mark_keywords(value)
        else
          raise ArgumentError, "instance variable to #{value.class.name.downcase} \"#{value}\"" if Module === value
          Perlite.set_field(value, name.start_with?("@") ? name : ERROR_FIELDS.fetch(name) { :"@__#{name}" }, field)
        end
      end
      value
    end

    def pattern(prefix)
      regexp, source, options = keep(instance(prefix, Regexp)), text, @source.byte
      encodings, others = (prefix.has_fields ? fields : []).partition { |name, _| name == :E || name == :encoding }
      Regexp.instance_method(:initialize).bind_call(regexp, assign(source, encodings), options)
      assign(regexp, others)
    end

    # A subclass may have redefined the methods that fill it.
    def list(items, prefix)
      count.times { prefix.type ? Array.instance_method(:push).bind_call(items, read) : items << read }
      items
    end

    def table(hash, prefix, tag)
      hash.compare_by_identity if prefix.compares_identity
      count.times { prefix.type ? Hash.instance_method(:store).bind_call(hash, read, read) : hash[read] = read }
      hash.default = read if tag == "}"
      hash
    end

    def record(type)
      made = keep(type.allocate)
      members, given = Perlite.members(made), fields
      raise TypeError, "class #{type} not a struct" unless members
      raise TypeError, "struct #{type} not compatible (struct size differs)" unless members.size == given.size
      members.zip(given) do |member, (name, _)|
        raise TypeError, "struct #{type} not compatible (:#{name} for :#{member})" unless name == member
      end
      Perlite.fill(made, given.map(&:last))
      made
    end

    def by_load(type, prefix)
      content = text
      extra = prefix.has_fields ? fields : []
      return keep(Times.load(type, content, extra.to_h)) if type.ancestors.any? { |parent| parent.name == "Time" }
      raise TypeError, "class #{type} needs to have method '_load'" unless type.respond_to?(:_load, true)
      keep(type.__send__(:_load, assign(content, extra)))
    end

    def by_marshal_load(type, prefix)
      return number_of(type) if type < Numeric && %w[Rational Complex].include?(type.name)
      value = keep(type.allocate)
      prefix.mixins.reverse_each { |mixin| mixin.__send__(:extend_object, value) }
      raise TypeError, "instance of #{type} needs to have method 'marshal_load'" unless value.respond_to?(:marshal_load, true)
      value.__send__(:marshal_load, read)
      value
    end

    def number_of(type)
      index, parts = (@objects << nil).size - 1, read
      raise ArgumentError, "marshaled #{type.name.downcase} must have an array whose length is 2" unless Array === parts && parts.size == 2
      @objects[index] = type.name == "Rational" ? Rational(*parts.map { |part| Perlite.whole(part) }) : Complex.rect(*parts)
    end

    def object(type)
      raise ArgumentError, "dump format error" if [String, Array, Hash, Regexp, IO, Module].any? { |built_in| type <= built_in }
      value, given = keep(type.allocate), fields.to_h
      if Range === value
        first, last, is_exclusive = %i[begin end excl].map { |name| given.delete(name) }
        assign(value, given)
        Range.instance_method(:initialize).bind_call(value, first, last, is_exclusive)
      else
        given[:@__table] = given.delete(:@hash) if given.key?(:@hash) && type <= Set
        assign(value, given)
      end
      value
    end
  end

  private_constant :Times, :Writer, :TextSource, :StreamSource, :Reader
end
