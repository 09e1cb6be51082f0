# ENV: the same variables as Perl's %ENV.

ENV = Object.new

class << ENV
  include Enumerable

  def [](name) = __text(Perlite.variable(__name(name)))
  def to_a = Perlite.environment.each { |pair| pair.map! { |text| __text(text) } }
  def to_hash = to_a.to_h
  def to_h(&block) = to_hash.to_h(&block)
  def to_s = "ENV"
  def inspect = to_hash.inspect
  def keys = to_hash.keys
  def values = to_hash.values
  def values_at(*names) = names.map { |name| self[name] }
  def slice(*names) = names.to_h { |name| [name, self[name]] }.compact
  def except(*names) = to_hash.except(*names.map { |name| __name(name) })
  def invert = to_hash.invert
  def key(value) = to_hash.key(Perlite.string(value))
  def assoc(name) = slice(__name(name)).first
  def rassoc(value) = String.try_convert(value)&.then { |text| to_hash.rassoc(text) }
  def value?(value) = String.try_convert(value)&.then { |text| values.include?(text) }
  alias has_value? value?
  def key?(name) = !self[name].nil?
  alias has_key? key?
  alias include? key?
  alias member? key?
  def size = Perlite.environment.size
  alias length size
  def empty? = size == 0
  def rehash = nil
  def freeze = raise(TypeError, "ENV cannot be frozen")
  def dup = raise(TypeError, "Cannot dup ENV, use ENV.to_h to get a copy of ENV as a hash")
  def clone(freeze: nil) = raise(TypeError, "Cannot clone ENV, use ENV.to_h to get a copy of ENV as a hash")

  def fetch(name, default = (is_required = true; nil))
    Perlite.warn("block supersedes default value argument") if block_given? && !is_required
    value = self[name]
    return value if value
    return yield name if block_given?
    is_required ? raise(KeyError.new("key not found: \"#{__name(name)}\"", receiver: self, key: name)) : default
  end

  def []=(name, value)
    name = __name(name)
    return Perlite.set_variable(name) if value.nil?
    text = __checked(value, "value")
    raise Errno::EINVAL, "setenv(#{name})" if name.empty? || name.include?("=")
    Perlite.set_variable(name, text)
    value
  end
  alias store []=

  def delete(name)
    value = self[key = __name(name)]
    Perlite.set_variable(key)
    value.nil? && block_given? ? yield(name) : value
  end

  def shift = first&.tap { |name, _| delete(name) }

  def clear
    keys.each { |name| delete(name) }
    self
  end

  def update(*tables)
    tables.each do |table|
      Perlite.table(table).each { |name, value| self[name] = block_given? && key?(name) ? yield(name, self[name], value) : value }
    end
    self
  end
  alias merge! update

  def replace(table)
    table = Perlite.table(table).to_h { |name, value| [__name(name), __checked(value, "value")] }
    update(table)
    keep_if { |name, _| table.key?(name) }
  end

  def each_pair(&block) = block ? __each(:each_pair, &block) : __enumerator(:each_pair)
  alias each each_pair
  def each_key(&block) = block ? __each(:each_key, &block) : __enumerator(:each_key)
  def each_value(&block) = block ? __each(:each_value, &block) : __enumerator(:each_value)
  def select(&block) = block ? to_hash.select(&block) : __enumerator(:select)
  alias filter select
  def reject(&block) = block ? to_hash.reject(&block) : __enumerator(:reject)
  def select!(&block) = block ? __remove(reject(&block)) : __enumerator(:select!)
  alias filter! select!
  def reject!(&block) = block ? __remove(select(&block)) : __enumerator(:reject!)
  def keep_if(&block) = block ? select!(&block) || self : __enumerator(:keep_if)
  def delete_if(&block) = block ? reject!(&block) || self : __enumerator(:delete_if)

  private

  def __enumerator(method) = to_enum(method) { size }
  def __name(name) = __checked(name, "name")

  def __each(method, &block)
    to_hash.__send__(method, &block)
    self
  end

  def __remove(entries)
    entries.each_key { |name| delete(name) }
    self unless entries.empty?
  end

  def __checked(given, noun)
    text = Perlite.string(given)
    return text if text.ascii_only? && !text.include?("\0")
    raise ArgumentError, "bad environment variable #{noun}: ASCII incompatible encoding" unless text.encoding.ascii_compatible?
    raise ArgumentError, "bad environment variable #{noun}: contains null byte" if text.b.include?("\0")
    text
  end

  def __text(text) = text && Perlite.from_outside(text).freeze
end
