# A method, together with its receiver.

class Method
  def self.__bound(unbound, receiver) = new(unbound, receiver)

  # Stands for a name that only method_missing answers.
  def self.__missing(name, receiver)
    holder = Module.new do
      define_method(name) { |*arguments, **options, &block| method_missing(name, *arguments, **options, &block) }
    end
    new(holder.instance_method(name), receiver)
  end

  private_class_method :new

  def initialize(unbound, receiver) = (@__method, @__receiver = unbound, receiver)
  def call(...) = @__method.bind_call(@__receiver, ...)
  alias [] call
  alias === call
  def unbind = @__method
  def receiver = @__receiver
  def curry(count = nil) = to_proc.curry(count)
  def >>(other) = to_proc >> other
  def <<(other) = to_proc << other
  def ==(other) = Method === other && @__method == other.unbind && @__receiver.equal?(other.receiver)
  alias eql? ==
  def super_method = Perlite.method_after(@__receiver, owner, original_name)&.bind(@__receiver)

  %i[name original_name owner arity parameters source_location hash].each do |question|
    define_method(question) { @__method.__send__(question) }
  end

  def to_proc
    stand_in = lambda { |*arguments, **options, &block| call(*arguments, **options, &block) }
    stand_in.instance_variable_set(:@__method, @__method)
    stand_in
  end

  def inspect
    forms = { req: "%s", opt: "%s=...", rest: "*%s", keyreq: "%s:", key: "%s: ...", keyrest: "**%s", nokey: "**nil%s",
              block: "&%s" }
    list = parameters.map { |kind, name| format(forms[kind], name || ("_" if kind == :req)) }
    home = Perlite.class_of(@__receiver)
    holder = owner.singleton_class? ? "#{@__receiver.inspect}." : "#{home}#{"(#{owner})" unless owner == home}#"
    "#<Method: #{holder}#{name}(#{list.join(", ")})#{" #{source_location.join(":")}" if source_location}>"
  end
  alias to_s inspect
end
