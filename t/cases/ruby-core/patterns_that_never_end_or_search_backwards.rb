# A recursion with no way out is refused when the pattern is made.
['(?<a>\g<a>)', '(?<a>a|\g<a>b)', '(?<a>a\g<a>)', '(?<a>a\g<a>?)', '(?<a>b*\g<a>|c)', '(?<a>a\g<b>)(?<b>b\g<a>)',
 '(?<a>\g<b>\g<a>|x)(?<b>b)', '\g<0>', 'a\g<0>|b', '(?<a>(?=\g<a>)a|b)'].each do |source|
  puts((Regexp.new(source).inspect rescue $!.message))
end

# In a search backwards, \G is where the search starts.
p "helloYOU.".rindex(/YOU\G/, 8), "helloYOU.".rindex(/YOU\G/), "helloYOU.".rindex(/\GYOU/, 6), "héllo".rindex(/é.\G/, 3)
p "helloYOU.".rpartition(/U.\G/), "hello".byterindex(/l\G/, 4)

# An empty pass ends a count only where the group is too large to be written out.
(1..16).each { |size| print "ab".match(/\A(?:\A|a|#{"x" * size}){2}/)&.end(0).inspect, " ", "ab".match(/\A(?:\A|a#{"x?" * (size / 4)}){2,}b/)&.end(0).inspect, ";" }
puts
