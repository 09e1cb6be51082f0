# StringIO: a string, read and written as a file.

class StringIO
  include Enumerable

  attr_reader :string
  attr_accessor :pos, :lineno, :sync
  alias tell pos

  def initialize(string = +"", mode = "r+")
    self.string = mode.start_with?("w") ? string.clear : string
    @pos = string.bytesize if mode.start_with?("a")
  end

  def string=(string)
    @string, @pos, @lineno = string, 0, 0
  end

  def write(*items)
    raise IOError, "not opened for writing" if closed? || @string.frozen?
    text = items.map { |item| "#{item}" }.join
    before = @pos == @string.bytesize ? nil : @string.b.ljust(@pos, "\0")
    before ? @string.replace(Perlite.utf8(before.tap { before[@pos, text.bytesize] = text.b })) : @string << text
    @pos += text.bytesize
    text.bytesize
  end

  def read(count = nil)
    raise IOError, "not opened for reading" if closed?
    return count && count > 0 ? nil : "" if eof?
    text = @string.byteslice(@pos, count || size)
    @pos += text.bytesize
    count ? text.b : text
  end

  def gets(separator = $/, chomp: false)
    return if eof?
    at = separator && @string.byteindex(separator, @pos)
    line = at ? Perlite.utf8(read(at + separator.bytesize - @pos)) : read
    @lineno += 1
    chomp ? line.chomp(separator) : line
  end

  def getc = (@string.byteslice(@pos, 4)[0].tap { |character| @pos += character.bytesize } unless eof?)
  def puts(*items) = Perlite.puts(self, *items)
  def print(*items) = Perlite.print(self, *items)
  def seek(offset, origin = 0) = (@pos = offset + [0, @pos, size].fetch(origin); 0)
  def truncate(length) = (@string.replace(@string.byteslice(0, length)); 0)
  def size = @string.bytesize
  alias length size
  def eof? = @pos >= size
  alias eof eof?
  def flush = self
  def tty? = false
  alias isatty tty?
  def close = (@is_closed = true; nil)
  def closed? = @is_closed || false

  %i[<< printf putc getbyte readline readchar readlines rewind each each_line each_char each_byte].each do |name|
    define_method(name, IO.instance_method(name))
  end
end
