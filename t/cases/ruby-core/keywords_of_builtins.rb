# A built-in method acts on each argument and keyword that it takes, and refuses any other.
def show
  p yield
rescue ArgumentError => error
  puts error.message
end

show { String.new("é", encoding: "BINARY").size }
show { String.new("é".b, encoding: Encoding::UTF_8).size }
show { String.new("é", capacity: 10).size }
show { String.new("a", colour: 1) }
show { String.new("a", "b") }
show { "a\nb".lines("\n", chomp: true) }
show { "a\nb".lines("\n", 3) }
show { "a\nb".lines(colour: 1) }
show { 2.5.round(half: :even) }
show { 2.55.round(1, 2) }
show { 2.55.round(1, colour: 1, size: 2) }
show { "a".freeze.clone(freeze: false).frozen? }
show { Object.new.clone(colour: 1) }
show { Hash.new(1, capacity: 5)[:missing] }
show { Hash.new(1) { 2 } }
show { Hash.new(colour: 1) }
show { File.open(__FILE__) { it.gets(" ", nil, chomp: true) } }
