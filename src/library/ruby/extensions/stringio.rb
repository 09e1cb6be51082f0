# StringIO: a string, read and written as a file. The methods that touch the string are native.

class StringIO
  include Enumerable
  Perlite.adopt(self)

  VERSION = "3.2.0"
  MAX_LENGTH = 2**63 - 1
  SEEK_SET, SEEK_CUR, SEEK_END = IO::SEEK_SET, IO::SEEK_CUR, IO::SEEK_END

  def self.open(*arguments, **options)
    io = new(*arguments, **options)
    return io unless block_given?
    begin
      yield io
    ensure
      io.close
    end
  end

  def initialize(string = "".dup.force_encoding(Encoding.default_external), mode = nil, **options)
    __open(string, mode, options)
  end

  def reopen(*arguments, **options)
    Perlite.check(self)
    if arguments.size == 1 && !(String === arguments[0])
      other = Perlite.try_convert(arguments[0], StringIO, :to_strio)
      raise TypeError, "can't convert #{arguments[0].class} into StringIO" unless other
      __open(other.string, nil, {})
      self.pos, self.lineno = other.pos, other.lineno
    elsif arguments.empty?
      __open(string, nil, {})
    else
      __open(arguments[0], arguments[1], options)
    end
    self
  end

  def closed? = closed_read? && closed_write?

  def rewind
    self.lineno = 0
    self.pos = 0
  end

  def set_encoding(external, _internal = nil, **)
    __set_encoding(String === external ? external[/[^:]*/].sub(/\Abom\|/i, "") : external || Encoding.default_external)
    self
  end

  def binmode = set_encoding(Encoding::BINARY)
  def internal_encoding = nil
  def flush = self
  def fsync = 0
  def sync = true
  def tty? = false
  alias isatty tty?
  def pid = nil
  def fileno = nil
  def fcntl(*) = raise(NotImplementedError, "fcntl() function is unimplemented on this machine")
  def inspect = Kernel.instance_method(:to_s).bind_call(self)
  def marshal_dump = raise(TypeError, "no _dump_data is defined for class #{self.class}")

  # Nothing is ever buffered.
  def sync=(_is_on)
  end

  def puts(*items) = Perlite.puts(self, *items)
  def print(*items) = Perlite.print(self, *items)
  def syswrite(item) = write(item)
  def write_nonblock(item, exception: true) = write(item)

  def <<(item)
    write(item)
    self
  end

  def printf(*arguments)
    write(format(*arguments))
    nil
  end

  def putc(character)
    write(String === character ? character[0] : (Perlite.integer(character) & 255).chr)
    character
  end

  def readline(...) = gets(...) || raise(EOFError, "end of file reached")
  def readchar = getc || raise(EOFError, "end of file reached")
  def readbyte = getbyte || raise(EOFError, "end of file reached")
  def readlines(...) = each_line(...).to_a

  def sysread(length = nil, buffer = nil)
    text = read(length, buffer)
    raise EOFError, "end of file reached" if text.nil? || length.nil? && text.empty?
    length ? text : text.force_encoding(Encoding::BINARY)
  end
  alias readpartial sysread

  def read_nonblock(length, buffer = nil, exception: true)
    read(length, buffer) || (raise EOFError, "end of file reached" if exception)
  end

  def pread(length, offset, buffer = nil)
    raise ArgumentError, "negative string size (or size too big): #{length}" if Perlite.integer(length) < 0
    before, self.pos = pos, offset
    sysread(length, buffer)
  ensure
    self.pos = before if before
  end

  Perlite.copy_methods(IO, self, :each_line, :each, :each_char, :each_byte, :each_codepoint)
end
