# ARGF: the files named in ARGV, one after another, or else standard input.

ARGF = Object.new

class << ARGF
  include Enumerable

  attr_accessor :inplace_mode

  def argv = ARGV
  def lineno = @lineno || 0
  def file = __current || @last
  def filename = file.respond_to?(:path) ? file.path : "-"
  alias path filename
  def eof? = (@file || __current).then { |file| file.nil? || file.eof? }
  alias eof eof?
  def to_s = "ARGF"
  alias inspect to_s
  def readline(...) = gets(...) || raise(EOFError, "end of file reached")
  def readlines(...) = each_line(...).to_a
  alias to_a readlines
  def read = String.new.tap { |text| (text << @file.read; skip) while __current }
  def getc = __first(&:getc)
  def each_char(&block) = read.each_char(&block)
  def each_byte(&block) = read.each_byte(&block)

  def gets(separator = $/, chomp: false)
    $_ = __first { |file| chomp ? file.gets(separator, chomp:) : file.gets(separator) }
    $. = $_ ? @lineno = lineno + 1 : lineno
    $_
  end

  def each_line(separator = $/, chomp: false)
    return to_enum(:each_line, separator, chomp:) unless block_given?
    yield $_ while gets(separator, chomp:)
    self
  end
  alias each each_line

  def skip
    @file.close if File === @file
    @file = nil
    __finish_edit(true)
    self
  end

  private

  def __current
    return @file if @file || ARGV.empty? && @last
    $FILENAME = ARGV.shift || "-"
    @last = @file = $FILENAME == "-" ? $stdin : File.open($FILENAME)
    __begin_edit(File.expand_path($FILENAME)) if @inplace_mode && File === @file
    @file
  end

  # Output goes to a file beside the original, which takes its place only once all of it is written.
  def __begin_edit(original)
    @is_watching_exit ||= at_exit { __finish_edit($!.nil? || SystemExit === $! && $!.success?) }
    replacement = File.open(File.join(File.dirname(original), "perlite#{$$}"), "wx")
    File.chmod(File.stat(original).mode & 0o7777, replacement.path)
    @edit, $stdout = [original, replacement, $stdout], replacement
  end

  def __finish_edit(is_complete)
    return unless @edit
    (original, replacement, $stdout), @edit = @edit, nil
    begin
      replacement.close
      return unless is_complete
      File.binwrite(original + @inplace_mode, File.binread(original)) unless @inplace_mode.empty?
      File.rename(replacement.path, original)
    ensure
      File.delete(replacement.path) if File.exist?(replacement.path)
    end
  end

  def __first
    while __current
      found = yield @file
      found ? (return found) : skip
    end
  end
end

# The functions that -n and -p add, which work on the last line read.
def Perlite.define_line_functions
  %i[sub gsub chomp chop].each do |name|
    Kernel.define_method(name) { |*arguments, &block| $_ = $_.__send__(name, *arguments, &block) }
    Kernel.__send__(:module_function, name)
  end
end
