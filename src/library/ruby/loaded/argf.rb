# ARGF: the files named in ARGV, one after another, or else standard input.

ARGF = Object.new

class << ARGF
  include Enumerable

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
    self
  end

  private

  def __current
    return @file if @file || ARGV.empty? && @last
    $FILENAME = ARGV.shift || "-"
    @last = @file = $FILENAME == "-" ? $stdin : File.open($FILENAME)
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
