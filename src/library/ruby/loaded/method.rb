# A method, together with its receiver.

class Method
  Perlite.adopt(self)

  class << self
    undef new, allocate

    def __bound(unbound, receiver) = Perlite.allocate(Method).__bind(unbound, receiver)

    # Stands for a name that only method_missing answers.
    def __missing(name, receiver)
      holder = (@holder ||= Module.new)
      unless holder.method_defined?(name)
        holder.define_method(name) { |*arguments, &block| method_missing(name, *arguments, &block) }
        holder.__send__(:ruby2_keywords, name)
      end
      __bound(holder.instance_method(name), receiver).__send__(:__owned_by, Perlite.class_of(receiver))
    end
  end

  def clone = super()
  def unbind = @__method.dup
  def receiver = @__receiver
  def name = @__method.name
  def original_name = @__method.original_name
  def owner = @__owner || @__method.owner
  def arity = @__method.arity
  def parameters = @__owner ? [[:rest]] : @__method.parameters
  def source_location = @__method.source_location
  def hash = @__method.hash
  def curry(count = nil) = to_proc.curry(count)
  def >>(other) = to_proc >> other
  def <<(other) = Perlite.compose(Perlite.callable(other), self).then { |both| both.lambda? ? both : both.method(:call).to_proc }
  def ==(other) = Method === other && @__method == other.unbind && Perlite.identical?(@__receiver, other.receiver)
  alias eql? ==

  def super_method
    found = Perlite.method_after(Perlite.class_or_singleton(@__receiver), @__method.__home, original_name)
    Method.__bound(found, @__receiver) if found
  end

  def to_proc
    method, receiver = @__method, @__receiver
    stand_in = ->(*arguments, &block) { method.bind_call(receiver, *arguments, &block) }.ruby2_keywords
    Perlite.set_field(stand_in, :@__method, method)
    Perlite.set_field(stand_in, :@__receiver, receiver)
    stand_in
  end

  def inspect = "#<Method: #{__holder}#{Perlite.signature(self)}>"
  alias to_s inspect

  # Native code finds these two by their order.
  def __bind(unbound, receiver)
    @__method = unbound
    @__receiver = receiver
    self
  end

  private

  def __owned_by(owner)
    @__owner = owner
    self
  end

  def __holder
    if owner.singleton_class?
      object = owner.attached_object
      "#{@__receiver.inspect}#{"(#{object.inspect})" unless object.equal?(@__receiver)}."
    else
      home = Module === @__receiver || Perlite.extensions(@__receiver).include?(owner) ? @__receiver.singleton_class : Perlite.class_of(@__receiver)
      "#{home.inspect}#{"(#{owner.inspect})" unless owner == home}#"
    end
  end
end
