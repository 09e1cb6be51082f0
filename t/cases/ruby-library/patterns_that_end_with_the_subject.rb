# A search for a pattern that must end with the subject starts near its end, and finds the same match.
long = "é" * 5_000 + "abc\n\n"
[/\n\n\Z|\A\Z/, /c\n{1,2}\z/, /é{300}abc\n\Z/, /(?:é{20}){20}abc\n\n\z/, /é+abc\n\n\z/, /a|c\n\Z/, /\Ga.{5}\z/m, /é\z?/,
 /(?<=é)abc\n\Z/, /\\z/, /x\z/].each do |pattern|
  p long =~ pattern
end
p long.index(/\n\Z/, 5_004), long.encode("UTF-16LE").index(Regexp.new("c\n\\Z".encode("UTF-16LE")))
p ("x" * 1_000 + "STRASSE") =~ /straße\z/i
