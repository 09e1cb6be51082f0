def show(*values, **keywords, &block) = p([values, keywords, block&.call])
def pass(...) = show(...)
def lead(first, ...) = show(first * 2, ...)

pass(1, a: 2) { 3 }
pass({ a: 2 })
pass(**{})
lead(1, 2, b: 3)
p method(:pass).parameters, method(:lead).arity

parent = Class.new { def call(value, scale: 1) = value * scale }
p Class.new(parent) { def call(...) = super + 1 }.new.call(2, scale: 5)
