# JSON: generating and parsing.

require "strscan"

module JSON
  JSONError = Class.new(StandardError)
  ParserError = Class.new(JSONError)
  NestingError = Class.new(ParserError)
  GeneratorError = Class.new(JSONError)

  DEEPEST = 100
  ESCAPES = { "\"" => "\"", "\\" => "\\", "\b" => "b", "\f" => "f", "\n" => "n", "\r" => "r", "\t" => "t" }.freeze
  private_constant :DEEPEST, :ESCAPES

  # How to lay text out, and how deep it is so far. Each `to_json` passes one on.
  State = Struct.new(:indent, :depth) do
    def enclose(brackets, items)
      raise NestingError, "nesting of #{depth + 1} is too deep" if depth >= DEEPEST
      inner, margin = State.new(indent, depth + 1), indent && "\n#{indent * depth}"
      parts = items.map { |item| "#{margin}#{indent}#{yield item, inner}" }
      "#{brackets[0]}#{parts.join(",")}#{margin unless parts.empty?}#{brackets[1]}"
    end
  end

  class << self
    def generate(value) = value.to_json(State.new(nil, 0))
    def pretty_generate(value, indent: "  ") = value.to_json(State.new(indent, 0))
    def dump(value, out = nil) = out ? out << generate(value) : generate(value)
    def parse(text, symbolize_names: false) = Parser.new(Perlite.string(text), symbolize_names).document
    def load(source) = (parse(source.respond_to?(:read) ? source.read : source) if source)
    def load_file(path, **options) = parse(File.read(path), **options)
    def __state(given) = State === given ? given : State.new(nil, 0)

    def __quote(text)
      escaped = text.gsub(/["\\\x00-\x1f]/) { |special| "\\#{ESCAPES[special] || format("u%04x", special.ord)}" }
      "\"#{escaped}\""
    end
  end

  class Parser
    WORDS = { "true" => true, "false" => false, "null" => nil }.freeze
    UNESCAPES = ESCAPES.invert.freeze

    def initialize(text, symbolizes) = (@scanner, @symbolizes = StringScanner.new(text), symbolizes)
    def document = value(1).tap { take(/\z/) or refuse }

    private

    def take(pattern) = @scanner.skip(/\s*/) && @scanner.scan(pattern)

    def refuse
      raise ParserError, @scanner.eos? ? "unexpected end of input" : "unexpected token at '#{@scanner.rest[0, 32]}'"
    end

    def value(depth)
      token = take(/[\[{] | true | false | null
                   | " (?: [^"\\\x00-\x1f]++ | \\u\h{4} | \\[^u] )*+ "
                   | -? (?:0|[1-9]\d*) (?:\.\d+)? (?:[eE][-+]?\d+)?/x) or refuse
      case token[0]
      when "[" then items(/\]/, depth) { value(depth + 1) }
      when "{" then items(/\}/, depth) { [key(depth), value(depth + 1)] }.to_h
      when "\"" then unquote(token[1..-2])
      else WORDS.fetch(token) { token.match?(/[.eE]/) ? token.to_f : token.to_i }
      end
    end

    def items(closer, depth)
      raise NestingError, "nesting of #{depth} is too deep" if depth > DEEPEST
      all = []
      all << (all.empty? || take(/,/) ? yield : refuse) until take(closer)
      all
    end

    def key(depth)
      name = take(/(?=")/) ? value(depth) : refuse
      take(/:/) or refuse
      @symbolizes ? name.to_sym : name
    end

    def unquote(text)
      text.gsub(/\\u(d[89ab]\h\h)\\u(\h{4})|\\u(\h{4})|\\(.)/im) do
        high, low, code, letter = $1, $2, $3, $4
        next UNESCAPES.fetch(letter, letter) if letter
        [code ? code.hex : 0x10000 + (high.hex % 1024 << 10) + low.hex % 1024].pack("U")
      end
    end
  end
  private_constant :Parser
end

class Object
  def to_json(*) = JSON.__quote(to_s)
end

class Array
  def to_json(state = nil, *) = JSON.__state(state).enclose("[]", self) { |item, inner| item.to_json(inner) }
end

class Hash
  def to_json(state = nil, *)
    JSON.__state(state).enclose("{}", to_a) do |(key, value), inner|
      "#{JSON.__quote(key.to_s)}:#{" " if inner.indent}#{value.to_json(inner)}"
    end
  end
end

class Float
  def to_json(*) = finite? ? to_s.sub(".0e", "e") : raise(JSON::GeneratorError, "#{self} not allowed in JSON")
end

[Integer, TrueClass, FalseClass].each { |plain| plain.define_method(:to_json) { |*| to_s } }
NilClass.define_method(:to_json) { |*| "null" }
