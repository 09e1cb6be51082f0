# The methods of Array that yield, or follow from others. Each loop asks for the size anew, since a block may change it.

class << Array
  def [](*items) = allocate.__replace(items)
  def try_convert(value) = Perlite.try_convert(value, Array, :to_ary)
end

class Array
  def initialize(length = (is_empty = true; 0), filler = (lacks_filler = true; nil))
    unless Integer === length
      items = Perlite.try_array(length) if lacks_filler
      return __replace(items) if items
    end
    length = Perlite.array_size(length) unless Integer === length && length < 1 << 20 && length >= 0
    raise ArgumentError, "negative array size" if length < 0
    return __repeat(length, filler) unless block_given?
    Perlite.warn("block supersedes default value argument") unless lacks_filler
    Perlite.warn("given block not used") if is_empty && $VERBOSE
    __repeat(0, nil)
    index = 0
    while index < length
      self << yield(index)
      index += 1
    end
    self
  end

  def each
    return to_enum(:each) unless block_given?
    index = 0
    while index < size
      yield self[index]
      index += 1
    end
    self
  end

  def each_index
    return to_enum(:each_index) unless block_given?
    index = 0
    while index < size
      yield index
      index += 1
    end
    self
  end

  def each_with_index(*arguments)
    return super unless block_given? && arguments.empty? && __plain?
    index = 0
    while index < size
      yield self[index], index
      index += 1
    end
    self
  end

  def reverse_each
    return to_enum(:reverse_each) unless block_given?
    index = size
    yield self[index] while (index = (index < size ? index : size) - 1) >= 0
    self
  end

  def map
    return to_enum(:map) unless block_given?
    results = []
    index = 0
    while index < size
      results << yield(self[index])
      index += 1
    end
    results
  end
  alias collect map

  def map!
    return to_enum(:map!) unless block_given?
    Perlite.check(self)
    each_index { |index| self[index] = yield self[index] }
  end
  alias collect! map!

  def select
    return to_enum(:select) unless block_given?
    kept = []
    index = 0
    while index < size
      item = self[index]
      kept << item if yield item
      index += 1
    end
    kept
  end
  alias filter select

  def reject
    return to_enum(:reject) unless block_given?
    kept = []
    index = 0
    while index < size
      item = self[index]
      kept << item unless yield item
      index += 1
    end
    kept
  end

  def inject(total = (is_unset = true; nil), operator = nil, &block)
    return super(*(is_unset ? [] : [total, *operator]), &block) if operator && block || !__plain?
    total, operator, is_unset = nil, total, true unless operator || block_given? || is_unset
    raise ArgumentError, "wrong number of arguments (given 0, expected 1..2)" unless operator || block_given?
    index = is_unset ? 1 : 0
    total = self[0] if is_unset
    return __fold(total, operator, index) if operator
    while index < size
      total = yield total, self[index]
      index += 1
    end
    total
  end
  alias reduce inject

  def each_slice(length)
    return super unless __plain?
    raise ArgumentError, "invalid slice size" if (length = Perlite.integer(length)) <= 0
    return to_enum(:each_slice, length) { size.ceildiv(length) } unless block_given?
    index = 0
    while index < size
      yield self[index, length]
      index += length
    end
    self
  end

  def find_index(wanted = (asks_block = true; nil))
    return (block_given? ? Perlite.ignoring(true) : Perlite).position(self, wanted) unless asks_block
    return to_enum(:find_index) unless block_given?
    index = 0
    (yield self[index]) ? (return index) : index += 1 while index < size
  end
  alias index find_index

  def find(if_none = nil)
    return to_enum(:find, if_none) unless block_given?
    index = 0
    while index < size
      item = self[index]
      return item if yield item
      index += 1
    end
    if_none&.call
  end
  alias detect find

  def each_cons(length)
    return super unless __plain?
    raise ArgumentError, "invalid size" if (length = Perlite.integer(length)) <= 0
    return to_enum(:each_cons, length) { [size - length + 1, 0].max } unless block_given?
    index = -1
    yield self[index, length] while (index += 1) + length <= size
    self
  end

  def count(wanted = (asks_block = true; nil))
    return size if asks_block && !block_given?
    Perlite.ignoring(block_given?) unless asks_block
    return count { |item| Perlite.same?(item, wanted) } unless asks_block
    count = index = 0
    while index < size
      count += 1 if yield self[index]
      index += 1
    end
    count
  end

  def any?(pattern = (asks_block = true; nil))
    Perlite.ignoring(true) if block_given? && !asks_block
    index = 0
    if asks_block && block_given?
      (yield self[index]) ? (return true) : index += 1 while index < size
    else
      (asks_block ? self[index] : pattern === self[index]) ? (return true) : index += 1 while index < size
    end
    false
  end

  def all?(pattern = (asks_block = true; nil))
    Perlite.ignoring(true) if block_given? && !asks_block
    index = 0
    if asks_block && block_given?
      (yield self[index]) ? index += 1 : (return false) while index < size
    else
      (asks_block ? self[index] : pattern === self[index]) ? index += 1 : (return false) while index < size
    end
    true
  end

  def none?(*pattern, &block) = !any?(*pattern, &block)

  def rindex(wanted = (asks_block = true; nil))
    return to_enum(:rindex) if asks_block && !block_given?
    Perlite.ignoring(block_given?) unless asks_block
    index = size
    while (index = (index < size ? index : size) - 1) >= 0
      return index if asks_block ? yield(self[index]) : Perlite.same?(self[index], wanted)
    end
  end

  def rfind(if_none = nil, &block) = reverse_each.find(if_none, &block)
  def select!
    return to_enum(:select!) unless block_given?
    Perlite.check(self)
    read = kept = 0
    begin
      while read < size
        item = self[read]
        self[(kept += 1) - 1] = item if yield item
        read += 1
      end
    ensure
      slice!(kept, read - kept)
    end
    self unless kept == read
  end
  alias filter! select!

  def reject! = block_given? ? select! { |item| !yield(item) } : to_enum(:reject!)
  def keep_if(&block) = block ? select!(&block) || self : to_enum(:keep_if)
  def delete_if(&block) = block ? reject!(&block) || self : to_enum(:delete_if)
  def uniq!(&block) = Perlite.shrink(Perlite.check(self), uniq(&block))
  def compact! = Perlite.shrink(self, compact)
  def sort!(&block) = Perlite.check(self).__replace(sort(&block))
  def sort_by!(&block) = block ? Perlite.check(self).__replace(size > 1 ? sort_by(&block) : self) : to_enum(:sort_by!)
  def rotate!(count = 1) = replace(rotate(count))
  def shuffle!(random: Random) = Perlite.check(self).__replace(shuffle(random:))

  def flatten!(depth = nil)
    Perlite.check(self)
    flat = flatten(depth)
    __replace(flat) unless flat.size == size && flat.each_index.all? { |index| Perlite.identical?(flat[index], self[index]) }
  end

  def fetch(index, default = (must_exist = true; nil))
    Perlite.warn("block supersedes default value argument") if !must_exist && block_given?
    position = Integer === index ? index : Perlite.integer(index)
    return at(position) if position < size && position + size >= 0
    return yield index if block_given?
    must_exist ? raise(IndexError, "index #{position} outside of array bounds: #{-size}...#{size}") : default
  end

  def fill(*arguments)
    fewest = block_given? ? 0 : 1
    unless arguments.size.between?(fewest, fewest + 2)
      raise ArgumentError, "wrong number of arguments (given #{arguments.size}, expected #{fewest}..#{fewest + 2})"
    end
    Perlite.check(self)
    start, length = arguments.drop(fewest)
    if Range === start && arguments.size == fewest + 1
      start, length = Perlite.stretch(start, size)
    else
      start = start.nil? ? 0 : Perlite.integer(start)
      start = [start + size, 0].max if start < 0
      length = length.nil? ? size - start : Perlite.integer(length)
    end
    return self if length <= 0
    (start...Perlite.array_size(start + length)).each { |index| self[index] = block_given? ? yield(index) : arguments[0] }
    self
  end

  def values_at(*places)
    return places.map { |place| at(place) } unless places.any?(Range)
    places.flat_map do |place|
      next [at(place)] unless Range === place
      start, length = Perlite.stretch(place, size)
      Array.new(length) { |offset| at(start + offset) }
    end
  end

  def fetch_values(*indexes, &block) = indexes.map { |index| fetch(index, &block) }
  def dig(index, *keys) = keys.empty? ? at(index) : Perlite.dig(at(index), keys)
  def tally(*counts) = counts.empty? && __plain? ? __tally : super
  def group_by(&key_of) = key_of && __plain? ? __group(map(&key_of)) : super
  def flat_map(&block) = block && __plain? ? map(&block).flatten(1) : super
  def minmax(&block) = [min(&block), max(&block)]
  def assoc(key) = __row_with(0, key)
  def rassoc(value) = __row_with(1, value)
  def |(other) = (self + other).uniq
  def union(*others) = others.inject(self + []) { |all, other| all.concat(other) }.uniq
  def difference(*others) = others.inject(self + [], :-)
  def intersection(*others) = others.inject(self + [], :&)
  def intersect?(other) = !(self & other).empty?


  def to_h(&block) = (block ? map(&block) : self).__pairs(!block)

  def zip(*others, &block)
    rows = __zip(others.map { |other| Perlite.try_array(other) || Perlite.first_items(other, size) })
    block ? rows.each(&block) && nil : rows
  end

  def cycle(count = nil, &block)
    return super unless block
    count = count.nil? ? Float::INFINITY : Perlite.integer(count)
    each(&block) while !empty? && (count -= 1) >= 0
  end

  def product(*others, &block)
    lists = [self, *others.map { |other| Perlite.array(other) }].map { |list| list + [] }
    return block ? self : [] if lists.any?(&:empty?)
    return Perlite.each_row(lists, &block) && self if block
    count = lists.inject(1) { |total, list| total * list.size }
    raise RangeError, "too big to product" if count.bit_length > 62
    Perlite.check_size(count)
    rows = []
    Perlite.each_row(lists) { |row| rows << row }
    rows
  end

  def combination(count, &block)
    return to_enum(:combination, count) { Perlite.binomial(size, count) } unless block
    __combinations(count, &block)
  end

  def repeated_combination(count, &block)
    unless block
      return to_enum(:repeated_combination, count) { count == 0 ? 1 : Perlite.binomial(size + count - 1, count) }
    end
    __repeated_combinations(count, &block)
  end

  def permutation(count = nil, &block)
    return __permutations(count || size, &block) if block
    to_enum(:permutation, *count) { Perlite.binomial(size, count || size) * (1..(count || size).to_int).inject(1, :*) }
  end

  def repeated_permutation(count, &block)
    return to_enum(:repeated_permutation, count) { count < 0 ? 0 : size**count } unless block
    __repeated_permutations(count, &block)
  end

  def bsearch(&block) = block ? bsearch_index(&block)&.then { |index| self[index] } : to_enum(:bsearch)

  def bsearch_index
    return to_enum(:bsearch_index) unless block_given?
    low, high, found = 0, size, nil
    while low < high
      answer = yield self[middle = (low + high) / 2]
      return middle if answer == 0
      found = middle if answer == true
      Perlite.looks_lower?(answer) ? high = middle : low = middle + 1
    end
    found
  end

  def shuffle(random: Random)
    items, count = to_a.dup, size
    draw = Random.equal?(random) ? Random.allocate : random
    while count > 1
      other = Perlite.draw(draw, count)
      count -= 1
      items[count], items[other] = items[other], items[count]
    end
    items
  end

  # The draws are those that CRuby makes, which differ for a few items and for many.
  def sample(count = (is_one = true; nil), random: Random)
    return self[size > 1 ? Perlite.draw(random, size) : 0] if is_one
    count = [Perlite.count(count, "negative sample number"), size].min
    draws, items = Array.new(count) { |index| Perlite.draw(random, size - index) }, self + []
    return draws.map { |draw| items.delete_at(draw) } if draws.size <= 10
    draws.each_with_index.map { |draw, index| items[index + draw].tap { items[index + draw] = items[index] } }
  end

  private

  def __row_with(column, wanted)
    each do |item|
      row = Perlite.try_array(item)
      return row if row && row.size > column && Perlite.same?(row[column], wanted)
    end
    nil
  end
end

class << Perlite
  # Which way the answer of a binary search's block points.
  def looks_lower?(answer)
    return answer < 0 if Numeric === answer
    return answer if !answer || answer == true
    raise TypeError, "wrong argument type #{answer.class} (must be numeric, true, false or nil)"
  end

  def array_size(count)
    count = whole(count)
    raise ArgumentError, "array size too big" if count.bit_length > 62 && count.bit_length < 64
    check_size(count)
  end

  # The start and the length of a range of indexes, which may reach past the end.
  def stretch(range, size)
    start = range.begin.nil? ? 0 : integer(range.begin)
    raise RangeError, "#{range.inspect} out of range" if start < -size
    last = range.end.nil? ? -1 : integer(range.end)
    start += size if start < 0
    last += size if last < 0
    [start, [last - start + (range.exclude_end? && range.end ? 0 : 1), 0].max]
  end

  # Yields each way to take one item from every list.
  def each_row(lists)
    indexes = [0] * lists.size
    while true
      yield Array.new(lists.size) { |column| lists[column][indexes[column]] }
      column = lists.size - 1
      while column >= 0 && (indexes[column] += 1) == lists[column].size
        indexes[column] = 0
        column -= 1
      end
      return lists if column < 0
    end
  end

  # A number below `count`, from the generator that a program has given.
  def draw(random, count)
    number = integer(random.rand(count))
    raise RangeError, "random number too #{number < 0 ? "small" : "big"} #{number}" unless number >= 0 && number < count
    number
  end

  def ignoring(has_block)
    warn("given block not used") if has_block
    self
  end

  def binomial(total, count)
    count = integer(count)
    return 0 if count < 0 || count > total
    (1..count).inject(1) { |product, index| product * (total - index + 1) / index }
  end
end
