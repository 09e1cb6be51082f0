# The calls that syntax makes see refinements.
module Syntax
  refine(Integer) do
    def to_s = "integer"
    def deconstruct = [:one]
    def deconstruct_keys(_) = { one: 1 }
    def ===(_) = true
  end
  refine(Float) { def to_s = :not_a_string }
  refine(String) { def to_proc = proc { upcase } }
  refine(Array) do
    def deconstruct = [:refined]
    def max = :max
  end
  refine(Hash) { def deconstruct_keys(_) = { refined: true } }
end

def unrefined(number) = ["#{number}", [number, 0].max, [number].map(&:to_s)]

using Syntax
number = 1
p "#{number}", :"#{number}", /#{number}/, "#{number + 0.5}"[0, 8], [number].map(&:to_s), [2].map(&"text")
p((number in [:one]), (number in { one: }), ([] in [:refined]), ({} in { refined: true }), [number, 2].max)
p(case "other" when *[6] then :matched end)
p unrefined(number)

class Integer
  def to_s(*) = "redefined"
end
p unrefined(number)[0]
