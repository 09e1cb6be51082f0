# An anonymous class or module goes once nothing needs it, and stays while anything does.
MAKERS = {
  bare: -> { Class.new },
  methods: -> { Class.new { attr_accessor :a; def self.make = new; def b = self.class }.tap { it.make.b } },
  own_instance: -> { Class.new { @only = new; class << self; attr_reader :only; end } },
  subclass: -> { Class.new(Class.new { def x = 1 }) { define_method(:x) { super() } }.tap { it.new.x } },
  mixin: -> { Module.new { def y = 2 }.tap { |mixin| Class.new { include mixin }.new.y; Object.new.extend(mixin).y } },
  functions: -> { Module.new { module_function; def z = 3 }.tap(&:z) },
  struct: -> { Struct.new(:a, :b).tap { it.new(1, 2).to_a } },
  data: -> { Data.define(:a).tap { it.new(1).with(a: 2) } },
  error: -> { Class.new(StandardError).tap { |error| raise error rescue nil } },
  string_eval: -> { Class.new.tap { it.class_eval("LIMIT = 1; def c = LIMIT"); it.new.c; it::LIMIT } },
  copy: -> { Comparable.dup },
  collection: -> { Class.new(Array).tap { |list| list.instance_variable_set(:@all, list[1]) } },
}
MAKERS.each do |name, maker|
  seen = ObjectSpace::WeakMap.new
  200.times { seen[maker.call] = true }
  2.times { GC.start }
  puts "#{name}: #{seen.keys.size < 20}"
end

def churn
  2000.times { |index| Class.new { define_method(:index) { index } }.new.index }
  GC.start
end

def fresh(parent = Object) = Class.new(parent) { attr_reader :a; def key = :key; def later = -> { self.class.new.key } }

instance, later, unbound, child = fresh.new, fresh.new.later, fresh.instance_method(:key), Class.new(fresh)
class Named < fresh; end
Assigned = fresh
extended = Object.new.extend(Module.new { def mixed = :mixed })
borrowed = Module.new { def block = -> { __method__ } }.instance_method(:block).bind_call(1)
reader = Class.new { define_method(:a, Module.new { attr_reader :a }.instance_method(:a)) }.new
record, text, range, copy = Struct.new(:a).new(1), fresh(String).new("text"), fresh(Range).new(1, 2), fresh.dup
lambda = fresh(Proc).new { :called }
error = (raise fresh(StandardError), "failed" rescue $!)
churn
p instance.key, later.call, unbound.bind_call(unbound.owner.new), child.new.key, Named.new.key, Assigned.new.key
p extended.mixed, borrowed.call, reader.a, record.to_h, record == record.dup, text.key, range.key, copy.new.key
p lambda.key, lambda.call, error.key, error.message, instance.instance_variables, Assigned, Marshal.load(Marshal.dump(Assigned))

kind = fresh
before = kind.new
Late = kind
p kind == Late, kind.equal?(Late), { kind => 1 }[Late], Late === before, kind === Late.new, before.class, kind.name
p Marshal.load(Marshal.dump(before)).class, (Marshal.dump(instance) rescue $!.class)
