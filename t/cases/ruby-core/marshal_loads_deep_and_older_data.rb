# A Random that an earlier perlite wrote as its seed and a count, and data nested far deeper than the native stack.
random = Random.new(42).tap(&:rand)
p Marshal.load("\x04\bU:\vRandom[\ai/i\a") == random

deep = 20_000.times.inject([]) { |inner, _| [inner] }
p Marshal.dump(Marshal.load(Marshal.dump(deep))).size
["[\x06", "I:\x06a\x06"].each do |level|
  Marshal.load("\x04\b" + level * 200_000)
rescue SystemStackError => error
  p error.class
end
