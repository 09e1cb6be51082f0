# io/console: a terminal's modes, its size and its cursor.

class IO
  class ConsoleMode
    Perlite.adopt(self)

    VERSION = "0.8.2"

    def initialize(settings) = @__settings = settings
    def __settings = @__settings
    def raw(**options) = dup.raw!(**options)

    def raw!(min: nil, time: nil, intr: nil)
      raise ArgumentError, "true or false expected as intr: #{intr.inspect}" unless [true, false, nil].include?(intr)
      @__settings = ConsoleMode.__raw(@__settings, min || (time ? 0 : 1), (time || 0) * 10, intr)
      self
    end

    def echo=(echoes)
      @__settings = ConsoleMode.__echoing(@__settings, echoes)
    end
  end

  def self.console(action = nil, *arguments)
    @__console = nil if @__console&.closed?
    return @__console&.close if action == :close
    @__console ||= File.new("/dev/tty", "r+").tap { |terminal| terminal.sync = true }
    action ? @__console.__send__(action, *arguments) : @__console
  rescue Errno::ENXIO, Errno::ENOENT
    nil
  end

  def console_mode = ConsoleMode.new(ConsoleMode.__read(self))
  def raw!(**options) = tap { self.console_mode = console_mode.raw(**options) }
  def cooked! = tap { ConsoleMode.__write(self, ConsoleMode.__cooked(console_mode.__settings)) }
  def raw(**options) = __restoring_mode { yield raw!(**options) }
  def cooked = __restoring_mode { yield cooked! }
  def noecho = __restoring_mode { yield tap { self.echo = false } }
  def echo? = ConsoleMode.__echoes?(console_mode.__settings)
  def getch(**options) = raw(**options, &:getc)
  def ttyname = (ConsoleMode.__name(self) if tty?)
  def iflush = tap { ConsoleMode.__discard(self, true, false) if tty? }
  def oflush = tap { ConsoleMode.__discard(self, false, true) if tty? }
  def ioflush = tap { ConsoleMode.__discard(self, true, true) if tty? }
  def winsize = ("\0" * 8).tap { |size| ioctl(ConsoleMode.__size_requests[0], size) }.unpack("SS")
  def pressed?(_key) = raise(NotImplementedError, "pressed?() function is unimplemented on this machine")
  def check_winsize_changed = raise(NotImplementedError, "check_winsize_changed() function is unimplemented on this machine")

  def console_mode=(mode)
    ConsoleMode.__write(self, mode.__settings)
  end

  def echo=(echoes)
    self.console_mode = console_mode.tap { |mode| mode.echo = echoes }
  end

  def winsize=(size)
    size = Array(size)
    raise ArgumentError, "wrong number of arguments (given #{size.size}, expected 2 or 4)" unless [2, 4].include?(size.size)
    ioctl(ConsoleMode.__size_requests[1], size.values_at(0..3).map(&:to_i).pack("S4"))
  end

  def getpass(prompt = nil)
    out = equal?($stdin) ? $stderr : self
    out.print(prompt) if prompt
    out.flush
    noecho { gets("\n") }&.chomp.tap { out.puts }
  end

  def beep = self << "\a"
  def goto(row, column) = self << "\e[#{row + 1};#{column + 1}H"
  def goto_column(column) = self << "\e[#{column + 1}G"
  def cursor_up(count) = __move(count, "A", "B")
  def cursor_down(count) = cursor_up(-count)
  def cursor_right(count) = __move(count, "C", "D")
  def cursor_left(count) = cursor_right(-count)
  def scroll_forward(count) = __move(count, "S", "T")
  def scroll_backward(count) = scroll_forward(-count)
  def erase_line(mode) = __erase(mode, 2, "line", "K")
  def erase_screen(mode) = __erase(mode, 3, "screen", "J")
  def clear_screen = erase_screen(2).goto(0, 0)
  def cursor = raw { (self << "\e[6n").flush.gets("R")&.match(/\e\[(\d+);(\d+)R/)&.captures&.map { |count| count.to_i - 1 } }

  def cursor=(position)
    goto(*position)
  end

  private

  def __move(count, forward, backward) = count == 0 ? self : self << "\e[#{count.abs}#{count > 0 ? forward : backward}"

  def __erase(mode, most, extent, letter)
    (0..most).cover?(mode || 0) ? self << "\e[#{mode || 0}#{letter}" : raise(ArgumentError, "wrong #{extent} mode: #{mode}")
  end

  def __restoring_mode
    old = console_mode
    yield
  ensure
    self.console_mode = old if old
  end
end

require "stringio"

class StringIO
  def getch(*) = getc
  def getpass(prompt = nil) = tap { print(prompt) }.gets("\n")&.chomp.tap { puts }
end
