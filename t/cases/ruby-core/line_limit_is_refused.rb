# A limit on a line's length is not supported, and must not be passed over.
[[3], ["\n", 3]].each do |arguments|
  p File.open(__FILE__) { it.gets(*arguments) }
rescue NotImplementedError => error
  puts error.message
end
