# The methods of Module that call others.

class Module
  def include(first, *others) = Perlite.mix([first, *others], :append_features, :included, self)
  def prepend(first, *others) = Perlite.mix([first, *others], :prepend_features, :prepended, self)
  def included_modules = ancestors.reject { |ancestor| Class === ancestor || ancestor.equal?(self) }
  def <(other) = !equal?(other) && self <= other
  def >(other) = !equal?(other) && self >= other
  def >=(other) = Module === other ? other <= self : raise(TypeError, "compared with non class/module")

  def <=>(other)
    return 0 if equal?(other)
    is_below = self <= other if Module === other
    is_below ? -1 : 1 unless is_below.nil?
  end

  def include?(other)
    raise TypeError, "wrong argument type #{other.class} (expected Module)" if !(Module === other) || Class === other
    self < other || false
  end

  def public_class_method(*names) = (singleton_class.__send__(:public, names.flatten); self)
  def private_class_method(*names) = (singleton_class.__send__(:private, names.flatten); self)

  def public_instance_method(name)
    is_hidden = !public_method_defined?(name) && (method_defined?(name) || private_method_defined?(name))
    return instance_method(name) unless is_hidden
    raise NameError.new("method '#{name}' for class '#{self}' is private", name)
  end

  private

  def initialize(&body) = (module_eval(&body) if body)
  def refine(_) = Perlite.unsupported("refinements")
  def using(_) = Perlite.unsupported("refinements")
end

class << Perlite
  def mix(modules, action, hook, target)
    modules.each do |mixin|
      if !(Module === mixin) || Class === mixin
        raise TypeError, "wrong argument type #{kind_name(mixin)} (expected Module)"
      end
    end
    modules.reverse_each do |mixin|
      mixin.__send__(action, target)
      mixin.__send__(hook, target)
    end
    target
  end

  def methods_of(object, lister, inherits)
    own = class_or_singleton(object)
    inherits ? own.__send__(lister) : own.__send__(lister, false) | class_of(object).__send__(lister, false)
  end
end
