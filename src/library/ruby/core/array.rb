# The methods of Array that yield, or follow from others. Each loop asks for the size anew, since a block may change it.

class << Array
  def [](*items) = allocate.replace(items)
  def try_convert(value) = Perlite.try_convert(value, Array, :to_ary)
end

class Array
  def initialize(length = 0, filler = nil)
    return replace(length) if Array === length
    raise ArgumentError, "negative array size" if (length = Perlite.integer(length)) < 0
    return __repeat(length, filler) unless block_given?
    clear unless empty?
    Perlite.check_size(length)
    index = 0
    while index < length
      self << yield(index)
      index += 1
    end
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

  def each_with_index
    return to_enum(:each_with_index) unless block_given?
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

  def inject(total = (is_unset = true; nil), operator = nil)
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
    return Perlite.position(self, wanted) unless asks_block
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
    raise ArgumentError, "invalid size" if (length = Perlite.integer(length)) <= 0
    return to_enum(:each_cons, length) { [size - length + 1, 0].max } unless block_given?
    index = -1
    yield self[index, length] while (index += 1) + length <= size
    self
  end

  def count(wanted = (asks_block = true; nil))
    return size if asks_block && !block_given?
    return count { |item| Perlite.same?(item, wanted) } unless asks_block
    count = index = 0
    while index < size
      count += 1 if yield self[index]
      index += 1
    end
    count
  end

  def any?(pattern = (asks_block = true; nil))
    return any? { |item| asks_block ? item : pattern === item } unless asks_block && block_given?
    index = 0
    (yield self[index]) ? (return true) : index += 1 while index < size
    false
  end

  def all?(pattern = (asks_block = true; nil))
    return all? { |item| asks_block ? item : pattern === item } unless asks_block && block_given?
    index = 0
    (yield self[index]) ? index += 1 : (return false) while index < size
    true
  end

  def none?(pattern = (asks_block = true; nil), &block) = asks_block ? !any?(&block) : !any?(pattern)

  def rindex(wanted = (asks_block = true; nil))
    return to_enum(:rindex) if asks_block && !block_given?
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
  def uniq!(&block) = Perlite.shrink(self, uniq(&block))
  def compact! = Perlite.shrink(self, compact)
  def sort!(&block) = replace(sort(&block))
  def sort_by!(&block) = block ? replace(sort_by(&block)) : to_enum(:sort_by!)
  def rotate!(count = 1) = replace(rotate(count))
  def shuffle!(random: Random) = replace(shuffle(random:))

  def flatten!(depth = nil)
    Perlite.check(self)
    replace(flatten(depth)) if depth != 0 && any?(Array)
  end

  def delete(unwanted)
    found = nil
    kept = reject { |item| Perlite.same?(item, unwanted) && (found = item; true) }
    return block_given? ? yield(unwanted) : nil if kept.size == size
    replace(kept)
    found
  end

  def fetch(index, default = (must_exist = true; nil))
    position = Perlite.integer(index)
    return at(position) if -size <= position && position < size
    return yield index if block_given?
    must_exist ? raise(IndexError, "index #{position} outside of array bounds: #{-size}...#{size}") : default
  end

  def fill(*arguments)
    filler = arguments.shift unless block_given?
    start, length = arguments
    if Range === start
      range, start = start, start.begin || 0
      raise RangeError, "#{range.inspect} out of range" if start < -size
      last = range.end || size
      last += size if last < 0
      last += 1 if range.end && !range.exclude_end?
    end
    start ||= 0
    start = [start + size, 0].max if start < 0
    Perlite.check(self)
    last ||= length ? start + length : size
    (start...Perlite.check_size(last)).each { |index| self[index] = block_given? ? yield(index) : filler }
    self
  end

  def values_at(*places)
    places.flat_map do |place|
      next [at(place)] unless Range === place
      part = self[place] || []
      next part unless place.end && place.end >= size
      part.fill(nil, part.size...((place.begin || 0)..place.end).size - (place.exclude_end? ? 1 : 0))
    end
  end

  def fetch_values(*indexes, &block) = indexes.map { |index| fetch(index, &block) }
  def dig(index, *keys) = keys.empty? ? at(index) : Perlite.dig(at(index), keys)
  def drop(count) = self[Perlite.count(count, "attempt to drop negative size"), size] || []
  def tally(counts = nil) = counts ? each { |item| counts[item] = counts.fetch(item, 0) + 1 } && counts : __tally
  def group_by(&key_of) = key_of ? __group(map(&key_of)) : to_enum(:group_by)
  def flat_map(&block) = block ? map(&block).flatten(1) : to_enum(:flat_map)
  def minmax(&block) = [min(&block), max(&block)]
  def take(count) = first(Perlite.count(count, "attempt to take negative size"))
  def assoc(key) = find { |item| Array === item && item[0] == key }
  def rassoc(value) = find { |item| Array === item && item[1] == value }
  def |(other) = (self + other).uniq
  def union(*others) = others.inject(self, :+).uniq
  def difference(*others) = others.inject(dup, :-)
  def intersection(*others) = others.inject(dup, :&)
  def intersect?(other) = !(self & other).empty?


  def to_h(&block) = (block ? map(&block) : self).__pairs(!block)

  def zip(*others, &block)
    rows = __zip(others.map { |other| Perlite.try_array(other) || Perlite.first_items(other, size) })
    block ? rows.each(&block) && nil : rows
  end

  def product(*others, &block)
    lists = [self, *others.map { |other| Perlite.array(other) }]
    Perlite.check_size(lists.inject(1) { |count, list| count * list.size })
    rows = lists.inject([[]]) { |starts, list| starts.flat_map { |start| list.map { |item| start + [item] } } }
    block ? rows.each(&block) && self : rows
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
    count ||= size
    return to_enum(:permutation, count) { Perlite.binomial(size, count) * (1..count).inject(1, :*) } unless block
    __permutations(count, &block)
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
      other = draw.rand(count)
      count -= 1
      items[count], items[other] = items[other], items[count]
    end
    items
  end

  # The draws are those that CRuby makes, which differ for a few items and for many.
  def sample(count = nil, random: Random)
    return self[size > 1 ? random.rand(size) : 0] unless count
    draws = Array.new([Perlite.count(count, "negative sample number"), size].min) { |index| random.rand(size - index) }
    items = to_a.dup
    return draws.map { |draw| items.delete_at(draw) } if draws.size <= 10
    draws.each_with_index.map { |draw, index| items[index + draw].tap { items[index + draw] = items[index] } }
  end
end

class << Perlite
  # Which way the answer of a binary search's block points.
  def looks_lower?(answer)
    return answer < 0 if Numeric === answer
    return answer if !answer || answer == true
    raise TypeError, "wrong argument type #{answer.class} (must be numeric, true, false or nil)"
  end

  def binomial(total, count)
    return 0 if count < 0 || count > total
    (1..count).inject(1) { |product, index| product * (total - index + 1) / index }
  end
end
