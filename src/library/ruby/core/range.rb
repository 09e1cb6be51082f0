# Range.

class Range
  alias __count count
  alias __sum sum

  def initialize(first, last, is_exclusive = false)
    Perlite.check(self)
    Perlite.range(first, last, is_exclusive)
    @__begin, @__end, @__exclusive = first, last, is_exclusive ? true : false
    freeze if instance_of?(Range)
  end

  def each(&block)
    return to_enum(:each) unless block
    item = @__begin
    last = @__end
    return __each_successor(&block) unless Integer === item && Integer === last
    last -= 1 if @__exclusive
    while item <= last
      yield item
      item += 1
    end
    self
  end

  def map
    return to_enum(:map) unless block_given?
    results, item, last = [], @__begin, @__end
    unless Integer === item && Integer === last
      __each_successor { |successor| results << yield(successor) }
      return results
    end
    last -= 1 if @__exclusive
    while item <= last
      results << yield(item)
      item += 1
    end
    results
  end
  alias collect map

  def reverse_each(&block)
    return to_enum(:reverse_each) unless block
    raise TypeError, "can't iterate from #{@__end.class}" if @__end.nil?
    return to_a.reverse_each(&block) && self unless Integer === @__end && (Integer === @__begin || @__begin.nil?)
    Perlite.step(@__exclusive ? @__end - 1 : @__end, @__begin, -1, false, &block)
    self
  end

  def step(stride = (is_plain = true; 1), &block) = __step(stride, :step, is_plain, &block)
  def %(stride, &block) = __step(stride, :%, false, &block)

  def to_a
    raise RangeError, "cannot convert endless range to an array" if @__end.nil?
    __integers || map { |item| item }
  end
  alias entries to_a

  def size
    return unless Numeric === @__begin || @__begin.nil?
    raise TypeError, "can't iterate from #{@__begin.class}" unless Integer === @__begin
    Perlite.step_count(@__begin, @__end, 1, @__exclusive)
  end

  def count(*wanted, &block)
    return __count(*wanted, &block) if block || !wanted.empty?
    return Float::INFINITY if @__begin.nil? || @__end.nil?
    __integers? ? size : to_a.size
  end

  def sum(initial = 0, &block)
    return initial + size * (2 * @__begin + size - 1) / 2 if !block && __integers?
    __sum(initial, &block)
  end

  def first(count = nil)
    raise RangeError, "cannot get the first element of beginless range" if @__begin.nil?
    count ? take(Perlite.count(count, "negative array size (or size too big)")) : @__begin
  end

  def last(count = nil)
    raise RangeError, "cannot get the last element of endless range" if @__end.nil?
    return @__end unless count
    __integers? ? reverse_each.take(Perlite.count(count, "negative array size")).reverse! : to_a.last(count)
  end

  def min(count = nil, &block)
    raise RangeError, "cannot get the minimum of beginless range" if @__begin.nil?
    return to_a.min(count, &block) if block
    return first(count) if count
    @__begin unless __empty?
  end

  def max(count = nil, &block)
    raise RangeError, "cannot get the maximum of endless range" if @__end.nil?
    return to_a.max(count, &block) if block || count || @__exclusive && !(Numeric === @__end)
    return if __empty?
    raise TypeError, "cannot exclude non Integer end value" if @__exclusive && !(Integer === @__end)
    @__exclusive ? @__end - 1 : @__end
  end

  def minmax(&block) = [min(&block), max(&block)]

  def include?(value)
    return self === value if Numeric === @__begin || Numeric === @__end || !(@__begin || @__end).respond_to?(:succ)
    raise TypeError, "cannot determine inclusion in beginless/endless ranges" if @__begin.nil? || @__end.nil?
    any? { |item| item == value }
  end
  alias member? include?

  def cover?(value)
    return self === value unless Range === value
    return false if value.__send__(:__empty?) || @__begin && (value.begin.nil? || !(self === value.begin))
    return true if @__end.nil? || value.end && (self === value.end || value.exclude_end? && value.end == @__end)
    value.exclude_end? && Integer === value.end && self === value.end - 1
  end

  def overlap?(other)
    raise TypeError, "wrong argument type #{other.class} (expected Range)" unless Range === other
    spans = [self, other].product([self, other]).map { |from, to| Range.new(from.begin, to.end, to.exclude_end?) }
    spans.none? { |span| span.__send__(:__empty?) }
  end

  def bsearch(&block)
    return to_enum(:bsearch) unless block
    return __search_floats(&block) if Float === @__begin || Float === @__end
    return __search_downward(&block) if @__begin.nil? && Integer === @__end
    unless Integer === @__begin && Integer === (@__end || 0)
      raise TypeError, "can't do binary search for #{@__begin.class}"
    end
    low, high, found = @__begin, @__end && (@__exclusive ? @__end - 1 : @__end), nil
    while high.nil? || low <= high
      middle = high ? (low + high) / 2 : low + (low - @__begin)
      answer = yield middle
      return middle if answer == 0
      found = middle if answer == true
      Perlite.looks_lower?(answer) ? high = middle - 1 : low = middle + 1
    end
    found
  end

  def ==(other)
    Range === other && @__begin == other.begin && @__end == other.end && @__exclusive == other.exclude_end?
  end

  def eql?(other) = self == other && @__begin.eql?(other.begin) && @__end.eql?(other.end)
  def hash = [@__begin, @__end, @__exclusive].hash
  def to_s = "#{@__begin}#{@__exclusive ? "..." : ".."}#{@__end}"

  def inspect
    first, last = [@__begin, @__end].map { |edge| edge.inspect unless edge.nil? && !(@__begin.nil? && @__end.nil?) }
    "#{first}#{@__exclusive ? "..." : ".."}#{last}"
  end

  private

  def __integers? = Integer === @__begin && Integer === @__end
  def __empty? = !@__begin.nil? && !@__end.nil? && Perlite.order(@__begin, @__end) >= (@__exclusive ? 0 : 1)

  def __each_successor(&block)
    item = @__begin
    raise TypeError, "can't iterate from #{item.class}" unless item.respond_to?(:succ)
    if @__end.nil? then (yield item; item = item.succ) while true
    elsif String === item then item.upto(@__end, @__exclusive, &block)
    elsif Symbol === item then item.to_s.upto(@__end.to_s, @__exclusive) { |name| yield name.to_sym }
    else
      (yield item; item = item.succ) while (order = Perlite.order(item, @__end)) < 0
      yield item if order == 0 && !@__exclusive
    end
    self
  end

  def __step(stride, name, is_plain, &block)
    raise ArgumentError, "step can't be 0" if stride == 0
    if Numeric === (@__begin || @__end) && Numeric === stride
      unless block
        label = "(#{inspect}).#{name}#{"(#{stride.inspect})" unless is_plain}"
        return Enumerator::ArithmeticSequence.new(@__begin, @__end, stride, @__exclusive, label)
      end
      Perlite.step(@__begin, @__end, stride, @__exclusive, &block)
    elsif !block then return to_enum(name, stride)
    elsif (String === @__begin || Symbol === @__begin) && Integer === stride
      each_with_index { |item, index| yield item if index % stride == 0 }
    else
      item = @__begin
      (yield item; item += stride) while self === item
    end
    self
  end

  # Doubles its way down from the end until the block points up, and searches from there.
  def __search_downward(&block)
    distance = 1
    distance *= 2 while Perlite.looks_lower?(yield @__end - distance)
    Range.new(@__end - distance, @__end, @__exclusive).bsearch(&block)
  end

  # Floats are in the same order as their bits, read as a sign and a size.
  def __search_floats
    to_integer = ->(number) { [number.abs].pack("d").unpack1("q") * (number < 0 ? -1 : 1) }
    to_float = ->(bits) { [bits.abs].pack("q").unpack1("d") * (bits < 0 ? -1 : 1) }
    edges = [@__begin || -Float::INFINITY, @__end || Float::INFINITY].map { |edge| to_integer.call(edge.to_f) }
    Range.new(*edges, @__exclusive).bsearch { |bits| yield to_float.call(bits) }&.then(&to_float)
  end
end
