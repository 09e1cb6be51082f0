# `public` and `private` on an inherited method change only its visibility, whatever it becomes later.
class Base; private def name = :first; def open = :open; end
class Child < Base
  def self.method_added(name) = p(added: name)
  public :name
  private :open
end
child = Child.new
p child.name
class Base; private def name = :second; def open = :reopened; end
p child.name, (child.open rescue $!.class), child.send(:open)
Base.prepend(Module.new { def name = [:prepended, super] })
p child.name, Child.instance_method(:name).owner, Child.public_instance_methods(false)
class Grandchild < Child; def name = [:grandchild, super]; end
p Grandchild.new.name
Base.remove_method(:open)
p (child.send(:open) rescue $!.class)

module Loud; public :format; end
p Object.new.extend(Loud).format("%02d", 1)

class Sole; private_class_method :new; def initialize(a) = @a = a; def self.make = new(1); end
p (Sole.new(1) rescue $!.class), Sole.make.instance_variables
