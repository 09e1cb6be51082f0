# Methods that pass on several yielded values as they came, and those that gather them.
def show
  p yield
rescue StandardError => error
  p error
end

show do
  [1,2].each_with_index.map { |x| x }
end
show do
  [1,2].each_with_index.map { |x, i| [x, i] }
end
show do
  [1,2].each_with_index.select { |x, i| i > 0 }
end
show do
  [1,2].each_with_index.flat_map { |x| [x] }
end
show do
  [1,2].each_with_index.filter_map { |x| x }
end
show do
  [1,2].each_with_index.to_h
end
show do
  [1,2].each_with_index.count { |x| x == 1 }
end
show do
  [1,2].each_with_index.all? { |x| Integer === x }
end
show do
  [1,2].each_with_index.find_index { |x| x == 2 }
end
show do
  [1,2].each_with_index.take_while { |x| x == 1 }
end
show do
  [1,2].each_with_index.min_by { |x, i| -x }
end
show do
  [1,2].each_with_index.sum { |x, i| x * i }
end
show do
  [1,2].each_with_index.inject(0) { |s, (x, i)| s + x * i }
end
show do
  [1,2].each_with_index.map { it }
end
show do
  [[1,2]].map { it }
end
show do
  [[1,2]].map { _1 }
end
show do
  [[1,2]].map { [_1, _2] }
end
show do
  {a: 1}.map(&->(k, v) { [k, v] })
end
