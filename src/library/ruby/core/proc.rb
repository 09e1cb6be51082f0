# Procs made from others, methods as objects, and fibers.

class << Proc
  def new(*arguments, &body)
    raise ArgumentError, "tried to create Proc object without a block" unless body
    equal?(Proc) ? body : Perlite.recast(body, self).tap { |copy| copy.__send__(:initialize, *arguments, &body) }
  end
end

class Proc
  def >>(other) = Perlite.compose(self, Perlite.callable(other))
  def <<(other) = Perlite.compose(Perlite.callable(other), self)

  def to_s
    place = " #{source_location.join(":")}" if source_location
    "#{Kernel.instance_method(:to_s).bind_call(self).chop}#{place}#{" (lambda)" if lambda?}>"
  end
  alias inspect to_s

  def curry(count = nil)
    fewest = arity < 0 ? -arity - 1 : arity
    if lambda? && count && (arity < 0 ? count < fewest : count != fewest)
      raise ArgumentError, "wrong number of arguments (given #{count}, expected #{fewest}#{"+" if arity < 0})"
    end
    (count || fewest) == 0 ? self : Perlite.curried(self, count || fewest, [])
  end
end

class << Perlite
  def callable(object) = object.respond_to?(:call) ? object : raise(TypeError, "callable object is expected")

  def compose(first, second)
    ->(*arguments, **options, &block) { second.call(first.call(*arguments, **options, &block)) }
  end

  def curried(body, count, given)
    ->(*more) { given.size + more.size >= count ? body.call(*given, *more) : curried(body, count, given + more) }
  end
end

class UnboundMethod
  def inspect = "#<UnboundMethod: #{owner}##{name}>"
  alias to_s inspect

  def bind(receiver)
    raise TypeError, "bind argument must be an instance of #{owner}" if Class === owner && !(owner === receiver)
    Method.__bound(self, receiver)
  end
end

class Binding
  def source_location = eval("[__FILE__, __LINE__]")
end
