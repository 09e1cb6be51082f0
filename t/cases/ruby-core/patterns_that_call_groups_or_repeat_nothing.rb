# A called group keeps what it captures, and a loop whose pass is empty ends as Onigmo's does.
def show(pattern, *subjects) = subjects.each { |subject| p pattern.match(subject)&.to_a }

show(/(?<digit>\d)-\g<digit>/, "1-2", "1-")
show(/(a|b)\g<1>\1/, "abb", "aba")
show(/(?<pair>\((?<word>\w*)(?>[^()]|\g<pair>)*\))/, "x (a (b) (c (d))) y")
p(/\A(\((?>\g<1>?)\))\z/.match?("(" * 20_000 + ")" * 20_000))
show(/\A(?<mirror>(?<letter>.)\g<mirror>\k<letter+0>|.?)\z/, "abcba", "abccba", "abcab", "éàé")
show(/(?<hex>\h){0}#\g<hex>{2}(?<rest>(?i)\k<hex>)?/, "#1aA", "#g")
show(/<(\w)(?:\g<0>|\s)*>/, "<a <b> <c>>")
show(/(?<a>x)(?(<a>)\g<a>|z)\K(?<=x)y\b/, "xxy", "xy")
show(/(a\1?){2}/, "aaaa")
show(/(?:a|()|())*\1\2/, "aaa")
show(/(?:a|()|b|())*\z/, "aaabbb")
show(/(?:(a*?)|.)*?a+/, "ca")
show(/a?(a?b*?|){1,3}c/, "bccc")
show(/\A(\w*\s*)*\z/, "word " * 40 + "!")
show(%r{/\*(?~\*+/)\*+/}, "/* a **/ b */")
show(/\A(?~(a|bb))\z/, "cbc", "cbbc")
p "1-2 3-4".scan(/(\d)-\g<1>/), "1-2 3-4".gsub(/\G(\d)-\g<1> ?/) { $1 }, "1-2".encode("UTF-16LE").match?(Regexp.new("(\\d)-\\g<1>".encode("UTF-16LE")))

begin
  Regexp.new("(\\g<1>a)").match("a")
rescue RegexpError => error
  puts error.message[/never ending recursion/]
end
