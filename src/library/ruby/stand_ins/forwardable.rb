# Forwardable: methods that pass their call on to an instance variable, or to the result of another method.

module Forwardable
  def def_delegator(holder, method, name = method)
    holder = holder.to_sym
    is_variable = holder.start_with?("@")
    define_method(name) do |*arguments, **options, &block|
      (is_variable ? instance_variable_get(holder) : __send__(holder)).__send__(method, *arguments, **options, &block)
    end
  end
  alias def_instance_delegator def_delegator

  def def_delegators(holder, *methods) = methods.each { |method| def_delegator(holder, method) }
  alias def_instance_delegators def_delegators

  def delegate(table) = table.each { |methods, holder| def_delegators(holder, *methods) }
  alias instance_delegate delegate
end
