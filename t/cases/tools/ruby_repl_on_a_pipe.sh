$RUBY -rstringio --point --repl 2>&1 <<'INPUT'
numbers = [1, 2, 3]
def double(n)
  2 * n
end
numbers.map { double it }
text = <<END
one
END
StringIO.new(text).read
"unfinished
string"
1 +
2 # a comment

counter = -> { numbers << 4 }; kept = 1; 1 / 0
[counter.call, kept]
1 <=> 2 == 3
:concise text * 2
at_exit { puts "leaving" }; nil
exit 3
INPUT
echo "status $?"
