# Long copies and tails share storage with their original, until either changes.
list = (1..200).to_a
copy, rest, front = list.dup, list[1..], list.first(150)
list[1] = :changed
rest << :more
copy.shift
p list.first(3), [copy.size, copy[0]], [rest.size, rest[0], rest[-1]], front.sum, rest.drop(100).each_slice(60).map(&:first)
[(1..100).to_a.dup].each { |first, second| p [first, second] }

cycle = Array.new(100) { [] }
cycle[0] << cycle.dup
kept = cycle[0][0][0..]
cycle = nil
GC.start
p kept.size, kept[0].size

text = "abcdefgh" * 100 + "é"
tail = text[4..]
deeper = tail.byteslice(4..)
text << "!"
tail.upcase!
p text[-2..], tail[0, 6], deeper.getbyte(0), deeper.size, deeper[-1]
