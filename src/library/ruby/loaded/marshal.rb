# Marshal, in CRuby's format 4.8. An object that appears again is written as its number, and so is a symbol.

module Marshal
  MAJOR_VERSION, MINOR_VERSION = 4, 8

  def self.dump(value, out = nil) = Writer.new.write(value).then { |bytes| out ? out << bytes : bytes }
  def self.load(source) = Reader.new(source.respond_to?(:read) ? source.read : source).read

  class Writer
    def initialize = (@bytes, @objects, @symbols = "\x04\b".b, {}.compare_by_identity, {})

    def write(value)
      case value
      when nil, true, false then @bytes << { nil => "0", true => "T", false => "F" }[value]
      when Symbol then symbol(value)
      when ->(number) { Integer === number && number.bit_length < 31 } then tagged("i", value)
      else @objects.key?(value) ? tagged("@", @objects[value]) : first_mention(value)
      end
      @bytes
    end

    private

    def tagged(tag, number)
      @bytes << tag
      return @bytes << (number + 5 * (number <=> 0) & 255) if number.between?(-123, 122)
      count = [number.bit_length.ceildiv(8), 1].max
      @bytes << (count * (number <=> 0) & 255) << [number].pack("q<")[0, count]
    end

    def text(tag, content) = tagged(tag, content.bytesize) << content.b

    def named(tag, type)
      raise TypeError, "can't dump anonymous class #{type}" unless type.name
      @bytes << tag
      symbol(type.name.to_sym)
    end

    def pairs(tag, all)
      tagged(tag, all.size)
      all.each { |key, value| write(key); write(value) }
    end

    def encoded(content)
      @bytes << "I"
      yield
      pairs("", content.encoding == Encoding::BINARY ? {} : { E: true })
    end

    def symbol(name)
      return tagged(";", @symbols[name]) if @symbols.key?(name)
      @symbols[name] = @symbols.size
      name.name.ascii_only? ? text(":", name.name) : encoded(name) { text(":", name.name) }
    end

    def first_mention(value)
      @objects[value] = @objects.size
      plain = [Array, Hash, String].find { |type| type === value }
      Perlite.unsupported("Marshal for a subclass of #{plain}") if plain && !value.instance_of?(plain)
      case value
      when Integer then big(value)
      when Float
        text("f", value.finite? ? value.to_s.delete_suffix(".0") : value.to_s.downcase.delete_suffix("inity"))
      when String then value.encoding == Encoding::BINARY ? text("\"", value) : encoded(value) { text("\"", value) }
      when Regexp then encoded(value) { text("/", value.source) << value.options }
      when Array then tagged("[", value.size); value.each { |item| write(item) }
      when Hash then table(value)
      when Module then text(Class === value ? "c" : "m", value.name)
      when Struct, Data then named("S", value.class); pairs("", value.members.zip(Perlite.values(value)))
      else object(value)
      end
    end

    def big(number)
      words = number.abs.digits(65_536)
      tagged(number < 0 ? "l-" : "l+", words.size) << words.pack("v*")
    end

    def table(hash)
      raise TypeError, "can't dump hash with default proc" if hash.default_proc
      pairs(hash.default.nil? ? "{" : "}", hash)
      write(hash.default) unless hash.default.nil?
    end

    def object(value)
      parts = case value
              when Rational then [value.numerator, value.denominator]
              when Complex then value.rect
              else value.__send__(:marshal_dump) if value.respond_to?(:marshal_dump, true)
              end
      return (named("U", value.class); write(parts)) if parts
      named("o", value.class)
      pairs("", fields(value))
    end

    def fields(value)
      case value
      when Range then { excl: value.exclude_end?, begin: value.begin, end: value.end }
      when Set then { "@hash": value.to_h { |item| [item, true] } }
      when Proc, IO, Method, Binding, Enumerator
        raise TypeError, "no _dump_data is defined for class #{value.class}"
      when Time, Exception, Random, MatchData then Perlite.unsupported("Marshal for #{value.class}")
      else value.instance_variables.to_h { |name| [name, value.instance_variable_get(name)] }
      end
    end
  end

  class Reader
    def initialize(bytes)
      @bytes, @at, @objects, @symbols = bytes.b, 0, [], []
      raise TypeError, "incompatible marshal file format (can't be read)" unless take(2) == "\x04\b"
    end

    def read
      case tag = take(1)
      when "0", "T", "F" then { "T" => true, "F" => false }[tag]
      when "i" then number
      when ":" then (@symbols << Perlite.utf8(text).to_sym).last
      when ";" then @symbols.fetch(number)
      when "@" then @objects.fetch(number)
      when "I"
        value = read
        pairs { |name, _| value.force_encoding("UTF-8") if name == :E && String === value }
        value
      when "l" then keep((take(1) == "-" ? -1 : 1) * take(2 * number).reverse.unpack1("H*").hex)
      when "f"
        digits = text
        keep({ "inf" => Float::INFINITY, "-inf" => -Float::INFINITY, "nan" => Float::NAN }[digits] || digits.to_f)
      when "\"" then keep(text)
      when "/" then keep(Regexp.new(Perlite.utf8(text), take(1).ord & 7))
      when "[" then keep([]).tap { |items| number.times { items << read } }
      when "{", "}"
        table = keep({})
        pairs { |key, item| table[key] = item }
        table.default = read if tag == "}"
        table
      when "c", "m" then keep(Object.const_get(text))
      when "S" then record(Object.const_get(read))
      when "U" then user_defined(Object.const_get(read))
      when "o" then object(Object.const_get(read))
      else Perlite.unsupported("the Marshal type #{tag.inspect}")
      end
    end

    private

    def keep(value) = (@objects << value).last
    def text = take(number)
    def pairs = number.times { yield read, read }
    def fields = {}.tap { |all| pairs { |name, value| all[name] = value } }

    def take(count)
      raise ArgumentError, "marshal data too short" unless count.between?(0, @bytes.size - @at)
      @bytes[(@at += count) - count, count]
    end

    def number
      lead = take(1).unpack1("c")
      return lead - 5 * (lead <=> 0) unless lead.abs.between?(1, 4)
      take(lead.abs).ljust(8, lead < 0 ? "\xFF".b : "\0").unpack1("q<")
    end

    def record(type)
      made = keep(type.allocate)
      Perlite.fill(made, fields.values)
      Data === made ? made.freeze : made
    end

    def user_defined(type)
      value = keep(Perlite.allocate(type))
      Numeric === value ? value.__send__(:__fill, *read) : value.__send__(:marshal_load, read)
      value
    end

    def object(type)
      value = keep(type.allocate)
      case value
      when Range then value.__send__(:initialize, *fields.values_at(:begin, :end, :excl))
      when Set then value.__send__(:initialize, fields[:@hash].keys)
      else pairs { |name, field| value.instance_variable_set(name, field) }
      end
      value
    end
  end
  private_constant :Writer, :Reader
end
