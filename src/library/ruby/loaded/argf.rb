# ARGF: the files named in ARGV, one after another, or else standard input.

ARGF = Class.new do
  include Enumerable

  def self.name = "ARGF.class"
  def self.to_s = name
  def self.inspect = name

  def initialize(*names) = @__names = names

  def argv = @__names
  def to_s = "ARGF"
  alias inspect to_s
  def lineno = @__lineno || 0
  def inplace_mode = @__suffix
  def file = __current || @__last
  def to_io = file.to_io
  def filename = __current.then { @__name }
  alias path filename
  def closed? = file.closed?
  def fileno = __stream("no stream").fileno
  alias to_i fileno
  def pos = __stream("no stream to tell").pos
  alias tell pos
  def seek(...) = __stream("no stream to seek").seek(...)
  def binmode? = @__is_binary || false
  def external_encoding = @__file&.external_encoding || Encoding.default_external
  def internal_encoding = @__file&.internal_encoding

  def lineno=(count)
    $. = @__lineno = Perlite.integer(count)
  end

  def inplace_mode=(suffix)
    @__suffix = suffix && Perlite.string(suffix).dup.freeze
  end

  def pos=(position)
    __stream("no stream to set position").pos = position
  end

  def rewind
    stream = __stream("no stream to rewind")
    self.lineno -= stream.lineno
    stream.rewind
  end

  def eof?
    raise IOError, "closed stream" unless __current
    @__file.eof?
  end
  alias eof eof?

  def binmode
    @__is_binary = true
    @__file&.binmode
    self
  end

  def set_encoding(*encodings, **options)
    __stream("no stream to set encoding").set_encoding(*encodings, **options)
    @__encodings = [@__file.external_encoding, @__file.internal_encoding]
    self
  end

  def gets(*rule, **options)
    line = __first { |file| file.gets(*rule, **options) }
    $. = line ? @__lineno = lineno + 1 : lineno
    Perlite.callers_line = line
  end

  def getc = __first(&:getc)
  def getbyte = __first(&:getbyte)
  def readline(...) = gets(...) || raise(EOFError, "end of file reached")
  def readchar = getc || raise(EOFError, "end of file reached")
  def readbyte = getbyte || raise(EOFError, "end of file reached")
  def readlines(...) = each_line(...).to_a
  alias to_a readlines

  def read(length = nil, buffer = nil)
    text = buffer && Perlite.string(buffer).clear
    while (length.nil? || length > 0) && __current
      part = @__file.read(length)
      text = text ? text << part : part if part
      length -= part.bytesize if length && part
      next if length == 0
      skip
      break if argv.empty?
    end
    text || ("".b if length == 0)
  end

  def readpartial(length, buffer = nil) = __part(buffer) { |file| file.readpartial(length, buffer) }

  def read_nonblock(length, buffer = nil, exception: true)
    __part(buffer) { |file| file.read_nonblock(length, buffer, exception:) or raise EOFError }
  rescue EOFError
    raise if exception
  end

  Perlite.copy_methods(IO, self, :each_line, :each, :each_char, :each_byte, :each_codepoint)

  def to_write_io = @__edit ? @__edit[:replacement] : raise(IOError, "not opened for writing")
  def write(...) = to_write_io.write(...)
  def print(...) = to_write_io.print(...)
  def printf(...) = to_write_io.printf(...)
  def putc(...) = to_write_io.putc(...)
  def puts(...) = to_write_io.puts(...)
  def <<(item) = tap { write(item) }

  def skip
    @__file.close if @__file && !@__file.equal?($stdin)
    @__file = nil
    __finish_edit(:keep)
    self
  end

  def close
    __current
    skip
    @__lineno = 0 if argv.empty?
    self
  end

  private

  def __line(...) = gets(...)
  def __stream(complaint) = __current || raise(ArgumentError, complaint)

  def __current
    return @__file if @__file || argv.empty? && @__last && !@__last.equal?($stdin)
    @__name = File.path(argv.shift || "-")
    $FILENAME = @__name if equal?(ARGF)
    @__last = @__file = @__name == "-" ? $stdin : File.open(@__name)
    @__file.binmode if @__is_binary
    @__file.set_encoding(*@__encodings) if @__encodings
    __begin_edit(File.expand_path(@__name)) if @__suffix && @__name != "-"
    @__file
  end

  # What the block first gives for a file, moving on to the next when it gives nothing.
  def __first
    while __current
      found = yield @__file
      return found if found
      skip
      return if argv.empty?
    end
  end

  def __part(buffer)
    buffer&.clear
    raise EOFError, "end of file reached" unless __current
    begin
      yield @__file
    rescue EOFError
      skip
      argv.empty? ? raise(EOFError, "end of file reached") : buffer || +""
    end
  end

  # Output goes to a file beside the original, which takes its place only once all of it is written.
  def __begin_edit(original)
    @__is_watching_exit ||= at_exit { __finish_edit($!.nil? || SystemExit === $! && $!.success? ? :keep : :discard) }
    replacement = File.open(File.join(File.dirname(original), "perlite#{$$}"), "wx", 0o600)
    @__edit = { original:, replacement:, stdout: $stdout }
    __copy_ownership(@__file.stat, replacement)
    $stdout = replacement
  end

  def __copy_ownership(stat, replacement)
    begin
      replacement.chown(stat.uid, stat.gid)
    rescue Errno::EPERM
      # Only root can give a file away, so for others it stays their own.
    end
    replacement.chmod(stat.mode & 0o7777)
  end

  def __finish_edit(outcome)
    edit, @__edit = @__edit, nil
    return unless edit
    original, replacement, $stdout = edit.values_at(:original, :replacement, :stdout)
    begin
      replacement.close
      return if outcome == :discard
      File.rename(original, original + @__suffix) unless @__suffix.nil? || @__suffix.empty?
      File.rename(replacement.path, original)
    ensure
      File.delete(replacement.path) if File.exist?(replacement.path)
    end
  end
end.new

ARGF.instance_variable_set(:@__names, ARGV)

# The functions that -n and -p add, which work on the last line read.
def Perlite.define_line_functions
  %i[sub gsub chomp chop].each do |name|
    Kernel.define_method(name) { |*arguments, &block| Perlite.callers_line = $_.__send__(name, *arguments, &block) }
    Kernel.__send__(:module_function, name)
  end
end
