# A literal's max asks the later item, a range that ends a begin is a flip-flop, and case deconstructs once.
Item = Struct.new(:rank) do
  def <=>(other) = (print "#{rank}<=>#{other.rank} "; rank <=> other.rank)
  def deconstruct = (print "deconstruct "; super)
  def deconstruct_keys(keys) = (print "#{keys.inspect} "; super)
end
a, b, c = items = [1, 3, 2].map { Item.new(it) }
p [a, b, c].max.rank, [a, b, c].min.rank, items.max.rank, [].max, [1, 1.0].max

p (1..6).select { |number| true if begin; (number == 2)..(number == 4); rescue; end }
p (1..6).select { |number| true if begin; (number == 2)..(number == 4); end }

items.each { |item| p(case item; in [] then 0; in [1] then 1; in { rank: 2, ** } then 2; in [other] then other; end) }

class Array
  def max = :redefined
end
p [1, 2].max
