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

  def display(out = $stdout)
    out.write(self)
    nil
  end

  def to_enum(method = :each, *arguments, **options, &size)
    made = Enumerator.allocate.__over(self, method, arguments, options, size)
    Perlite.called_by_library? ? made.__built_in : made
  end
  alias enum_for to_enum

  def extend(first, *others) = Perlite.mix([first, *others], :extend_object, :extended, self)
  def method(name) = Perlite.bound_method(self, Perlite.symbol(name), true)

  def public_method(name)
    name = Perlite.symbol(name)
    Perlite.require_public(Perlite.class_or_singleton(self), name)
    Perlite.bound_method(self, name, false)
  end

  def singleton_method(name)
    name = Perlite.symbol(name)
    found = Perlite.method_of(self, name)
    return Method.__bound(found, self) if found && Perlite.extensions(self).include?(found.owner)
    raise NameError.new("undefined singleton method '#{name}' for #{inspect}", name, receiver: self)
  end

  def methods(regular = true) = regular ? Perlite.class_or_singleton(self).instance_methods : singleton_methods(false)
  def public_methods(inherits = true) = Perlite.methods_of(self, :public_instance_methods, inherits)
  def protected_methods(inherits = true) = Perlite.methods_of(self, :protected_instance_methods, inherits)
  def private_methods(inherits = true) = Perlite.methods_of(self, :private_instance_methods, inherits)

  def singleton_methods(inherits = true)
    own = Perlite.class_or_singleton(self)
    return [] unless own.singleton_class?
    holders = inherits ? own.ancestors - Perlite.class_of(self).ancestors : [own]
    holders.flat_map { |holder| holder.instance_methods(false) }.uniq.select { |name| own.method_defined?(name) }
  end

  def define_singleton_method(name, *body, &block) = Perlite.singleton_of(self).define_method(name, *body, &block)

  private

  def gem(...)
    require "rubygems"
    gem(...)
  end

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
    items.each { |item| $stdout.write(Perlite.inspection(item) + "\n") }
    $stdout.flush if File === $stdout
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
    return if $VERBOSE.nil? || (messages = messages.flatten).empty?
    uplevel &&= Perlite.count(uplevel, "negative level for uplevel option")
    Warning[category = Perlite.convert(category, Symbol, :to_sym)] unless category.nil?
    text = messages.map { |message| "#{message}".then { |line| line.end_with?("\n") ? line : "#{line}\n" } }.join
    text = "#{Perlite.caller_lines(uplevel + 2)[uplevel + 1]&.sub(/:in '.*/, ": ")}warning: #{text}" if uplevel
    Perlite.deliver_warning(self, text, category)
    nil
  end

  def gets(*arguments, **options) = ARGF.gets(*arguments, **options)
  def readline(*arguments, **options) = ARGF.readline(*arguments, **options)
  def readlines(*arguments, **options) = ARGF.readlines(*arguments, **options)

  def open(target, *arguments, **options, &block)
    return File.open(Perlite.path(target), *arguments, **options, &block) unless target.respond_to?(:to_open)
    opened = target.to_open(*arguments, **options)
    block ? yield(opened) : opened
  ensure
    opened.close if block && opened.respond_to?(:close)
  end

  def Integer(value, radix = nil, exception: true)
    return Perlite.parse_whole(value, radix || 0) if exception == true && String === value && (radix.nil? || Integer === radix)
    return Integer === value && radix.nil? ? value : Perlite.to_integer(value, radix) if exception == true
    Perlite.converting(exception) { Perlite.to_integer(value, radix) }
  end

  def Float(value, exception: true)
    number = Perlite.parse_float(value) if String === value
    return number if number && exception == true
    exception == true ? Perlite.to_float(value) : Perlite.converting(exception) { Perlite.to_float(value) }
  end

  def String(value) = Perlite.try_convert(value, String, :to_str) || Perlite.convert(value, String, :to_s)
  def Array(value) = Perlite.try_convert(value, Array, :to_ary) || Perlite.try_convert(value, Array, :to_a) || [value]
  def Rational(numerator, denominator = 1, exception: true)
    return Rational.__reduced(numerator, denominator) if exception == true && Integer === numerator && Integer === denominator
    Perlite.converting(exception) { Rational.__convert(numerator, denominator) }
  end
  def Complex(real, imaginary = (is_lone = true; nil), exception: true)
    Perlite.converting(exception) { is_lone ? Complex.__convert(real) : Complex.__convert(real, imaginary) }
  end

  def Pathname(path) = Pathname === path ? path : Pathname.new(path)

  def Hash(value)
    return {} if value.nil? || value == []
    Perlite.try_convert(value, Hash, :to_hash) or raise TypeError, "can't convert #{value.class} into Hash"
  end

  def caller(start = 1, length = nil) = Perlite.callers(start, length) { |most| Perlite.caller_lines(most) }

  def caller_locations(start = 1, length = nil)
    Perlite.callers(start, length) { |most| Perlite.caller_locations(most) }
  end

  def at_exit(&handler)
    raise ArgumentError, "called without a block" unless handler
    Perlite.exit_handlers.push(handler).last
  end

  def exit(status = true) = raise(SystemExit.new(status == true || status == false ? status : Perlite.integer(status), "exit"))
  def exit!(status = false) = Perlite.exit(SystemExit.new(status).status)

  def abort(message = (is_silent = true; "exit"))
    message = Perlite.string(message)
    is_silent ? Perlite.report($!) : $stderr.puts(message)
    raise SystemExit.new(1, message)
  end

  def system(*arguments) = Process.__system(arguments)
  def `(command) = Process.__capture(command)
  def fork(&block) = Process.fork(&block)
  def spawn(*arguments) = Process.spawn(*arguments)
  def exec(*arguments) = Process.exec(*arguments)
  def select(...) = IO.select(...)
  def test(...) = File.__test(...)
  def trap(...) = Signal.trap(...)
end

class << self
  def to_s = "main"
  alias inspect to_s

  private

  def include(*modules) = Object.include(*modules)
  def define_method(name, body = nil, &block) = Object.define_method(name, body || block)
  def ruby2_keywords(*names) = Object.__send__(:ruby2_keywords, *names)
end

class NilClass
  def to_s = :"".name
  def to_a = []
  def to_h = {}
  def to_i = 0
  def to_f = 0.0
  def to_r = Rational(0)
  def to_c = Complex(0)
  def inspect = Perlite.ascii("nil")
  def rationalize(_error = nil) = to_r
  def &(_) = false
  def |(other) = other ? true : false
  alias ^ |
  def =~(_) = nil
end

class TrueClass
  def to_s = :true.name
  alias inspect to_s
  def &(other) = other ? true : false
  def |(_) = true
  def ^(other) = other ? false : true
end

class FalseClass
  def to_s = :false.name
  alias inspect to_s
  def &(_) = false
  def |(other) = other ? true : false
  alias ^ |
end
