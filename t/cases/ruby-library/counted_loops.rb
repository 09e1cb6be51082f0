# Blocks that keep their frame from one item to the next.
def show
  p yield
rescue StandardError => error
  p error
end

show do
  fs = []; 3.times { |i| x = i * 2; fs << -> { x + i } if i != 1 }; fs.map(&:call)
end
show do
  r = []; [1, 2, 3].each { |x| y = y.to_i + x; r << y }; r
end
show do
  [proc { 1 }, proc { 2 }].map(&:call)
end
show do
  a = [1, 2, 3]; r = []; a.each { |x| a << 9 if a.size < 5; r << x }; a.each_with_index { |x, i| a.pop; r << i }; r
end
show do
  r = []; 5.times { |i| r << i; i = 10; next if r.size < 3; break }; 1.upto(3) { r << it }; (1...3).each { r << it }; r
end
show do
  [[1, 2], 3, [4]].map { |a, b| [b, a] }
end
show do
  Class.new(Array) { def size = 0; def [](_) = :own }.new([1, 2]).map { it }
end
