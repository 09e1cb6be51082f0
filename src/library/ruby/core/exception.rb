# Exceptions. Native code fills the same hidden variables when it raises one.

class << Exception
  def exception(...) = new(...)
end

class Exception
  def initialize(message = nil, *) = @__message = message
  def to_s = @__message.nil? ? "#{self.class.name || self.class}" : "#{@__message}"
  def message = to_s
  def cause = @__cause
  def backtrace_locations = backtrace&.map { |line| Process::Location.new(line) }
  def ==(other) = equal?(other) || self.class == other.class && message == other.message && backtrace == other.backtrace
  def set_backtrace(lines) = @__backtrace = lines && Array(lines).map(&:to_s)

  def exception(message = self)
    equal?(message) ? self : clone.tap { |copy| copy.instance_variable_set(:@__message, message) }
  end

  def inspect
    text = to_s
    return self.class.to_s if text.empty?
    text.include?("\n") ? "#<#{self.class}:#{text.inspect}>" : "#<#{self.class}: #{text}>"
  end

  def detailed_message(highlight: false, **)
    first, line_end, rest = message.to_s.partition("\n")
    return instance_of?(RuntimeError) ? "unhandled exception" : self.class.to_s if first.empty? && rest.empty?
    self.class.name ? "#{first} (#{self.class})#{line_end}#{rest}" : message.to_s
  end

  def full_message(highlight: false, order: :top, **options)
    errors = [self]
    errors << errors.last.cause while errors.last.cause && errors.none? { |error| error.equal?(errors.last.cause) }
    errors.map do |error|
      first, *callers = error.backtrace
      callers = callers.map { |line| "\tfrom #{line}\n" }
      callers[8...-4] = "\t ... #{callers.size - 12} levels...\n" if SystemStackError === error && callers.size > 17
      heading = "#{first || $0}: #{error.detailed_message(highlight:, **options)}"
      first ? "#{heading.chomp}\n#{callers.join}" : heading
    end.join
  end
end

class NameError
  def initialize(message = nil, name = nil, receiver: nil)
    @__message, @__name, @__receiver = message, name, receiver
  end

  def name = @__name
  def receiver = @__receiver
end

class NoMethodError
  def initialize(message = nil, name = nil, args = [], receiver: nil)
    @__message, @__name, @__args, @__receiver = message, name, args, receiver
  end

  def args = @__args
end

class KeyError
  def initialize(message = nil, receiver: nil, key: nil) = (@__message, @__receiver, @__key = message, receiver, key)
  def receiver = @__receiver
  def key = @__key
end

class NoMatchingPatternKeyError
  def initialize(message = nil, key: nil, matchee: nil) = (@__message, @__key, @__matchee = message, key, matchee)
  def key = @__key
  def matchee = @__matchee
end

class FrozenError
  def initialize(message = nil, receiver: nil) = (@__message, @__receiver = message, receiver)
  def receiver = @__receiver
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
  def new(*arguments)
    arguments.unshift(nil) if equal?(SystemCallError) && Integer === arguments[0]
    error = (equal?(SystemCallError) && Errno.__class_for(arguments[1]) || self).allocate
    error.__send__(:initialize, *arguments)
    error
  end
end

class SystemCallError
  def initialize(subject = nil, number = nil)
    has_own_number = self.class.const_defined?(:Errno) && Integer === self.class.const_get(:Errno)
    @__errno = has_own_number ? self.class::Errno : number
    reason = @__errno ? Perlite.error_message(@__errno) : "unknown error"
    joint = subject&.start_with?("@ ") ? " " : " - "
    @__message = subject.nil? || subject.empty? ? reason : "#{reason}#{joint}#{subject}"
  end

  def errno = @__errno
end
