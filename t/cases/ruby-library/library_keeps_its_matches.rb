require "date"

"key=1.5" =~ /(\w+)=(.*)/
p Rational($2), Complex($2), Date.parse("3 Feb 2001").to_s, Pathname("a/b") + "../c", $1

alias $AFTER_MATCH $'
"isLink" =~ /\Ais/
puts "#$AFTER_MATCH #$& #$'"
