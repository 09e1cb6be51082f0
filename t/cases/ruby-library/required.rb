# The small libraries that come with perlite.
%w[json forwardable ostruct singleton strscan tempfile tmpdir].each { require it }

text = JSON.pretty_generate({ a: [1, { b: nil }, []], "c" => "é\n\"", d: {}, e: 2.5 })
puts text
p JSON.parse(text), JSON.parse('{"a":"\\ud83d\\ude00\\/"}', symbolize_names: true), (JSON.parse("[1,") rescue $!.class)

Pair = Struct.new(:left, :right)
shared = "x"
values = [Pair.new(1, :b), shared, shared, { a: 1..2 }, 2**80, -300, 70_000, 2.5, Set[1], 3r]
copy = Marshal.load(Marshal.dump(values))
p copy, copy[1].equal?(copy[2]), Marshal.dump(values.first(8))

class Shelf
  extend Forwardable
  include Singleton
  def_delegators :@items, :size, :<<
  def initialize = @items = []
end
Shelf.instance << 1
p Shelf.instance.size, OpenStruct.new(a: 1).tap { it.b = 2 }

scanner = StringScanner.new("ab 12é")
p [scanner.scan(/\w+/), scanner.skip(/\s/), scanner.check(/\d/), scanner.scan(/x/), scanner.scan_until(/2/), scanner.getch, scanner.eos?]

p Tempfile.create("a") { |file| file.write("kept"); file.rewind; file.read }
p Dir.mktmpdir { |folder| File.write("#{folder}/a.txt", "1"); folder }.then { File.exist?(it) }
