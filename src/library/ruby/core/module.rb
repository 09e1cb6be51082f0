# The methods of Module that call others.

class << Module
  def constants(*inherits) = equal?(Module) && inherits.empty? ? Object.constants : super
  def used_modules = Perlite.used_modules
  def used_refinements = Perlite.used_modules.flat_map(&:refinements)
end

class Module
  def include(first, *others) = Perlite.mix([first, *others], :append_features, :included, self)
  def prepend(first, *others) = Perlite.mix([first, *others], :prepend_features, :prepended, self)
  def included_modules = ancestors.reject { |ancestor| Class === ancestor || ancestor.equal?(self) }
  def refinements = Perlite.refinements_of(self)
  def <(other) = !equal?(other) && self <= other
  def >(other) = !equal?(other) && self >= other
  def >=(other) = Module === other ? other <= self : raise(TypeError, "compared with non class/module")

  def <=>(other)
    return 0 if equal?(other)
    is_below = self <= other if Module === other
    is_below ? -1 : 1 unless is_below.nil?
  end

  def include?(other)
    Perlite.require_module(other)
    self < other || false
  end

  def public_class_method(*names)
    singleton_class.__send__(:public, names.flatten)
    self
  end

  def private_class_method(*names)
    singleton_class.__send__(:private, names.flatten)
    self
  end

  def public_instance_method(name)
    Perlite.require_public(self, name = Perlite.symbol(name))
    instance_method(name)
  end

  private

  def initialize(&body) = (module_exec(self, &body) if body)
end

class Class
  def initialize(*) = raise(TypeError, "already initialized class")
end

class Refinement
  def include(*) = raise(TypeError, "Refinement#include has been removed")
  def prepend(*) = raise(TypeError, "Refinement#prepend has been removed")
end

class << Perlite
  def require_module(mixin)
    raise TypeError, "wrong argument type #{kind_name(mixin)} (expected Module)" if !(Module === mixin) || Class === mixin
  end

  def mix(modules, action, hook, target)
    modules.each do |mixin|
      require_module(mixin)
      raise ArgumentError, "Cannot mix in a refinement" if Refinement === mixin
    end
    modules.reverse_each do |mixin|
      mixin.__send__(action, target)
      mixin.__send__(hook, target)
    end
    target
  end

  def methods_of(object, lister, inherits)
    own = class_or_singleton(object)
    return own.__send__(lister) if inherits
    holders = own.ancestors.take(own.ancestors.index(class_of(object)) + 1)
    holders.flat_map { |holder| holder.__send__(lister, false) }.uniq
  end

  def require_public(holder, name)
    hidden = holder.private_method_defined?(name) ? "private" : ("protected" if holder.protected_method_defined?(name))
    kind = Class === holder ? "class" : "module"
    raise NameError.new("method '#{name}' for #{kind} '#{holder}' is #{hidden}", name, receiver: holder) if hidden
  end

  def bound_method(object, name, includes_private)
    found = method_of(object, name)
    return Method.__bound(found, object) if found
    return Method.__missing(name, object) if try_send(object, :respond_to_missing?, name, includes_private)
    raise NameError.new("undefined method '#{name}' for class '#{class_or_singleton(object)}'", name, receiver: object)
  end


end
