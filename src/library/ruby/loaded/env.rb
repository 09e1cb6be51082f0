# ENV: the same variables as Perl's %ENV.

ENV = Object.new

class << ENV
  include Enumerable

  def [](name) = Perlite.variable(name)&.freeze
  def to_h(&block) = Perlite.environment.to_h(&block)
  def to_hash = to_h
  def to_s = "ENV"
  def key?(name) = !self[name].nil?
  alias has_key? key?
  alias include? key?
  alias member? key?
  def delete(name) = self[name].tap { Perlite.set_variable(name) }

  def update(*tables)
    tables.each { |table| table.each { |name, value| self[name] = value } }
    self
  end
  alias merge! update
  def clear = (keys.each { |name| delete(name) }; self)
  def replace(table) = clear.update(table)
  def delete_if(&block) = (select(&block).each_key { |name| delete(name) }; self)

  def []=(name, value)
    Perlite.set_variable(name, *(Perlite.string(value) unless value.nil?))
  end
  alias store []=

  def fetch(name, default = (must_exist = true; nil))
    return self[name] if self[name]
    return yield name if block_given?
    must_exist ? raise(KeyError.new("key not found: #{name.inspect}", receiver: self, key: name)) : default
  end

  %i[each each_pair each_key each_value keys values values_at size length empty? select filter reject slice except
     key value? invert assoc inspect].each do |name|
    define_method(name) { |*arguments, &block| to_h.__send__(name, *arguments, &block) }
  end
end
