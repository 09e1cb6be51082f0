# StringScanner: a position in a string, which patterns move forward.

class StringScanner
  Error = Class.new(StandardError)

  attr_reader :string
  attr_accessor :pos

  def initialize(string) = self.string = string

  def string=(string)
    @string, @pos, @found = string, 0, nil
  end

  def scan(pattern) = __advance(__anchored(pattern))
  def skip(pattern) = scan(pattern)&.bytesize
  def check(pattern) = __look(__anchored(pattern))
  def match?(pattern) = check(pattern)&.bytesize
  def scan_until(pattern) = __advance(pattern)
  def skip_until(pattern) = scan_until(pattern)&.bytesize
  def check_until(pattern) = __look(pattern)
  def exist?(pattern) = check_until(pattern)&.bytesize
  def getch = scan(/./m)
  def peek(length) = @string.byteslice(@pos, length)
  def rest = @string.byteslice(@pos..)
  def rest_size = @string.bytesize - @pos
  def eos? = @pos >= @string.bytesize
  def rest? = !eos?
  def beginning_of_line? = @pos == 0 || @string.getbyte(@pos - 1) == 10
  alias bol? beginning_of_line?
  def charpos = @string.byteslice(0, @pos).size
  def reset = (@pos, @found = 0, nil; self)
  def terminate = (@pos, @found = @string.bytesize, nil; self)
  def <<(more) = (@string << more; self)
  def matched? = !@found.nil?
  def matched = @found&.to_s
  def matched_size = matched&.bytesize
  def [](group) = @found && @found[group]
  %i[captures named_captures pre_match post_match].each { |name| define_method(name) { @found&.__send__(name) } }

  def unscan
    raise Error, "unscan error: previous match record not exist" unless @found
    @pos, @found = @previous, nil
    self
  end

  private

  def __anchored(pattern)
    return /\G#{Regexp.escape(pattern)}/ if String === pattern
    (@anchored ||= {}.compare_by_identity)[pattern] ||= /\G#{pattern}/
  end

  def __look(pattern)
    @found = Perlite.match_at(pattern, @string, @previous = @pos)
    @string.byteslice(@pos, @found.byteoffset(0)[1] - @pos) if @found
  end

  def __advance(pattern)
    text = __look(pattern)
    @pos += text.bytesize if text
    text
  end
end
