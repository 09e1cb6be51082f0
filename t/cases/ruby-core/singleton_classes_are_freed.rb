# An object goes with its singleton class, however that was made, and stays while anything needs the class.
module Mixin; def mixed = :mixed; end

MAKERS = {
  def: -> { Object.new.tap { |object| def object.name = 1 } },
  closure: -> { object = Object.new; object.define_singleton_method(:own) { object }; object },
  body: -> { Object.new.tap { |object| class << object; attr_accessor :a; OWN = [self.attached_object]; def b = OWN; end } },
  string_eval: -> { Object.new.tap { |object| object.instance_eval("def c = @c = self"); object.c } },
  extended: -> { Object.new.tap { |object| object.extend(Mixin).singleton_class.prepend(Comparable) } },
  clone: -> { Object.new.tap { |object| class << object; def d = 1; end }.clone },
  string: -> { text = +"text"; text.define_singleton_method(:own) { text }; text },
  string_cycle: -> { text = +"text"; text.instance_variable_set(:@own, [text]); text },
  array: -> { [].tap { |array| array << array.singleton_class } },
  method: -> { Object.new.tap { |object| def object.e = @e = method(:e); object.e } },
}
MAKERS.each do |name, maker|
  seen = ObjectSpace::WeakMap.new
  200.times { seen[maker.call] = true }
  GC.start
  puts "#{name}: #{seen.keys.size < 20}"
end

def churn
  3000.times { |index| Object.new.define_singleton_method(:index) { index } }
  GC.start
end

def fresh = Object.new.tap { |object| class << object; KEY = :key; def key = KEY; def later = -> { KEY }; def fail = raise("no"); end }

singleton = fresh.singleton_class
unbound = fresh.method(:key).unbind
later = fresh.later
error = (fresh.fail rescue $!)
class << fresh
  INNER = :inner
  Object.define_method(:escaped) { INNER }
end
copy = fresh.clone
churn
p singleton.attached_object.key, singleton.instance_methods(false).sort, singleton::KEY, singleton.singleton_class?
p unbound.bind_call(unbound.owner.attached_object), later.call, error.backtrace_locations[0].label, escaped, copy.key
p singleton == singleton.attached_object.singleton_class, singleton < Object, Class === singleton, { singleton => 1 }[singleton]
[-> { singleton.new }, -> { singleton.dup }, -> { Class.new(singleton) }].each { |misuse| misuse.call rescue p $! }

# A constant that was cached for one class is not found for the next at its address.
p((1..3000).all? do |index|
  GC.start if index % 500 == 0
  class << Object.new.tap { |object| object.singleton_class.const_set(:INDEX, index) }; INDEX; end == index
end)

200.times { Object.new.tap { |object| def object.wait = Fiber.yield; Fiber.new { object.wait }.resume } }
2.times { churn; Fiber.new {}.resume }
puts "done"
