# Everything that follows from each. In the library, a block of one parameter gets several values as one array.
# Where they must be passed on as they came, its local `several` says whether that has happened.

module Enumerable
  def to_a(*arguments, **options)
    items = []
    if arguments.empty? && options.empty? then each { |item| items << item }
    else each(*arguments, **options) { |item| items << item }
    end
    items
  end
  alias entries to_a

  def map
    return to_enum(:map) unless block_given?
    results = []
    each { |item; several| results << (several ? yield(*item) : yield(item)) }
    results
  end
  alias collect map

  def flat_map
    return to_enum(:flat_map) unless block_given?
    results = []
    each do |item; several|
      result = several ? yield(*item) : yield(item)
      (parts = Perlite.try_array(result)) ? results.concat(parts) : results << result
    end
    results
  end
  alias collect_concat flat_map

  def select
    return to_enum(:select) unless block_given?
    kept = []
    each { |item| kept << item if yield item }
    kept
  end
  alias filter select
  alias find_all select

  def reject
    return to_enum(:reject) unless block_given?
    kept = []
    each { |item| kept << item unless yield item }
    kept
  end

  def filter_map
    return to_enum(:filter_map) unless block_given?
    results = []
    each { |item; several| (result = several ? yield(*item) : yield(item)) && results << result }
    results
  end

  def partition
    return to_enum(:partition) unless block_given?
    kept, others = [], []
    each { |item| (yield(item) ? kept : others) << item }
    [kept, others]
  end

  def grep(pattern)
    results = []
    if block_given? then each { |item| results << yield(item) if pattern === item }
    else each { |item| results << item if Perlite.quietly_matches?(pattern, item) }
    end
    results
  end

  def grep_v(pattern)
    results = []
    if block_given? then each { |item| results << yield(item) unless pattern === item }
    else each { |item| results << item unless Perlite.quietly_matches?(pattern, item) }
    end
    results
  end

  def find(if_none = nil)
    return to_enum(:find, if_none) unless block_given?
    each { |item| return item if yield item }
    if_none&.call
  end
  alias detect find

  def find_index(wanted = (asks_block = true; nil))
    Perlite.ignoring(block_given?) unless asks_block
    return find_index { |item| Perlite.same?(item, wanted) } unless asks_block
    return to_enum(:find_index) unless block_given?
    index = 0
    each do |item; several|
      return index if several ? yield(*item) : yield(item)
      index += 1
    end
    nil
  end

  def include?(wanted)
    each { |item| return true if Perlite.same?(item, wanted) }
    false
  end
  alias member? include?

  def count(wanted = (asks_block = true; nil))
    Perlite.ignoring(block_given?) unless asks_block
    return count { |item| asks_block || Perlite.same?(item, wanted) } unless asks_block && block_given?
    count = 0
    each { |item; several| count += 1 if several ? yield(*item) : yield(item) }
    count
  end

  def all?(pattern = (asks_block = true; nil))
    Perlite.ignoring(block_given?) unless asks_block
    return all? { |item| asks_block ? item : pattern === item } unless asks_block && block_given?
    each { |item; several| return false unless several ? yield(*item) : yield(item) }
    true
  end

  def any?(pattern = (asks_block = true; nil))
    Perlite.ignoring(block_given?) unless asks_block
    return any? { |item| asks_block ? item : pattern === item } unless asks_block && block_given?
    each { |item; several| return true if several ? yield(*item) : yield(item) }
    false
  end

  def none?(pattern = (asks_block = true; nil))
    Perlite.ignoring(block_given?) unless asks_block
    return none? { |item| asks_block ? item : pattern === item } unless asks_block && block_given?
    each { |item; several| return false if several ? yield(*item) : yield(item) }
    true
  end

  def one?(pattern = (asks_block = true; nil))
    Perlite.ignoring(block_given?) unless asks_block
    return one? { |item| asks_block ? item : pattern === item } unless asks_block && block_given?
    count = 0
    each { |item; several| return false if (several ? yield(*item) : yield(item)) && (count += 1) > 1 }
    count == 1
  end

  def inject(total = (is_unset = true; nil), operator = nil)
    total, operator, is_unset = nil, total, true unless operator || block_given? || is_unset
    raise ArgumentError, "wrong number of arguments (given 0, expected 1..2)" unless operator || block_given?
    Perlite.ignoring(block_given? && $VERBOSE) if operator &&= Perlite.symbol(operator)
    each do |item|
      total = if is_unset then item
              elsif !operator then yield(total, item)
              elsif operator == :+ then total + item
              else total.__send__(operator, item)
              end
      is_unset = false
    end
    total
  end
  alias reduce inject

  def sum(initial = 0)
    terms = nil
    each do |item|
      item = yield item if block_given?
      !terms && Integer === item ? initial += item : (terms ||= []) << item
    end
    terms ? terms.sum(initial) : initial
  end

  def first(count = (is_one = true; nil))
    return take(count) unless is_one
    each { |item| return item }
    nil
  end

  def take(count)
    count, items = Perlite.count(count, "attempt to take negative size"), []
    each { |item| break if (items << item).size >= count } if count > 0
    items
  end

  def take_while
    return to_enum(:take_while) unless block_given?
    items = []
    each do |item; several|
      break unless several ? yield(*item) : yield(item)
      items << item
    end
    items
  end

  def drop(count) = Perlite.count(count, "attempt to drop negative size").then { |start| to_a.drop(start) }

  def drop_while
    return to_enum(:drop_while) unless block_given?
    items = []
    each { |item| items << item unless items.empty? && yield(item) }
    items
  end

  def each_with_index(*arguments)
    return to_enum(:each_with_index, *arguments) unless block_given?
    index = -1
    each(*arguments) { |item| yield item, index += 1 }
    self
  end

  def each_with_object(object)
    return to_enum(:each_with_object, object) unless block_given?
    each { |item| yield item, object }
    object
  end

  def each_entry(*arguments)
    return to_enum(:each_entry, *arguments) unless block_given?
    each(*arguments) { |item| yield item }
    self
  end

  def reverse_each(*arguments, &block)
    return to_enum(:reverse_each, *arguments) unless block
    to_a(*arguments).reverse_each(&block)
    self
  end

  def each_slice(length)
    raise ArgumentError, "invalid slice size" if (length = Perlite.integer(length)) <= 0
    unless block_given?
      return to_enum(:each_slice, length) do
        slices = size&.fdiv(length) if respond_to?(:size)
        slices&.finite? ? slices.ceil : slices
      end
    end
    slice = []
    each do |item|
      next if (slice << item).size < length
      full, slice = slice, []
      yield full
    end
    yield slice unless slice.empty?
    self
  end

  def each_cons(length)
    raise ArgumentError, "invalid size" if (length = Perlite.integer(length)) <= 0
    return to_enum(:each_cons, length) { size && [size - length + 1, 0].max if respond_to?(:size) } unless block_given?
    window = []
    each do |item|
      window.shift if window.size == length
      yield window.dup if (window << item).size == length
    end
    self
  end

  def cycle(count = nil, &block)
    return to_enum(:cycle, *count) { Perlite.cycled_size(self, count) } unless block
    return if count && (count = Perlite.integer(count)) <= 0
    items = []
    each do |item|
      items << item
      yield item
    end
    items.cycle(count && count - 1, &block)
  end

  def zip(*others)
    lists = others.map { |other| Perlite.try_array(other) }
    sources = others.map { |other| Perlite.enumerator_of(other) } unless lists.all?
    index, rows = -1, []
    each do |item|
      index += 1
      row = sources ? sources.map { |source| Perlite.next_or_nil(source) } : lists.map { |list| list[index] }
      block_given? ? yield(row.unshift(item)) : rows << row.unshift(item)
    end
    rows unless block_given?
  end

  def group_by
    return to_enum(:group_by) unless block_given?
    groups = {}
    each { |item| (groups[yield item] ||= []) << item }
    groups
  end

  def tally(counts = {})
    counts = Perlite.check(Perlite.table(counts))
    each do |item|
      count = counts.fetch(item, 0)
      raise TypeError, "wrong argument type #{count.class} (expected Integer)" unless Integer === count
      counts[item] = count + 1
    end
    counts
  end

  def to_h(*arguments)
    table = {}
    each(*arguments) do |item; several|
      item = several ? yield(*item) : yield(item) if block_given?
      key, value = Array === item && item.size == 2 ? item : Perlite.pair(item)
      table[key] = value
    end
    table
  end

  def sort_by(&key_of)
    return to_enum(:sort_by) unless key_of
    items = to_a
    Perlite.sort_by(items, items.map(&key_of))
  end

  def min_by(count = nil, &block)
    return to_enum(:min_by, *count) unless block
    return sort_by(&block).first(Perlite.count(count, "negative size (#{count})")) if count
    items = to_a
    items.__extreme(items.map(&block), -1)
  end

  def max_by(count = nil, &block)
    return to_enum(:max_by, *count) unless block
    return to_a.reverse.sort_by(&block).reverse!.first(count) if count
    items = to_a
    items.__extreme(items.map(&block), 1)
  end

  def minmax_by(&block)
    return to_enum(:minmax_by) unless block
    keyed = to_a.map { |item| [yield(item), item] }
    [keyed.min_by(&:first)&.last, keyed.max_by(&:first)&.last]
  end

  def sort(&block) = to_a.sort(&block)
  def min(count = nil, &block) = to_a.min(count, &block)
  def max(count = nil, &block) = to_a.max(count, &block)
  def minmax(&block) = to_a.then { |items| [items.min(&block), items.max(&block)] }
  def uniq
    firsts = {}
    each do |item; several|
      key = !block_given? ? item : several ? yield(*item) : yield(item)
      firsts[key] = item unless firsts.key?(key)
    end
    firsts.values
  end
  def compact = to_a.compact
  def to_set(type = Set, *arguments, &block) = type.new(self, *arguments, &block)
  def lazy = Enumerator::Lazy.__from(self)
  def chain(*others) = Enumerator::Chain.__of(self, *others)

  def slice_when(&is_break)
    raise ArgumentError, "tried to create Proc object without a block" unless is_break
    Enumerator.new do |slices|
      slice = nil
      each do |item|
        slices << slice.tap { slice = nil } if slice && is_break.call(slice.last, item)
        (slice ||= []) << item
      end
      slices << slice if slice
    end
  end

  def chunk_while(&belongs)
    raise ArgumentError, "tried to create Proc object without a block" unless belongs
    slice_when { |first, second| !belongs.call(first, second) }
  end

  def slice_before(*pattern, &test)
    test = Perlite.slicing_test(pattern, test)
    Enumerator.new do |slices|
      slice = nil
      each do |item|
        slices << slice.tap { slice = nil } if test === item && slice
        (slice ||= []) << item
      end
      slices << slice if slice
    end
  end

  def slice_after(*pattern, &test)
    test = Perlite.slicing_test(pattern, test)
    Enumerator.new do |slices|
      slice = []
      each { |item| slices << slice.tap { slice = [] } if (slice << item) && test === item }
      slices << slice unless slice.empty?
    end
  end

  def chunk(&key_of)
    return to_enum(:chunk) unless key_of
    Enumerator.new do |chunks|
      run = nil
      each do |item|
        key = key_of.call(item)
        if Symbol === key && key.start_with?("_") && key != :_alone && key != :_separator
          raise "symbols beginning with an underscore are reserved"
        end
        next run[1] << item if run && run[0] == key && key != :_alone
        chunks << run if run
        run = key.nil? || key == :_separator ? nil : [key, [item]]
      end
      chunks << run if run
    end
  end
end

class << Perlite
  def quietly_matches?(pattern, item)
    Regexp === pattern && (String === item || Symbol === item) ? pattern.match?(item) : pattern === item
  end

  def slicing_test(patterns, block)
    raise ArgumentError, "both pattern and block are given" if block && !patterns.empty?
    raise ArgumentError, "wrong number of arguments (given #{patterns.size}, expected 1)" unless block || patterns.size == 1
    block || patterns[0]
  end

  def cycled_size(source, count)
    size = source.size if source.respond_to?(:size)
    return size if size.nil? || size == 0
    count.nil? ? Float::INFINITY : size * [integer(count), 0].max
  end

  def enumerator_of(source)
    raise TypeError, "wrong argument type #{source.class} (must respond to :each)" unless source.respond_to?(:each)
    source.to_enum(:each)
  end

  def next_or_nil(source)
    source.next
  rescue StopIteration
    nil
  end

  def first_items(source, count) = enumerator_of(source).first(count)
end
