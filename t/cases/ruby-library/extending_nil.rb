# nil, true and false can be extended, as Treetop's parsers expect. Other frozen objects cannot.
module Answer
  def answer = 42
end
[nil, true, false, Object.new.freeze].each do |object|
  p object.extend(Answer).answer
rescue FrozenError => error
  p error.class
end
