# $~ and $_ belong to a method, and each thread and fiber has its own for the method that its block is in.
require "stringio"

def match_in_threads
  "main" =~ /main/
  turn = Queue.new
  threads = %w[one two].map do |word|
    Thread.new do
      before = $~
      word =~ /\w+/
      turn.pop
      [before, $&]
    end
  end
  Thread.pass until threads.all?(&:stop?)
  2.times { turn << true }
  [*threads.map(&:value), $&]
end
p match_in_threads

"outer" =~ /outer/
$_ = "line"
fiber = Fiber.new { "inner" =~ /inner/; Fiber.yield [$&, $_]; [$&, $_] }
p fiber.resume, $&, fiber.resume, $_

input = StringIO.new("first\nsecond\nthird\n")
def skip(input) = [$_, input.gets, $_]
input.gets
p skip(input), $_, defined?($_), ~/rst/
print
p eval("$VERBOSE = nil") || eval("if /first/ then :matched end")
[1].each { input.gets }
$stdout.print

alias $LAST_READ_LINE $_
def english = [$LAST_READ_LINE = "aliased", $_, $LAST_READ_LINE]
p english, $_
