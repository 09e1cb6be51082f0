# Each fiber that is kept has a stack, which the system lists as two mappings.
$ensured = 0
kept = Fiber.new { name = ["kept"]; loop { Fiber.yield(name) } }
kept.resume
sum = 4_000.times.sum do |index|
  case index % 4
  when 0 then [index, 2].each.next
  when 1 then { index => 1 }.each_key.next
  when 2 then Enumerator.new { |items| catch(:done) { items << index } }.next
  else Fiber.new { begin; Fiber.yield(index); ensure; $ensured += 1; end }.resume
  end
end
p sum, $ensured, kept.resume, File.readlines("/proc/self/maps").size < 4_000

# One that only another fiber's stack refers to is still in use.
outer = Fiber.new { (1..3).each.tap(&:next).then { |inner| Fiber.yield; inner.next } }
outer.resume
GC.start
Fiber.new {}.resume
p outer.resume

killed = Fiber.new { begin; Fiber.yield; ensure; puts "killing runs ensure"; end }
killed.resume
p killed.kill.alive?
