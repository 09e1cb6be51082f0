# Shortest paths on a grid: a heap of comparable objects, sets, arrays as keys, and lambdas.
class Heap
  def initialize = @items = []
  def empty? = @items.empty?

  def push(item)
    index = (@items << item).size - 1
    while index > 0 && @items[parent = (index - 1) / 2] > item
      @items[parent], @items[index] = @items[index], @items[parent]
      index = parent
    end
  end

  def pop
    top, last = @items.first, @items.pop
    return top if @items.empty?
    index = 0
    loop do
      child = [2 * index + 1, 2 * index + 2].select { |at| at < @items.size }.min_by { |at| @items[at] }
      break unless child && @items[child] < last
      @items[index] = @items[child]
      index = child
    end
    @items[index] = last
    top
  end
end

class Step
  include Comparable
  attr_reader :place, :cost

  def initialize(place, cost = 0)
    @place = place
    @cost = cost
  end

  def <=>(other) = cost <=> other.cost
end

SIZE = 170
STEPS = [[0, 1], [1, 0], [0, -1], [-1, 0]].freeze
grid = Array.new(SIZE) { |row| Array.new(SIZE) { |column| (row * 31 + column * 17) % 9 + 1 } }
is_inside = ->(row, column) { row.between?(0, SIZE - 1) && (0...SIZE).cover?(column) }

heap, settled, costs = Heap.new, Set.new, Hash.new(Float::INFINITY)
heap.push(Step.new([0, 0]))
until heap.empty?
  step = heap.pop
  next unless settled.add?(step.place)
  STEPS.each do |down, right|
    row, column = step.place[0] + down, step.place[1] + right
    next unless is_inside.call(row, column)
    cost = step.cost + grid[row][column]
    heap.push(Step.new([row, column], costs[[row, column]] = cost)) if cost < costs[[row, column]]
  end
end
puts "#{settled.size} #{costs[[SIZE - 1, SIZE - 1]]} #{costs.values.sum}"
