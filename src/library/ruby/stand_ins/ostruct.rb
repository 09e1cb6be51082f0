# OpenStruct: a record that has whatever members it is given.

class OpenStruct
  def initialize(members = nil)
    @__table = {}
    members&.each_pair { |name, value| self[name] = value }
  end

  def [](name) = @__table[name.to_sym]
  def to_h(&block) = @__table.to_h(&block).dup
  def each_pair(&block) = block ? @__table.each_pair(&block) && self : @__table.each_pair
  def dig(name, *keys) = @__table.dig(name.to_sym, *keys)
  def delete_field(name) = @__table.delete(name.to_sym) { raise NameError.new("no field '#{name}' in #{self}", name) }
  def ==(other) = OpenStruct === other && to_h == other.to_h
  def eql?(other) = OpenStruct === other && to_h.eql?(other.to_h)
  def hash = @__table.hash

  def []=(name, value)
    Perlite.check(self)
    name = name.to_sym
    # A member hides the method that every object has by that name, such as `class` or `method`.
    is_hiding = !@__table.key?(name) && Object.method_defined?(name) && Perlite.method_of(self, name).owner >= OpenStruct
    Perlite.singleton_of(self).define_method(name) { @__table[name] } if is_hiding && !name.start_with?("__")
    @__table[name] = value
  end

  def inspect
    members = Perlite.guard(:inspect, self, self, " ...") do
      @__table.map { |name, value| " #{name}=#{value.inspect}" }.join(",")
    end
    "#<#{Perlite.class_of(self)}#{members}>"
  end
  alias to_s inspect

  private

  def initialize_copy(_) = initialize(@__table)
  def respond_to_missing?(name, _) = @__table.key?(name.to_s.chomp("=").to_sym)

  def method_missing(name, *values)
    return self[name.to_s.chop] = values[0] if name.end_with?("=") && values.size == 1
    values.empty? ? self[name] : super
  end
end
