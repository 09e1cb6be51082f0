require "stringio"

# A core class is its own, whatever has been included in Object before its first use.
module Grammar; module File; end; module Set; end; end
include Grammar
p File.basename("a/b"), Set[1]

# Templates number their lines from below zero.
eval("\n\n\ndef render = raise", nil, "template", -2)
p (render rescue $!.backtrace[0]), eval("__LINE__", nil, "template", -2)

def Table = yield
def take(given) = given.call(1)
p Table { :block }, (take->(number) { number + 1 })
def place(*, &block) = block.source_location[1]
p(place(1,
        2) {})

File.open("rows", "wb", universal_newline: false) { |file| file.write("a\r\n") }
p File.binread("rows")

hidden = Class.new { const_set(:KEY, 1); private_constant :KEY }
p hidden.const_get(:KEY), (hidden::KEY rescue $!.class)
p (({}.fetch("k" * 100)) rescue $!.message)
p %w[a b].each_with_index.select(&->(_, index) { index == 1 })
p [1890, -500, 70_000].map { |year| Marshal.dump(Time.utc(year, 1, 2)).then { [it, Marshal.load(it).year] } }

io = StringIO.new(+"a\nb\n")
io.gets
p StringIO.new.reopen(io).gets, io.close_read, io.close_read, (StringIO.new.freeze.write("a") rescue $!.class)
Encoding.default_internal = Encoding::UTF_8
p StringIO.new("a".b).read.encoding

# A hash of keywords is the callee's own.
def keep(options) = options
options = { a: 1 }
keep(**options)[:b] = 2
p options, keep(*[], **options), keep(1, **{}), keep(*[1], **nil)

# An attribute knows where it was defined, unless a built-in class made it.
class Located
  attr_accessor :place
end
p %i[place place=].map { Located.instance_method(it).source_location[1] - __LINE__ }
p Struct.new(:place).instance_method(:place).source_location

# Keywords reach the block of a fiber or of an enumerator.
Fiber.new { |first, unit: nil| p [first, unit] }.resume(1, unit: :m)
Enumerator.new { it.yield(1, unit: :m) }.each { |first, unit: nil| p [first, unit] }
p Enumerator.new { it.yield(unit: :m) }.to_a

require "date"
p ["IDT", "CHAST", "E. Australia Standard Time", "W. Europe Daylight Time"].map { Date._parse("10:00 #{it}")[:offset] }

p %w[a8 é9 Ay az].map(&:succ), "é".center(4, "*"), Hash[[[1, 2], [3]]]

autoload :Pathname, "pathname"
autoload :Set, "set"
p Pathname.new("a/../b").cleanpath, Set[1], RUBY_ENGINE, RUBY_ENGINE_VERSION == RUBY_VERSION

agreeable = Class.new do
  def respond_to?(name, includes_private = false) = %i[to_str to_ary to_hash].include?(name) || super
  def ==(other) = true
end.new
p "a" == agreeable, [1] == agreeable, { a: 1 } == agreeable
