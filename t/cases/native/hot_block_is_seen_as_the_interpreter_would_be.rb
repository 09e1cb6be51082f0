# Each loop is hot before anything unusual happens in it.
HOT = 60_000

sum = 0
HOT.times { |i| sum += i < HOT - 2 ? 1 : 2**62 }
p sum

def price = 1
total = 0
HOT.times do |i|
  Object.class_eval { def price = 1000 } if i == HOT - 1
  total += price
end
p total

def divide(n) = 10 / n
begin
  HOT.downto(0) { |i| divide(i) }
rescue ZeroDivisionError => error
  puts error.backtrace.first(2)
end

kept = nil
count = 0
1.upto(HOT) do |i|
  kept = -> { count } if i == HOT - 3
  count += 1
end
p kept.call

list = Array.new(HOT, 1)
seen = 0
list.each { |item| seen += item; list.pop if seen > HOT - 10 }
p seen

class Cell
  attr_accessor :value
  def initialize = @value = 0
  def bump = @value += 1
end
cell = Cell.new
begin
  HOT.times { |i| cell.freeze if i == HOT - 1; cell.bump }
rescue FrozenError
  p cell.value
end

fiber = Fiber.new do
  n = 0
  loop { n += 1; Fiber.yield n if n % HOT == 0 }
end
p Array.new(3) { fiber.resume }

def depth(n) = n == 0 ? 0 : 1 + depth(n - 1)
p Array.new(20) { depth(5_000) }.last

def product(limit)
  result = 0
  i = 0
  while i < limit
    Integer.class_eval { def *(other) = 42 } if i == limit - 1
    result = i * 2
    i += 1
  end
  result
end
$VERBOSE = nil
p product(HOT)
