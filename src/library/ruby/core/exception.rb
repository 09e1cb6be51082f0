# Exceptions. Native code fills the same hidden variables when it raises one.

class << Exception
  def exception(...) = new(...)
  def to_tty? = $stderr.equal?(STDERR) && $stderr.tty?
end

class Exception
  def initialize(message = nil, *) = @__message = message
  def to_s = @__message.nil? ? Perlite.name_of(self.class) : String(@__message)
  def message = to_s.to_s
  def cause = @__cause
  def backtrace_locations = @__locations ||= __locations

  def ==(other)
    equal?(other) || self.class == other.class && message == other.message && backtrace == other.backtrace
  end

  def set_backtrace(lines)
    lines = [lines] if String === lines
    if Array === lines && !lines.all?(String) && lines.all?(Thread::Backtrace::Location)
      @__locations = lines
      lines = lines.map(&:to_s)
    end
    return @__backtrace = lines if lines.nil? || Array === lines && lines.all?(String)
    raise TypeError, "backtrace must be an Array of String or an Array of Thread::Backtrace::Location"
  end

  def exception(message = self)
    return self if equal?(message)
    copy = clone
    Perlite.set_field(copy, :@__message, message)
    copy
  end

  def inspect
    text = "#{self}"
    return self.class.to_s if text.empty?
    text.include?("\n") ? "#<#{self.class}:#{text.inspect}>" : "#<#{self.class}: #{text}>"
  end

  def detailed_message(highlight: false, **)
    Perlite.decorated_message(self, String.try_convert(message) || "", Perlite.flag(highlight, "highlight"))
  end

  def full_message(highlight: nil, order: nil, **options)
    unless [nil, :top, :bottom].include?(order)
      raise ArgumentError, "expected :top or :bottom as order: #{order.inspect}"
    end
    highlight = highlight.nil? ? Exception.to_tty? : Perlite.flag(highlight, "highlight")
    errors = [self]
    errors << errors.last.cause while errors.last.cause && errors.none? { |error| error.equal?(errors.last.cause) }
    reports = errors.map { |error| Perlite.error_report(error, order, highlight:, **options) }
    return reports.inject { |above, report| "#{above.chomp}\n#{report}" } unless order == :bottom
    "#{highlight ? "\e[1mTraceback\e[m" : "Traceback"} (most recent call last):\n#{reports.reverse.join}"
  end
end

class << Perlite
  def flag(value, name)
    return value ? true : false if value.nil? || value == true || value == false
    raise ArgumentError, "expected true or false as #{name}: #{value.inspect}"
  end

  def decorated_message(error, message, highlight)
    name = error.class.name
    if message.empty?
      name = error.instance_of?(RuntimeError) ? "unhandled exception" : error.class.to_s
      return highlight ? "\e[1;4m#{name}\e[m" : name
    end
    first, line_end, rest = message.partition("\n")
    return name ? "#{first} (#{name})#{line_end}#{rest}" : message unless highlight
    heading = name ? "\e[1m#{first} (\e[1;4m#{name}\e[m\e[1m)\e[m" : "\e[1m#{first}\e[m"
    heading + line_end + rest.gsub(/^.+$/) { |line| "\e[1m#{line}\e[m" }
  end

  def error_report(error, order, **options)
    first, *callers = error.backtrace
    message = String.try_convert(error.detailed_message(**options)) if error.respond_to?(:detailed_message)
    heading = "#{first || $0}: #{message || (options[:highlight] ? "\e[1;4m#{error.class}\e[m" : error.class)}"
    return heading unless first
    width = callers.size.to_s.size + 4
    callers = callers.each_with_index.map do |line, index|
      order == :bottom ? "\t#{(index + 1).to_s.rjust(width)}: from #{line}\n" : "\tfrom #{line}\n"
    end
    callers[8...-4] = "\t ... #{callers.size - 12} levels...\n" if SystemStackError === error && callers.size > 17
    order == :bottom ? "#{callers.reverse.join}#{heading.chomp}\n" : "#{heading.chomp}\n#{callers.join}"
  end

  # A part of an error that may not have been given.
  def detail(error, name)
    has_field(error, :"@__#{name}") ? field(error, :"@__#{name}") : raise(ArgumentError, "no #{name} is available")
  end
end

class NameError
  def initialize(message = nil, name = nil, receiver: (is_absent = true; nil))
    @__message, @__name = message, name
    @__receiver = receiver unless is_absent
  end

  def name = @__name
  def receiver = Perlite.detail(self, :receiver)
end

class NoMethodError
  def initialize(message = nil, name = nil, args = [], is_private = false, **receiver)
    super(message, name, **receiver)
    @__args, @__is_private = args, is_private
  end

  def args = @__args
  def private_call? = @__is_private ? true : false
end

class KeyError
  def initialize(message = nil, receiver: (lacks_receiver = true; nil), key: (lacks_key = true; nil))
    @__message = message
    @__receiver = receiver unless lacks_receiver
    @__key = key unless lacks_key
  end

  def receiver = Perlite.detail(self, :receiver)
  def key = Perlite.detail(self, :key)
end

class NoMatchingPatternKeyError
  def initialize(message = nil, key: (lacks_key = true; nil), matchee: (lacks_matchee = true; nil))
    @__message = message
    @__key = key unless lacks_key
    @__matchee = matchee unless lacks_matchee
  end

  def key = Perlite.detail(self, :key)
  def matchee = Perlite.detail(self, :matchee)
end

class FrozenError
  def initialize(message = nil, receiver: (is_absent = true; nil))
    @__message = message
    @__receiver = receiver unless is_absent
  end

  def receiver = Perlite.detail(self, :receiver)
end

class SyntaxError
  def initialize(message = "compile error") = @__message = message
  def path = @__path
end

class StopIteration
  def result = @__result
end

class LocalJumpError
  def reason = @__reason
  def exit_value = @__exit_value
end

class UncaughtThrowError
  def tag = @__tag
  def value = @__value
end

class LoadError
  def path = @__path
end

class SignalException
  def initialize(signal, name = nil)
    @__signal = Signal.__number(signal)
    @__message = name || "SIG#{Signal.signame(@__signal)}"
  end

  def signo = @__signal
  def signm = message
end

class Interrupt
  def initialize(message = "Interrupt") = (@__signal, @__message = Signal.__number("INT"), message)
end

class SystemExit
  def initialize(*arguments)
    status = arguments[0] == true || arguments[0] == false || Integer === arguments[0] ? arguments.shift : 0
    @__status, @__message = { true => 0, false => 1 }.fetch(status, status), arguments[0]
  end

  def status = @__status
  def success? = @__status == 0
end

class << SystemCallError
  def new(...) = equal?(SystemCallError) ? __by_number(...) : super

  def __by_number(subject, *arguments)
    arguments.unshift(subject)
    arguments.unshift(nil) if Integer === arguments[0]
    error = (Errno.__class_for(arguments[1]) || self).allocate
    error.__send__(:initialize, arguments[0], *arguments.drop(error.instance_of?(self) ? 1 : 2))
    error
  end
end

class SystemCallError
  def initialize(subject = nil, *more)
    has_own_number = self.class.const_defined?(:Errno) && Integer === self.class.const_get(:Errno)
    @__errno, place = has_own_number ? [self.class::Errno, *more] : more
    reason = @__errno ? Perlite.error_message(@__errno) : "unknown error"
    reason = "#{reason} @ #{place}" if place && subject
    joint = subject&.start_with?("@ ") ? " " : " - "
    @__message = subject.nil? || subject.empty? ? reason : "#{reason}#{joint}#{subject}"
  end

  def errno = @__errno
end
