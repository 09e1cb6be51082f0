# A module can be among the ancestors twice, and `super` then comes through it twice.
module Traced; def steps = [:traced, *super]; end
class Base; def steps = [:base]; end
class Child < Base; prepend Traced; def steps = [:child, *super]; end
Base.prepend(Traced)
2.times { p Child.new.steps, Base.new.steps }

module Late; def steps = [:late, defined?(super), *[0].flat_map { super() }]; end
class Root; def steps = [:root]; end
class Middle < Root; end
class Leaf < Middle; include Late; end
Middle.include(Late)
p Leaf.new.steps
