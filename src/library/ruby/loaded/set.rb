# Set, as the keys of a hash.

class Set
  include Enumerable
  Perlite.adopt(self)

  def self.[](*items) = new(items)

  def initialize(items = nil, &block)
    @__table = {}
    __add_all(block ? items.map(&block) : __items(items).to_a) unless items.nil?
  end

  def to_a = @__table.keys
  def to_set(&block) = block ? Set.new(self, &block) : self
  def join(separator = nil) = to_a.join(separator)
  def each(&block) = block ? @__table.__each_key(&block) && self : to_enum(:each)

  def merge(*sources) = (sources.each { |source| __add_all(__items(source).to_a) }; self)
  def clear = (__changing.clear; self)
  def replace(items) = __items(items).to_a.then { |all| clear.merge(all) }
  def subtract(items) = (__items(items).each { |item| delete(item) }; self)
  def delete_if(&block) = block ? subtract(to_a.select(&block)) : to_enum(:delete_if)
  def keep_if(&block) = block ? subtract(to_a.reject(&block)) : to_enum(:keep_if)
  def reject!(&block) = block ? size.then { |before| self if delete_if(&block).size < before } : to_enum(:reject!)
  def select!(&block) = block ? size.then { |before| self if keep_if(&block).size < before } : to_enum(:select!)
  alias filter! select!
  def map!(&block) = block ? replace(map(&block)) : to_enum(:map!)
  alias collect! map!
  def flatten = self.class.new(flat_map { |item| Set === item ? item.flatten.to_a : [item] })
  def flatten! = (replace(flatten) if any?(Set))
  def compare_by_identity = (__changing.compare_by_identity; self)
  def compare_by_identity? = @__table.compare_by_identity?
  def reset = (__changing.rehash; self)

  def |(other) = dup.merge(other)
  alias + |
  alias union |
  def -(other) = dup.subtract(other)
  alias difference -
  def ^(other) = (self | other).subtract(self & other)

  def &(other)
    shared = Set === other && other.size > size ? other.__members_of(to_a) : __members_of(__items(other).to_a)
    self.class.new.__add_all(shared)
  end
  alias intersection &

  def subset?(other) = size <= __set(other).size && other.__members_of(to_a).size == size
  alias <= subset?
  def proper_subset?(other) = subset?(other) && size < other.size
  alias < proper_subset?
  def superset?(other) = __set(other).subset?(self)
  alias >= superset?
  def proper_superset?(other) = __set(other).proper_subset?(self)
  alias > proper_superset?
  def <=>(other) = (size <=> other.size if Set === other && (subset?(other) || superset?(other)))
  def intersect?(other) = __items(other).any? { |item| include?(item) }
  def disjoint?(other) = !intersect?(other)
  def ==(other) = Set === other && size == other.size && subset?(other)
  alias eql? ==
  def hash = @__table.hash

  def classify(&block) = group_by(&block).transform_values { |items| self.class.new(items) }
  def divide(&block) = Set.new(classify(&block).values)
  def inspect = Perlite.guard(:inspect, self, self, "#{self.class}[...]") { "#{self.class}#{to_a.inspect}" }
  alias to_s inspect

  private

  def initialize_copy(_) = @__table = @__table.dup
  def __changing = (Perlite.check(self); @__table)
  def __items(source) = source.respond_to?(:each) ? source : raise(ArgumentError, "value must be enumerable")
  def __set(other) = Set === other ? other : raise(ArgumentError, "value must be a set")
end
