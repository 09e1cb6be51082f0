# Native parts of Array, Integer, Fiber and Set.
def show
  p yield
rescue StandardError => error
  p error
end

show do
  [0.digits, 1234.digits(100), (10**25).digits(10**20), (10**25).digits(7).size, (-1.digits rescue $!), (1.digits(1) rescue $!), 5[2], -5[100], 255[1, 3], 255[2..3], (2**70)[70], 5[-1]]
end
show do
  f = Fiber.new { begin; Fiber.yield 1; ensure; $k = 1; end }; f.resume; f.kill; g = Fiber.new { begin; Fiber.yield; rescue => e; e.message; end }; g.resume; [$k, f.alive?, g.raise("x"), Fiber.current.alive?, Fiber.new { |a, b| [a, b] }.resume(1, 2), (Fiber.yield rescue $!), Fiber.new { Fiber.yield(1, 2) }.resume]
end
show do
  e = [1].each; [e.next, (e.next rescue $!.result), (e.peek rescue $!.class), e.rewind.next, loop { e.next }]
end
show do
  s = Set[1, 2]; [s.add?(2), s.add?(3), s.delete?(9), s.delete(1), s & [3, 2, 7], Set[9, 3, 2] & s, s.subset?(Set[2, 3, 4]), s | Set[1], Set.new(1..2) { it * 2 }, s.merge([5], 6..7), s === 5, s.dup.clear, s, s.each { }.size]
end
show do
  a = [3, 1, 2, 1]; [a.select(&:odd?), a.select { it > 1 }, a.reject { it > 1 }, a.find { it < 3 }, a.count { it < 3 }, a.min_by { it }, a.max_by { -it }, [].min_by { 1 }, a.group_by(&:odd?), a.tally, a.flat_map { [it, [it]] }, a.each_cons(3).to_a, a.any? { it == 2 }, a.all? { it > 0 }, a.index { it == 2 }, {a: 2, b: 1}.min_by { |k, v| v }, (1..4).count(&:even?), (1..3).sum { it * 2 }]
end
show do
  a = [1, 2, 3]; (-1..4).map { |n| [a.combination(n).to_a, a.permutation(n).to_a, a.repeated_combination(n).count, a.repeated_permutation(n).count] }
end
show do
  ["--a-".strip("-"), "xxa".lstrip("x"), [1, 2, 2, 3].bsearch_index { 2 <=> it }, (1..6).slice_before(&:even?).to_a, (1..5).slice_after(2..3).to_a]
end
