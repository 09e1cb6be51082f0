# The methods of strings, symbols and matches that follow from others.

class << String
  def try_convert(value) = Perlite.try_convert(value, String, :to_str)
end

class String
  def upcase!(*options) = Perlite.update(self, upcase(*options))
  def downcase!(*options) = Perlite.update(self, downcase(*options))
  def capitalize!(*options) = Perlite.update(self, capitalize(*options))
  def swapcase!(*options) = Perlite.update(self, swapcase(*options))
  def strip!(*sets) = Perlite.update(self, strip(*sets))
  def lstrip!(*sets) = Perlite.update(self, lstrip(*sets))
  def rstrip!(*sets) = Perlite.update(self, rstrip(*sets))
  def chomp!(*ending) = Perlite.update(self, chomp(*ending))
  def chop! = Perlite.update(self, chop)
  def squeeze!(*sets) = Perlite.update(self, squeeze(*sets))
  def delete!(*sets) = Perlite.update(self, delete(*sets))
  def tr!(from, to) = Perlite.update(self, tr(from, to))
  def tr_s!(from, to) = Perlite.update(self, tr_s(from, to))
  def delete_prefix!(prefix) = Perlite.update(self, delete_prefix(prefix))
  def delete_suffix!(suffix) = Perlite.update(self, delete_suffix(suffix))
  def reverse! = replace(reverse)
  def succ! = replace(succ)
  alias next! succ!
  def scrub!(...) = replace(scrub(...))

  def unicode_normalize!(...) = replace(unicode_normalize(...))

  def append_as_bytes(*parts)
    bytes = b
    parts.each { |part| bytes << (Integer === part ? part & 255 : part.b) }
    replace(Perlite.utf8(bytes))
  end

  def bytesplice(*place, content) = replace(Perlite.utf8(b.tap { |bytes| bytes[*place] = content.b }))

  def byterindex(pattern, last = bytesize)
    found = rindex(pattern, byteslice(0, last < 0 ? last + bytesize : last).size)
    self[0, found].bytesize if found
  end

  def +@ = frozen? ? dup : self
  def -@ = frozen? ? self : dup.freeze
  alias dedup -@
  def clear = replace("")
  def chr = self[0, 1]
  def chop = end_with?("\r\n") ? self[0...-2] : self[0...-1]
  def concat(*others) = others.map { |other| equal?(other) ? dup : other }.each { |other| self << other }.then { self }
  def prepend(*others) = insert(0, others.map { |other| Perlite.string(other) }.join)
  def delete_prefix(prefix) = byteslice((start_with?(prefix = Perlite.string(prefix)) ? prefix.bytesize : 0)..)
  def delete_suffix(suffix) = byteslice(0, bytesize - (end_with?(suffix) ? suffix.bytesize : 0))
  def casecmp(other) = (downcase(:ascii) <=> other.downcase(:ascii) if String === other)
  def casecmp?(other) = (downcase(:fold) == other.downcase(:fold) if String === other)
  def sum(bits = 16) = bits > 0 ? bytes.sum % (1 << bits) : bytes.sum
  def to_r = Rational.__parse(self, false)
  def to_c = Complex.__parse(self)

  def undump
    return eval(self) if match?(/\A"(?:[^"\\#]|#(?![{$@])|\\.)*"\z/m)
    raise "invalid dumped string; not wrapped with '\"' nor '\"...\".force_encoding(\"...\")' form"
  end

  def insert(index, other)
    index = Perlite.integer(index)
    index == -1 ? self << Perlite.string(other) : self[index < 0 ? index + 1 : index, 0] = other
    self
  end

  def =~(pattern)
    raise TypeError, "type mismatch: String given" if String === pattern
    pattern =~ self
  end

  def match(pattern, *position, &block) = Perlite.pattern(pattern).match(self, *position, &block)
  def match?(pattern, position = 0) = Perlite.pattern(pattern).match?(self, position)

  def each_char(&block) = block ? chars(&block) : to_enum(:each_char) { size }
  def each_byte(&block) = block ? bytes(&block) : to_enum(:each_byte) { bytesize }
  def each_codepoint(&block) = block ? codepoints(&block) : to_enum(:each_codepoint) { size }

  def each_grapheme_cluster(&block)
    block ? grapheme_clusters(&block) : to_enum(:each_grapheme_cluster) { grapheme_clusters.size }
  end

  def each_line(*separator, **options, &block)
    block ? lines(*separator, **options, &block) : to_enum(:each_line, *separator, **options)
  end

  def upto(last, is_exclusive = false)
    return to_enum(:upto, last, is_exclusive) unless block_given?
    last = Perlite.string(last)
    if bytesize == 1 && last.bytesize == 1
      Range.new(ord, last.ord, is_exclusive).each { |code| yield code.chr }
    elsif [self, last].all?(/\A(?:0|[1-9]\d*)\z/)
      Range.new(to_i, last.to_i, is_exclusive).each { |number| yield number.to_s }
    elsif self <= last
      text = dup
      until text.size > last.size || is_exclusive && text == last
        following = text.succ unless text == last || text.empty?
        yield text
        break unless following
        text, following = following, nil
      end
    end
    self
  end

  def encoding = Perlite.utf8?(self) ? Encoding::UTF_8 : Encoding::BINARY
  def force_encoding(encoding) = replace(Encoding.find(encoding) == Encoding::BINARY ? b : Perlite.utf8(self))
  def encode(...) = Encoding.__convert(self, ...)
  def encode!(...) = replace(encode(...))
  def unicode_normalized?(form = :nfc) = self == unicode_normalize(form)

  def scrub(replacement = nil)
    pieces = chars.chunk_while do |first, second|
      is_continued = first.getbyte(0) > 0x7F && (0x80..0xBF).cover?(second.getbyte(0))
      is_continued && !first.valid_encoding? && !second.valid_encoding?
    end
    mended = pieces.map(&:join).map do |piece|
      next piece if piece.valid_encoding?
      replacement || (block_given? ? yield(piece) : "\uFFFD")
    end
    mended.join
  end

  def unpack(template, offset: 0)
    template.match?(/\Am\d*\z/) ? [Perlite.decode_base64(self)] : Perlite.unpack(template, byteslice(offset..))
  end

  def unpack1(template, offset: 0) = unpack(template, offset:)[0]
end

class Symbol
  def to_proc
    name = self
    ->(receiver, *arguments, &block) { receiver.__send__(name, *arguments, &block) }
  end

  def size = to_s.size
  alias length size
  def empty? = to_s.empty?
  def [](...) = to_s.[](...)
  alias slice []
  def start_with?(...) = to_s.start_with?(...)
  def end_with?(...) = to_s.end_with?(...)
  def =~(pattern) = to_s =~ pattern
  def match(...) = to_s.match(...)
  def match?(...) = to_s.match?(...)
  def upcase = to_s.upcase.to_sym
  def downcase = to_s.downcase.to_sym
  def capitalize = to_s.capitalize.to_sym
  def swapcase = to_s.swapcase.to_sym
  def succ = to_s.succ.to_sym
  alias next succ
  def casecmp(other) = (to_s.casecmp(other.to_s) if Symbol === other)
  def casecmp?(other) = (to_s.casecmp?(other.to_s) if Symbol === other)
  def encoding = to_s.encoding
end

class << Perlite
  def pattern(pattern)
    return pattern if Regexp === pattern
    source = String.try_convert(pattern)
    raise TypeError, "wrong argument type #{kind_name(pattern)} (expected Regexp)" unless source
    Regexp.new(source)
  end
end

class << Regexp
  def try_convert(value) = Perlite.try_convert(value, Regexp, :to_regexp)

  def union(*patterns)
    patterns = patterns.flatten
    return patterns[0] if patterns.size == 1 && Regexp === patterns[0]
    return new("(?!)") if patterns.empty?
    new(patterns.map { |pattern| Regexp === pattern ? pattern.to_s : escape(pattern) }.join("|"))
  end
end

class Regexp
  def ==(other) = Regexp === other && source == other.source && options == other.options
  alias eql? ==
  def hash = [source, options].hash
  def ~ = self =~ $_
  def casefold? = options.anybits?(Regexp::IGNORECASE)
  def named_captures = names.each_with_index.to_h { |name, index| [name, [index + 1]] }
  def encoding = source.encoding
end

class MatchData
  def begin(group) = offset(group)[0]
  def end(group) = offset(group)[1]
  def bytebegin(group) = byteoffset(group)[0]
  def byteend(group) = byteoffset(group)[1]
  def match(group) = self[group]
  def match_length(group) = self[group]&.size
  def values_at(*groups) = groups.flat_map { |group| Range === group ? to_a.values_at(group) : [self[group]] }
  def named_captures(symbolize_names: false) = names.to_h { |name| [symbolize_names ? name.to_sym : name, self[name]] }
  def deconstruct_keys(keys) = named_captures(symbolize_names: true).then { |all| keys ? all.slice(*keys) : all }

  def ==(other)
    MatchData === other && string == other.string && regexp == other.regexp && offset(0) == other.offset(0)
  end
  alias eql? ==

  def inspect
    groups = captures.each_with_index.map { |text, index| " #{names[index] || index + 1}:#{text.inspect}" }
    "#<MatchData #{to_s.inspect}#{groups.join}>"
  end
end
