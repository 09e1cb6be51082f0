# What every object can do, Kernel's functions, and the three constants.

module Kernel
  def tap
    yield self
    self
  end

  def then
    return to_enum(:then) { 1 } unless block_given?
    yield self
  end
  alias yield_self then

  def !~(other) = !(self =~ other)
  def <=>(other) = (0 if equal?(other) || self == other)
  def display(out = $stdout) = (out.write(self); nil)

  def to_enum(method = :each, *arguments, **options, &size)
    Enumerator.allocate.__over(self, method, arguments, options, size)
  end
  alias enum_for to_enum

  def extend(first, *others)
    Perlite.mix([first, *others], :extend_object, :extended, self)
  end

  def method(name)
    name = Perlite.symbol(name)
    found = Perlite.method_of(self, name)
    return Method.__bound(found, self) if found
    return Method.__missing(name, self) if respond_to_missing?(name, true)
    message = "undefined method '#{name}' for class '#{Perlite.class_or_singleton(self)}'"
    raise NameError.new(message, name, receiver: self)
  end

  def public_method(name)
    return method(name) if respond_to?(name)
    raise NameError.new("method '#{name}' for class '#{self.class}' is private", name)
  end

  def singleton_method(name)
    return method(name) if singleton_methods.include?(name.to_sym)
    raise NameError.new("undefined singleton method '#{name}' for #{inspect}", name.to_sym, receiver: self)
  end

  def methods(regular = true) = regular ? Perlite.class_or_singleton(self).instance_methods : singleton_methods(false)
  def public_methods(inherits = true) = Perlite.methods_of(self, :public_instance_methods, inherits)
  def protected_methods(inherits = true) = Perlite.methods_of(self, :protected_instance_methods, inherits)
  def private_methods(inherits = true) = Perlite.methods_of(self, :private_instance_methods, inherits)

  def singleton_methods(inherits = true)
    own = Perlite.class_or_singleton(self)
    return [] unless own.singleton_class?
    (inherits ? own.ancestors - self.class.ancestors : [own]).flat_map { |holder| holder.instance_methods(false) }.uniq
  end

  def define_singleton_method(name, body = nil, &block) = singleton_class.define_method(name, body || block)

  private

  def initialize_copy(original) = Perlite.check(self)
  def initialize_dup(original) = initialize_copy(original)
  def initialize_clone(original, freeze: nil) = initialize_copy(original)

  module_function

  def loop
    return to_enum(:loop) { Float::INFINITY } unless block_given?
    begin
      yield while true
    rescue StopIteration => stop
      stop.result
    end
  end

  # A call in ordinary code never comes here, since the compiler answers it.
  def block_given? = binding.eval("defined?(yield) ? true : false")

  def p(*items)
    items.each { |item| $stdout.write("#{item.inspect}\n") }
    items.size > 1 ? items : items[0]
  end

  def pp(*items)
    items.each { |item| PP.pp(item) }
    items.size > 1 ? items : items[0]
  end

  def printf(*arguments)
    out = arguments.empty? || String === arguments[0] ? $stdout : arguments.shift
    out.write(format(*arguments)) unless arguments.empty?
    nil
  end

  def putc(character) = $stdout.putc(character)

  def warn(*messages, uplevel: nil, category: nil)
    return if $VERBOSE.nil? || messages.flatten.empty? || category == :deprecated
    messages[0] = "#{Perlite.backtrace[uplevel]&.sub(/:in '.*/, ": ")}warning: #{messages[0]}" if uplevel
    $stderr.write(messages.flatten.map { |message| "#{message}".end_with?("\n") ? "#{message}" : "#{message}\n" }.join)
    nil
  end

  def gets(*arguments, **options) = ARGF.gets(*arguments, **options)
  def readline(*arguments, **options) = ARGF.readline(*arguments, **options)
  def readlines(*arguments, **options) = ARGF.readlines(*arguments, **options)
  def open(*arguments, **options, &block) = File.open(*arguments, **options, &block)

  def Integer(value, radix = nil, exception: true)
    if String === value
      Perlite.parse_integer(value, radix || 0) or raise ArgumentError, "invalid value for Integer(): #{value.inspect}"
    else
      raise ArgumentError, "base specified for non string value" if radix
      is_convertible = !value.nil? && (value.respond_to?(:to_i) || value.respond_to?(:to_int))
      raise TypeError, "can't convert #{Perlite.kind_name(value)} into Integer" unless is_convertible
      value.respond_to?(:to_int) ? value.to_int : value.to_i
    end
  rescue StandardError
    raise if exception
  end

  def Float(value, exception: true)
    if String === value
      return Perlite.parse_float(value) || raise(ArgumentError, "invalid value for Float(): #{value.inspect}")
    end
    raise TypeError, "can't convert #{Perlite.kind_name(value)} into Float" if value.nil? || !value.respond_to?(:to_f)
    value.to_f
  rescue StandardError
    raise if exception
  end

  def String(value) = Perlite.try_convert(value, String, :to_str) || value.to_s
  def Array(value) = Perlite.try_convert(value, Array, :to_ary) || Perlite.try_convert(value, Array, :to_a) || [value]
  def Rational(numerator, denominator = 1, exception: true)
    Perlite.converting(exception) { Rational.__convert(numerator, denominator) }
  end
  def Complex(real, imaginary = (is_lone = true; nil), exception: true)
    Perlite.converting(exception) { is_lone ? Complex.__convert(real) : Complex.__convert(real, imaginary) }
  end

  def Hash(value)
    return {} if value.nil? || value == []
    Perlite.try_convert(value, Hash, :to_hash) or raise TypeError, "can't convert #{value.class} into Hash"
  end

  def autoload(name, feature) = Object.autoload(name, feature)

  def gem(...)
    require "rubygems"
    gem(...)
  end

  def caller(start = 1, length = nil)
    lines = Perlite.backtrace
    Range === start ? lines[start] : lines[start, length || lines.size]
  end

  def caller_locations(start = 1, length = nil) = caller(start, length)&.map { |line| Process::Location.new(line) }

  def at_exit(&handler)
    raise ArgumentError, "called without a block" unless handler
    Perlite.exit_handlers.push(handler).last
  end

  def exit(status = true) = raise(SystemExit.new(status, "exit"))
  def exit!(status = false) = Perlite.exit(SystemExit.new(status).status)

  def abort(message = nil)
    $stderr.puts(message) if message
    raise SystemExit.new(1, message || "exit")
  end

  def system(*words, exception: false) = Process.__system(words, exception)
  def `(command) = Process.__run([command], true)
  def fork = Perlite.unsupported("fork in Ruby")
  def spawn(*) = Perlite.unsupported("spawn")
  def exec(*) = Perlite.unsupported("exec in Ruby")
  def trap(...) = Signal.trap(...)
end

class << self
  def to_s = "main"
  alias inspect to_s

  private

  def include(*modules) = Object.include(*modules)
  def public(*names) = Object.__send__(:public, names.flatten)
  def private(*names) = Object.__send__(:private, names.flatten)
  def define_method(name, body = nil, &block) = Object.define_method(name, body || block)
  def using(_) = Perlite.unsupported("refinements")
end

class NilClass
  def to_s = "".freeze
  def to_a = []
  def to_h = {}
  def to_i = 0
  def to_f = 0.0
  def to_r = Rational(0)
  def to_c = Complex(0)
  def inspect = "nil"
  def &(_) = false
  def |(other) = other ? true : false
  alias ^ |
  def =~(_) = nil
end

class TrueClass
  def to_s = "true".freeze
  alias inspect to_s
  def &(other) = other ? true : false
  def |(_) = true
  def ^(other) = other ? false : true
end

class FalseClass
  def to_s = "false".freeze
  alias inspect to_s
  def &(_) = false
  def |(other) = other ? true : false
  alias ^ |
end
