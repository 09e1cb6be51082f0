# The methods of strings, symbols, patterns and matches that follow from others.

class << String
  def try_convert(value) = Perlite.try_convert(value, String, :to_str)
end

class String
  def to_r = Rational.__parse_start(self)
  def to_c = Complex.__parse_start(self)
  def each_char(&block) = block ? chars(&block) : to_enum(:each_char) { size }
  def each_codepoint(&block) = block ? codepoints(&block) : to_enum(:each_codepoint) { size }
  def unicode_normalize!(form = :nfc) = replace(unicode_normalize(form))
  def unicode_normalized?(form = :nfc) = self == unicode_normalize(form)
  def encode!(...) = Perlite.check(self).replace(encode(...))

  def sum(bits = 16)
    bits = Perlite.integer(bits)
    bits > 0 && bits < 64 ? __byte_sum % (1 << bits) : __byte_sum
  end

  def each_byte
    return to_enum(:each_byte) { bytesize } unless block_given?
    index = 0
    while index < bytesize
      yield getbyte(index)
      index += 1
    end
    self
  end

  def each_grapheme_cluster(&block)
    block ? grapheme_clusters(&block) : to_enum(:each_grapheme_cluster) { grapheme_clusters.size }
  end

  def each_line(separator = $/, chomp: false, &block)
    return to_enum(:each_line, separator, chomp:) unless block
    lines(separator, chomp:).each(&block)
    self
  end

  def upto(last, is_exclusive = false, &block)
    return to_enum(:upto, last, is_exclusive) unless block
    last = Perlite.string(last)
    encoding = (self + last).encoding
    if bytesize == 1 && last.bytesize == 1 && ascii_only? && last.ascii_only?
      Range.new(ord, last.ord, is_exclusive).each { |code| yield code.chr(encoding) }
    elsif [self, last].all? { |edge| edge.ascii_only? && edge.match?(/\A(?:0|[1-9]\d*)\z/) }
      Range.new(to_i, last.to_i, is_exclusive).each { |number| yield number.to_s.force_encoding(encoding) }
    elsif self <= last
      Perlite.count_in_letters(String.new(self), last, is_exclusive, &block)
    end
    self
  end

  def encode(to = (is_plain = true; nil), from = (is_own = true; encoding), **options)
    converted = __converted(to) if is_own && options.empty?
    return converted if converted
    if is_plain
      to = Encoding.default_internal || from
      options = { invalid: :replace, undef: :replace, **options } if Encoding.default_internal
    end
    is_same = from == encoding && from == (String === to ? Encoding.__named(to) : to)
    is_same && options.empty? ? String.new(self) : Encoding::Converter.__encode(self, to, from, options)
  end

  def unicode_normalize(form = :nfc)
    unless encoding.__unicode? || encoding == Encoding::US_ASCII
      raise Encoding::CompatibilityError, "Unicode Normalization not appropriate for #{encoding}"
    end
    raise ArgumentError, "invalid byte sequence in #{encoding}" unless valid_encoding?
    Encoding.__normalize(encode(Encoding::UTF_8), form).encode(encoding)
  end
end

class << Symbol
  def all_symbols = Perlite.all_symbols
end

class Symbol
  def to_proc = Perlite.symbol_proc(self)
  def intern = self
  def size = to_s.size
  alias length size
  def empty? = to_s.empty?
  def [](...) = to_s.[](...)
  alias slice []
  def start_with?(*prefixes) = to_s.start_with?(*prefixes)
  def end_with?(*suffixes) = to_s.end_with?(*suffixes)
  def =~(pattern) = to_s =~ pattern
  def match(...) = to_s.match(...)
  def match?(pattern, position = 0) = to_s.match?(pattern, position)
  def upcase(*options) = to_s.upcase(*options).to_sym
  def downcase(*options) = to_s.downcase(*options).to_sym
  def capitalize(*options) = to_s.capitalize(*options).to_sym
  def swapcase(*options) = to_s.swapcase(*options).to_sym
  def succ = to_s.succ.to_sym
  alias next succ
  def casecmp(other) = (to_s.casecmp(other.to_s) if Symbol === other)
  def casecmp?(other) = (to_s.casecmp?(other.to_s) if Symbol === other)
  def encoding = to_s.encoding
end

class << Perlite
  def count_in_letters(text, last, is_exclusive)
    beyond = last.succ
    until text == beyond || is_exclusive && text == last
      following = text == last ? nil : text.succ
      yield text
      break if following.nil? || following.empty? || following.bytesize > last.bytesize
      text = following
    end
  end

  def symbol_proc(name)
    (@symbol_procs ||= {})[name] ||= begin
      caller = ->(receiver, *arguments, &block) { receiver.public_send(name, *arguments, &block) }
      caller.instance_variable_set(:@__symbol, name)
      caller.ruby2_keywords
    end
  end

  # The encoding that the parts of a union of patterns fix, if any.
  def union_encoding(parts)
    fixed = parts.reject { |part| Regexp === part ? !part.fixed_encoding? : part.ascii_only? }.map(&:encoding).uniq
    raise ArgumentError, "incompatible encodings: #{fixed[0]} and #{fixed[1]}" if fixed.size > 1
    if fixed[0] && !fixed[0].ascii_compatible? && parts.any? { |part| part.encoding != fixed[0] }
      raise ArgumentError, "incompatible encodings: #{fixed[0]} and US-ASCII"
    end
    fixed[0]
  end
end

class << Regexp
  def try_convert(value) = Perlite.try_convert(value, Regexp, :to_regexp)
  def compile(...) = new(...)
  def linear_time?(pattern, *options) = !Regexp.new(pattern, *options).__back_references?
  def timeout = nil

  def timeout=(seconds)
    Perlite.unsupported("a timeout on a pattern") unless seconds.nil?
  end

  def union(*patterns)
    patterns = Perlite.try_array(patterns[0]) || patterns if patterns.size == 1
    return /(?!)/ if patterns.empty?
    parts = patterns.map { |pattern| try_convert(pattern) || escape(pattern) }
    return Regexp === parts[0] ? parts[0] : Regexp.new(parts[0]) if parts.size == 1
    encoding = Perlite.union_encoding(parts)
    return Regexp.new(parts.join("|")) unless encoding
    bar = encoding.ascii_compatible? ? "|" : "|".encode(encoding)
    Regexp.new(parts.map(&:to_s).join(bar).force_encoding(encoding), Regexp::FIXEDENCODING)
  end
end

class Regexp
  def ==(other)
    Regexp === other && source == other.source && encoding == other.encoding && (options ^ other.options) & ~32 == 0
  end
  alias eql? ==
  def hash = [source, options & 7].hash
  def ~ = String === $_ ? self =~ $_ : nil
  def casefold? = options.anybits?(Regexp::IGNORECASE)
  def fixed_encoding? = options.anybits?(Regexp::FIXEDENCODING)
  def timeout = nil

  def named_captures
    groups = {}
    __group_names.each_with_index { |name, index| (groups[name] ||= []) << index + 1 }
    groups
  end
end

class MatchData
  def bytebegin(group) = byteoffset(group)[0]
  def byteend(group) = byteoffset(group)[1]
  def match(group) = (self[group] if byteoffset(group)[0])
  def match_length(group) = match(group)&.size
  def values_at(*groups) = groups.flat_map { |group| Range === group ? to_a.values_at(group) : [self[group]] }
  def named_captures(symbolize_names: false) = names.to_h { |name| [symbolize_names ? name.to_sym : name, self[name]] }
  def hash = [string, regexp, byteoffset(0)].hash

  def deconstruct_keys(keys)
    all = named_captures(symbolize_names: true)
    return all if keys.nil?
    raise TypeError, "wrong argument type #{keys.class} (expected Array or nil)" unless Array === keys
    keys.each { |key| raise TypeError, "wrong argument type #{key.class} (expected Symbol)" unless Symbol === key }
    keys.size > all.size ? {} : all.slice(*keys.take_while { |key| all.key?(key) })
  end

  def ==(other)
    MatchData === other && string == other.string && regexp == other.regexp && offset(0) == other.offset(0)
  end
  alias eql? ==

  def inspect
    labels = regexp.__group_names
    groups = captures.each_with_index.map { |text, index| " #{labels[index] || index + 1}:#{text.inspect}" }
    "#<MatchData #{to_s.inspect}#{groups.join}>"
  end
end
