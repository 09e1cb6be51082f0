class Counter
  attr_reader :calls, :total
  attr_writer :step

  def initialize = (@calls = @total = 0)

  # It has written to its object by the time that it meets nil.
  def add(amount)
    @calls += 1
    @total += scaled(amount)
  end

  def scaled(amount) = amount * @step
end

counter = Counter.new
60_000.times do |pass|
  counter.step = pass == 50_000 ? nil : 1
  Counter.class_eval { def scaled(amount) = 1000 } if pass == 59_990
  counter.add(2)
rescue TypeError => error
  puts error.message, error.backtrace.grep(/Counter/)
end
p [counter.calls, counter.total]

def less_one(n) = n - 1
sum = 0
60_000.times do |pass|
  Integer.class_eval { def -(_) = 1_000_000 } if pass == 59_998
  sum += less_one(1)
end
p sum
