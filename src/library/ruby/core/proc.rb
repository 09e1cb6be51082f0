# Procs made from others, and methods as objects.

class << Proc
  def new(*arguments, **options, &body)
    raise ArgumentError, "tried to create Proc object without a block" unless body
    made = body.instance_of?(self) ? body : Perlite.recast(body, self)
    made.__send__(:initialize, *arguments, **options, &body) unless equal?(Proc)
    made
  end
end

class Proc
  def clone = super()
  def >>(other) = Perlite.compose(self, Perlite.callable(other))
  def <<(other) = Perlite.compose(Perlite.callable(other), self)
  def source_location = @__method ? @__method.source_location : __source_location

  def parameters(lambda: nil)
    return [[:req], [:rest]] if @__symbol
    return @__method.parameters if @__method
    __source_location ? __parameters(lambda.nil? ? lambda? : lambda) : [[:rest]]
  end

  def to_s
    origin = @__symbol ? "(&#{@__symbol.inspect})" : (" #{source_location.join(":")}" if source_location)
    "#{Perlite.address_text(self).chop}#{origin}#{" (lambda)" if lambda?}#{" from method" if @__method}>".b
  end
  alias inspect to_s

  def curry(count = nil)
    fewest = arity < 0 ? -arity - 1 : arity
    Perlite.check_count(self, count = Perlite.integer(count), fewest) if count && lambda?
    Perlite.curried(self, count || fewest, [])
  end
end

class << Perlite
  def callable(object) = object.respond_to?(:call) ? object : raise(TypeError, "callable object is expected")

  def compose(first, second)
    return proc { |*arguments, &block| second.call(first.call(*arguments, &block)) }.ruby2_keywords if Proc === first && !first.lambda?
    ->(*arguments, &block) { second.call(first.call(*arguments, &block)) }.ruby2_keywords
  end

  def check_count(body, count, fewest)
    kinds = body.parameters.map(&:first)
    most = kinds.count(:req) + kinds.count(:opt) unless kinds.include?(:rest)
    return if count >= fewest && (most.nil? || count <= most)
    expected = most.nil? ? "#{fewest}+" : [fewest, most].uniq.join("..")
    raise ArgumentError, "wrong number of arguments (given #{count}, expected #{expected})"
  end

  def curried(body, count, given)
    step = ->(*more) { given.size + more.size >= count ? body.call(*given, *more) : curried(body, count, given + more) }
    
    body.lambda? ? step : proc { |*more| step.call(*more) }
  end

  # How `inspect` shows a method's name, parameters and place.
  def signature(method)
    forms = { req: "%s", opt: "%s=...", rest: "*%s", keyreq: "%s:", key: "%s: ...", keyrest: "**%s", block: "&%s" }
    list = method.parameters.map do |kind, name|
      name = nil if %i[* ** &].include?(name)
      kind == :nokey ? "**nil" : format(forms[kind], name || ("_" if kind == :req))
    end
    original = "(#{method.original_name})" unless method.original_name == method.name
    place = " #{method.source_location.join(":")}" if method.source_location
    "#{method.name}#{original}(#{list.join(", ").sub(/\*, \*\*, &\z/, "...")})#{place}"
  end
end

class UnboundMethod
  def clone = super()
  def inspect = "#<UnboundMethod: #{owner}##{Perlite.signature(self)}>"
  alias to_s inspect
  def super_method = Perlite.method_after(__origin, __home, original_name)

  def bind(receiver)
    return Method.__bound(self, receiver) if !(Class === __home) || __home === receiver
    raise TypeError, "singleton method called for a different object" if __home.singleton_class?
    raise TypeError, "bind argument must be an instance of #{__home}"
  end
end

class Binding
  def clone = super()
  def source_location = [@__file, @__line]
end
