# A required file keeps its methods as text. They run as any other, and its errors still come when it loads.
cat > shapes.rb <<'RUBY'
# frozen_string_literal: true
class Shape
  def where = [__FILE__[/\w+\.rb/], __LINE__, "text".frozen?, "é".encoding]
  def note = <<~TEXT
    after the method
  TEXT
  def both(first,
           second = first * 2)
    inner = <<~TEXT
      #{first} #{second}
    TEXT
    def self.nested = __LINE__
    [inner, nested, second + (second = 1)]
  end
  def fail = [1].each { next if it > 1; raise "failed" }
end
RUBY
$RUBY -I. -rshapes -e 'shape = Shape.new
  p shape.where, shape.note, shape.both(1), Shape.instance_method(:both).then { [it.parameters, it.source_location[1]] }
  shape.fail rescue p $!.backtrace_locations.first.then { [it.lineno, it.label] }'
for body in '/(/' 'break' '[1].each { retry }'; do
    printf 'class Unused\n  def never = %s\nend\n' "$body" > broken.rb
    $RUBY -I. -e 'begin; require "broken"; rescue SyntaxError; p $!.message[/broken.rb:\d+/]; end'
done
