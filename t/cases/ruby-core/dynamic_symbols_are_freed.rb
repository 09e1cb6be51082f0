# A symbol that is made from a string goes with its last reference, and is meanwhile like any other.
require "json"

def dynamic(name) = "dynamic_#{name}".to_sym

before = Symbol.all_symbols.size
5000.times do |index|
  symbol = dynamic(index)
  [{ symbol => 1 }.inspect, "#{symbol}", symbol.size, 1.respond_to?(symbol), JSON.parse(%({"key#{index}":1}), symbolize_names: true)]
  Marshal.load(Marshal.dump(symbol))
end
GC.start
p Symbol.all_symbols.size - before < 2500

kept = dynamic("kept")
table = { kept => 1 }
p Symbol.all_symbols.include?(kept), kept.equal?(dynamic("kept")), kept.object_id == dynamic("kept").object_id
p kept.class, kept.frozen?, kept.dup.equal?(kept), kept <=> dynamic("a"), kept.upcase, kept =~ /k/, kept.encoding

# Source that is compiled later names the same symbol.
eval <<~'RUBY'
  p kept == :dynamic_kept, :dynamic_kept == kept, table[:dynamic_kept], (case kept when :other, :dynamic_kept then 1 end)
  def dynamic_kept(dynamic_kept: 0, **rest) = [dynamic_kept, rest]
  p dynamic_kept(**table), dynamic_kept(dynamic_kept: 2, dynamic("more") => 3), (table in { dynamic_kept: 1 })
  p(->(**all) { all }.call(dynamic_kept: 4)[kept])
RUBY
p send(kept), method(kept).name.equal?(kept), Struct.new(kept).new(5)[kept], table, JSON.generate(table)
p [Object.new.tap { |object| object.define_singleton_method(kept) { 6 } }].map(&kept)
p "ab".match("(?<dynamic_group>b)")[dynamic("group")], format("%{dynamic_kept}", table)
p "é".encode("ISO-8859-1").to_sym.then { [it.encoding, it == "é".to_sym] }
begin
  kept.singleton_class
rescue TypeError => error
  p error
end
