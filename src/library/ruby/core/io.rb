# The methods of IO that follow from reading and writing.

class << IO
  def read(path, length = nil, offset = 0, mode: "r", **options)
    File.open(path, mode, **options) { |file| file.tap { file.seek(offset) if offset > 0 }.read(length) }
  end

  def binread(path, length = nil, offset = 0) = read(path, length, offset, mode: "rb")
  def write(path, text, mode: "w", **options) = File.open(path, mode, **options) { |file| file.write(text) }
  def binwrite(path, text) = write(path, text, mode: "wb")

  def readlines(path, *separator, chomp: false, **options)
    File.open(path, **options) { |file| file.readlines(*separator, chomp:) }
  end

  def pipe = Perlite.pipe(self).each { |port| port.sync = true }

  def copy_stream(from, to)
    bytes = IO === from ? from.read : binread(from)
    IO === to ? to.write(bytes) : binwrite(to, bytes)
  end

  def popen(*) = Perlite.unsupported("IO.popen")
  def select(*) = Perlite.unsupported("IO.select")

  def foreach(path, *separator, chomp: false, &block)
    return to_enum(:foreach, path, *separator, chomp:) unless block
    File.open(path) { |file| file.each_line(*separator, chomp:, &block) }
    nil
  end
end

class IO
  def <<(item) = (write(item); self)
  def printf(*arguments) = (write(format(*arguments)); nil)

  def putc(character)
    write(String === character ? character[0] : (character & 255).chr)
    character
  end

  def syswrite(text) = write(text).tap { flush }
  def ungetbyte(byte) = ungetc(Integer === byte ? (byte & 255).chr : byte)
  def fsync = (flush; 0)
  def getbyte = read(1)&.getbyte(0)
  def readline(...) = gets(...) || raise(EOFError, "end of file reached")
  def readchar = getc || raise(EOFError, "end of file reached")
  def readbyte = getbyte || raise(EOFError, "end of file reached")
  def readlines(...) = each_line(...).to_a
  def rewind = (self.lineno = 0; seek(0))
  def to_io = self
  def external_encoding = binmode? ? Encoding::BINARY : Encoding::UTF_8

  def set_encoding(encoding, *)
    binmode if Encoding.find(encoding.to_s[/[^:]*/]) == Encoding::BINARY
    self
  end

  def inspect = "#<IO:#{closed? ? "(closed)" : %w[<STDIN> <STDOUT> <STDERR>][fileno] || "fd #{fileno}"}>"

  def pos=(position)
    seek(position)
  end

  def each_line(separator = $/, chomp: false)
    return to_enum(:each_line, separator, chomp:) unless block_given?
    while (line = chomp ? gets(separator, chomp:) : gets(separator))
      yield line
    end
    self
  end
  alias each each_line

  def each_char
    return to_enum(:each_char) unless block_given?
    yield getc until eof?
    self
  end

  def each_byte
    return to_enum(:each_byte) unless block_given?
    yield getbyte until eof?
    self
  end
end
