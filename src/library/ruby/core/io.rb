# The methods of IO that follow from reading and writing. Those that few programs call are in loaded/pipes.rb.

class << IO
  def new(*arguments, **options)
    Perlite.warn("#{self}::new() does not take block; use #{self}::open() instead") if block_given?
    super(*arguments, **options, &nil)
  end

  def for_fd(number, mode = nil, **options) = allocate.tap { |io| io.__adopt(number, mode, options) }
  def try_convert(value) = Perlite.try_convert(value, IO, :to_io)

  def open(*arguments, **options)
    io = new(*arguments, **options)
    return io unless block_given?
    begin
      yield io
    ensure
      __close(io)
    end
  end

  def sysopen(path, mode = nil, permissions = nil)
    file = File.new(Perlite.path(path), mode, permissions)
    file.autoclose = false
    file.fileno
  end

  def read(path, length = nil, offset = nil, **options)
    offset &&= Perlite.integer(offset)
    raise ArgumentError, "negative offset: #{offset}" if offset && offset < 0
    __open(path, "r", options) do |file|
      file.seek(offset) if offset && offset > 0
      file.read(length)
    end
  end

  def binread(path, length = nil, offset = nil)
    __open(path, "rb", {}) do |file|
      file.seek(offset) if offset
      file.read(length)
    end
  end

  def write(path, text, offset = nil, **options) = __write(path, text, offset, options) { }
  def binwrite(path, text, offset = nil, **options) = __write(path, text, offset, options, &:binmode)

  def readlines(path, *rule, chomp: false, **options)
    __open(path, "r", options) { |file| file.readlines(*rule, chomp:) }
  end

  def foreach(path, *rule, chomp: false, **options, &block)
    return to_enum(:foreach, path, *rule, chomp:, **options) unless block
    __open(path, "r", options) { |file| file.each_line(*rule, chomp:, &block) }
    Perlite.callers_line = nil
  end

  def select(readers, writers = nil, urgent = nil, timeout = nil) = Perlite.select(readers, writers, urgent, timeout)
  def pipe(...) = Perlite::Pipes.pipe(self, ...)
  def popen(...) = Perlite::Pipes.popen(self, ...)
  def copy_stream(...) = Perlite::Pipes.copy(...)

  private

  def __close(io)
    io.close unless io.closed?
  rescue IOError => error
    raise unless error.message == "closed stream"
  end

  def __open(path, mode, options, &block)
    path = Perlite.path(path)
    arguments = options[:open_args] or return File.open(path, (mode unless options[:mode]), **options, &block)
    Hash === arguments.last ? File.open(path, *arguments[...-1], **arguments.last, &block) : File.open(path, *arguments, &block)
  end

  def __write(path, text, offset, options)
    __open(path, offset ? File::WRONLY | File::CREAT : "w", options) do |file|
      yield file
      file.seek(offset) if offset
      file.write(text)
    end
  end
end

class IO
  def to_io = self
  def readline(...) = gets(...) || raise(EOFError, "end of file reached")
  def readchar = getc || raise(EOFError, "end of file reached")
  def readbyte = getbyte || raise(EOFError, "end of file reached")
  def timeout = nil

  def timeout=(limit)
    Perlite.unsupported("IO#timeout=") if limit
  end

  def <<(item)
    write(item)
    self
  end

  def printf(*arguments)
    write(format(*arguments)) unless arguments.empty?
    nil
  end

  def putc(character)
    write(String === character ? character[0] : (Perlite.integer(character) & 255).chr)
    character
  end

  def pos=(position)
    seek(position)
    pos
  end

  def each_line(*rule, **options)
    return to_enum(:each_line, *rule, **options) unless block_given?
    if rule.empty? && options.empty?
      while (line = __line)
        yield line
      end
    else
      while (line = __line(*rule, **options))
        yield line
      end
    end
    self
  end
  alias each each_line

  def each_char
    return to_enum(:each_char) unless block_given?
    while (character = getc)
      yield character
    end
    self
  end

  def each_byte
    return to_enum(:each_byte) unless block_given?
    while (byte = getbyte)
      yield byte
    end
    self
  end

  def each_codepoint
    return to_enum(:each_codepoint) unless block_given?
    each_char { |character| yield character.ord }
  end

  def read_nonblock(length, buffer = nil, exception: true)
    case text = __read_now(length, buffer)
    when false then exception ? raise(IO::EAGAINWaitReadable, "read would block") : :wait_readable
    when nil then raise EOFError, "end of file reached" if exception
    else text
    end
  end

  def write_nonblock(text, exception: true)
    __write_now(text) || (exception ? raise(IO::EAGAINWaitWritable, "write would block") : :wait_writable)
  end

  def wait_readable(timeout = nil) = (self if IO.select([self], nil, nil, timeout))
  def wait_writable(timeout = nil) = (self if IO.select(nil, [self], nil, timeout))
  def wait_priority(timeout = nil) = (self if IO.select(nil, nil, [self], timeout))
  def wait(...) = Perlite::Pipes.wait(self, ...)
  def reopen(...) = Perlite::Pipes.reopen(self, ...)
  def advise(...) = Perlite::Pipes.advise(self, ...)

  # A copy needs a port of its own, which the usual way of copying would share.
  def dup = self.class.allocate.tap { |copy| copy.__send__(:__become_copy_of, self) }
  def clone(freeze: nil) = dup.tap { |copy| copy.freeze if freeze || freeze.nil? && frozen? }

  def inspect
    return "#<#{self.class}:#{path}#{" (closed)" if closed?}>" if path
    "#<#{self.class}:#{closed? ? "(closed)" : "fd #{Perlite.descriptor_of(self)}"}>"
  rescue IOError
    super
  end

  private

  def initialize(number, mode = nil, **options) = __adopt(number, mode, options)
  def initialize_copy(original) = equal?(original) ? self : tap { __copy(original) }

  def __become_copy_of(original)
    original.instance_variables.each { |name| instance_variable_set(name, original.instance_variable_get(name)) }
    initialize_dup(original)
  end
end
