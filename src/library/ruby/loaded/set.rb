# Set, as the keys of a hash.

class Set
  include Enumerable
  Perlite.adopt(self)

  def self.[](*items) = new(items)

  def initialize(items = nil, &block)
    @__table = {}
    return if items.nil?
    all = __items(items)
    __merge(block ? all.map(&block) : all)
  end

  def to_a = @__table.keys
  def to_set(&block) = block ? Set.new(self, &block) : self
  def join(separator = nil) = to_a.join(separator)
  def each(&block) = block ? @__table.__each_key(&block) && self : to_enum(:each)

  def merge(*sources, **nil)
    sources.each { |source| __merge(__items(source)) }
    self
  end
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
  def flatten
    items = Perlite.guard(:flatten, self, self, nil) { flat_map { |item| Set === item ? item.flatten.to_a : [item] } }
    self.class.new(items || raise(ArgumentError, "tried to flatten recursive Set"))
  end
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
  def ==(other) = Set === other && size == other.size && compare_by_identity? == other.compare_by_identity? && subset?(other)
  alias eql? ==
  def hash = @__table.hash

  def classify(&block) = block ? group_by(&block).transform_values { |items| self.class.new(items) } : to_enum(:classify) { size }
  def divide(&block)
    return to_enum(:divide) { size } unless block
    return Set.new(classify(&block).values) unless block.arity == 2
    reach = to_h { |item| [item, Set[item]] }
    to_a.permutation(2) { |from, to| reach[from] << to if yield from, to }
    each { |via| reach.each_value { |ends| ends.merge(reach[via].to_a) if ends.include?(via) } }
    Set.new(self) { |item| self.class.new(reach[item].select { |other| reach[other].include?(item) }) }
  end
  def inspect = Perlite.guard(:inspect, self, self, "#{self.class}[...]") { "#{self.class}#{to_a.inspect}" }
  alias to_s inspect

  private

  def initialize_copy(_) = @__table = @__table.dup
  def __changing = (Perlite.check(self); @__table)
  def __merge(items) = instance_of?(Set) ? __add_all(items) : items.each { |item| add(item) }

  def __items(source)
    return source.to_a if Array === source || Set === source
    raise ArgumentError, "value must be enumerable" unless source.respond_to?(:each_entry) || source.respond_to?(:each)
    items = []
    source.__send__(source.respond_to?(:each_entry) ? :each_entry : :each) { |item| items << item }
    items
  end
  def __set(other) = Set === other ? other : raise(ArgumentError, "value must be a set")
end
