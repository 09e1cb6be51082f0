# Forwardable: methods that pass their call on to the value of an expression, such as an instance variable.

module Forwardable
  # The source of a method that calls `method` on `holder`.
  def self.__source(holder, method, name)
    "def #{name}(...); (#{holder == :class ? "self.class" : holder}).__send__(#{method.to_sym.inspect}, ...); end"
  end

  def def_delegator(holder, method, name = method) = module_eval(Forwardable.__source(holder, method, name))
  alias def_instance_delegator def_delegator

  def def_delegators(holder, *methods) = methods.each { |method| def_delegator(holder, method) }
  alias def_instance_delegators def_delegators

  def delegate(table) = table.each { |methods, holder| def_delegators(holder, *methods) }
  alias instance_delegate delegate
end
