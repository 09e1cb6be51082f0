# The bytes of each dump are CRuby's, and loading them gives the value back.
require "date"

module Mixin; end
class Text < String; end
class Table < Hash; end
class Plain
  def initialize(*parts) = (@first, @second = parts)
  def ==(other) = other.instance_variables == instance_variables
end
class ByDump
  def _dump(_) = "état".dup.tap { it.instance_variable_set(:@note, 1) }
  def self._load(text) = [text, text.instance_variables]
end
class ByMarshalDump
  def marshal_dump = [self, 1]
  def marshal_load(parts) = @is_cyclic = parts[0].equal?(self)
end
Point = Struct.new(:x, :y)
Frozen = Data.define(:value)

text, cycle = +"shared", []
cycle << cycle
[
  [nil, true, false, 0, 122, 123, -123, -124, 255, 256, -256, -257, 65_536, 2**30 - 1, -2**30], [2**30, 2**30, -2**64, text, text],
  [0.0, -0.0, 1.5, 1.5, 100.0, 123.0, 1e-4, 1e-5, 1.25e20, Float::INFINITY, -Float::INFINITY], cycle,
  [:a, :a, :é, "é".encode("ISO-8859-1").to_sym, "é".encode("ISO-8859-1"), "a".b, "a".encode("US-ASCII")],
  [Text.new("a"), Table[1, 2], Hash.new(3), {}.compare_by_identity, [].extend(Mixin), /a/ix, /é/], [1..2, (1...), Set[1]],
  [Plain.new(text, text).extend(Mixin), Point.new(1, text), Frozen.new(2), Plain, Mixin, Process::Status],
  [Rational(1, 3), Complex(1, 2.5), Encoding::UTF_8, Date.new(2020, 2, 29), Time.utc(2020, 1, 2, 3, 4, 5, 6)],
].each do |value|
  bytes = Marshal.dump(value)
  p bytes, Marshal.load(bytes) == value
end
p Marshal.dump([ByDump.new, ByMarshalDump.new]).then { [it, Marshal.load(it)[0], Marshal.load(it)[1].instance_variable_get(:@is_cyclic)] }
p Marshal.load(Marshal.dump([Time.at(0, 5, :nsec, in: "+02:00"), KeyError.new("lost", key: 1)])).then { [it, it[1].key] }

seen = []
p Marshal.load(Marshal.dump([text, text, :a, :a, cycle]), ->(value) { seen << value.inspect; value }, freeze: true).map(&:frozen?), seen

random = Random.new(42)
[0, 1, 311, 700].each do |count|
  count.times { random.rand }
  bytes = Marshal.dump(random)
  p [bytes.size, bytes.sum, Marshal.load(bytes) == random, Marshal.load(bytes).rand(1000)]
end
p Random.new(2**70).rand(1000)

[proc {}, Class.new, Object.new.tap { |object| def object.own = 1 }, $stdout, Hash.new {}].each do |value|
  Marshal.dump(value)
rescue TypeError => error
  puts error.message.sub(/0x\h+/, "")
end
["\x04\b[\x07i", "\x04\b@\x06", "\x04\bo:\x0BNo::Su\x00", "\x04\b!", "\x05\x00", "\x04\b[\xFA", "\x04\b\"\x04\xFF\xFF\xFF\x3F"].each do |bytes|
  Marshal.load(bytes)
rescue ArgumentError, TypeError => error
  p error.class
end
