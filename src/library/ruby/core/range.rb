# Range.

class Range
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
    return to_enum(:reverse_each) { __reverse_size } unless block
    raise TypeError, "can't iterate from #{@__end.class}" if @__end.nil?
    return to_a.reverse_each(&block) && self unless Integer === @__end && (Integer === @__begin || @__begin.nil?)
    Perlite.step(@__exclusive ? @__end - 1 : @__end, @__begin, -1, false, &block)
    self
  end

  def step(stride = (is_plain = true; nil), &block) = __step(stride, :step, is_plain, &block)
  def %(stride, &block) = __step(stride, :%, false, &block)

  def to_a
    raise RangeError, "cannot convert endless range to an array" if @__end.nil?
    __integers || map { |item| item }
  end
  alias entries to_a

  def size
    return Perlite.step_count(@__begin, @__end, 1, @__exclusive) if Integer === @__begin && (Numeric === @__end || @__end.nil?)
    raise TypeError, "can't iterate from #{@__begin.class}" unless @__begin.respond_to?(:succ)
  end

  def count(*wanted, &block)
    return super if block || !wanted.empty?
    return Float::INFINITY if @__begin.nil? || @__end.nil?
    __integers? ? size : to_a.size
  end

  def sum(initial = 0, &block)
    return initial + size * (2 * @__begin + size - 1) / 2 if !block && __integers? && Integer === initial
    super
  end

  def first(count = (is_one = true; nil))
    raise RangeError, "cannot get the first element of beginless range" if @__begin.nil?
    is_one ? @__begin : take(Perlite.count(count, "negative array size (or size too big)"))
  end

  def last(count = (is_one = true; nil))
    raise RangeError, "cannot get the last element of endless range" if @__end.nil?
    return @__end if is_one
    __integers? ? reverse_each.take(Perlite.count(count, "negative array size")).reverse! : to_a.last(count)
  end

  def min(count = nil, &block)
    raise RangeError, "cannot get the minimum of beginless range" if @__begin.nil?
    raise RangeError, "cannot get the minimum of endless range with custom comparison method" if block && @__end.nil?
    return super if block
    return first(count) if count
    @__begin unless __empty?
  end

  def max(count = nil, &block)
    raise RangeError, "cannot get the maximum of endless range" if @__end.nil?
    return reverse_each.first(count) if count && !block && Integer === @__end && (@__begin.nil? || __integers?)
    if block || count || @__exclusive && !(Numeric === @__end)
      raise RangeError, "cannot get the maximum of beginless range with custom comparison method" if @__begin.nil?
      return super
    end
    return if !@__begin.nil? && Perlite.order(@__begin, @__end) > 0
    return @__end unless @__exclusive
    raise TypeError, "cannot exclude non Integer end value" unless Integer === @__end
    return if __empty?
    raise TypeError, "cannot exclude end value with non Integer begin value" unless Integer === (@__begin || 0)
    @__end - 1
  end

  def minmax(&block) = block ? super : [min, max]

  def include?(value)
    return __covers?(value) if Integer === @__begin || Perlite.linear?(@__begin) || Perlite.linear?(@__end)
    raise TypeError, "cannot determine inclusion in beginless/endless ranges" if @__begin.nil? || @__end.nil?
    return super unless String === @__begin
    (text = String.try_convert(value)) ? super(text) : false
  end
  alias member? include?

  def cover?(value)
    return __covers?(value) unless Range === value
    return false if value.begin.nil? && !@__begin.nil? || value.end.nil? && !@__end.nil?
    return false if value.__send__(:__empty?) || !value.begin.nil? && !__covers?(value.begin)
    order = @__end.nil? ? (value.end.nil? ? 0 : 1) : @__end <=> value.end
    return false if order.nil?
    return order >= 0 if @__exclusive == value.exclude_end?
    @__exclusive ? order > 0 : order >= 0 || __covers_last?(value)
  end

  def overlap?(other)
    raise TypeError, "wrong argument type #{other.class} (expected Range)" unless Range === other
    [self, other].product([self, other]).all? do |from, to|
      from.begin.nil? || to.end.nil? || ((from.begin <=> to.end) || 1) < (to.exclude_end? ? 0 : 1)
    end
  end

  def bsearch(&block)
    raise TypeError, "can't do binary search for #{@__begin.class}" unless Numeric === (@__begin || @__end)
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

  def eql?(other) = Range === other && @__exclusive == other.exclude_end? && @__begin.eql?(other.begin) && @__end.eql?(other.end)
  def hash = [@__begin, @__end, @__exclusive].hash
  def to_s = "#{@__begin}#{@__exclusive ? "..." : ".."}#{@__end}"

  def inspect
    first, last = [@__begin, @__end].map { |edge| edge.inspect unless edge.nil? && !(@__begin.nil? && @__end.nil?) }
    "#{first}#{@__exclusive ? "..." : ".."}#{last}"
  end

  private

  def __integers? = Integer === @__begin && Integer === @__end
  def __empty? = !@__begin.nil? && !@__end.nil? && ((@__begin <=> @__end) || 1) >= (@__exclusive ? 0 : 1)

  def __each_successor(&block)
    item = @__begin
    raise TypeError, "can't iterate from #{item.class}" unless item.respond_to?(:succ)
    if @__end.nil? then __count_on(item, &block)
    elsif String === item then item.upto(@__end, @__exclusive, &block)
    elsif Symbol === item then item.to_s.upto(@__end.to_s, @__exclusive) { |name| yield name.to_sym }
    else
      while (order = item <=> @__end) && order < 0
        yield item
        item = item.succ
      end
      yield item if order == 0 && !@__exclusive
    end
    self
  end

  def __count_on(item)
    while true
      yield item
      item = item.succ
    end
  end

  def __reverse_size
    raise TypeError, "can't iterate from #{@__end.class}" if @__end.nil? || @__begin.nil? && !(Integer === @__end)
    @__begin.nil? ? Float::INFINITY : size
  end

  def __covers_last?(range)
    last = range.max
    !last.nil? && (@__end <=> last) >= 0
  rescue TypeError
    false
  end

  def __step(stride, name, is_plain, &block)
    is_numeric, is_text = Numeric === (@__begin || @__end), String === @__begin || Symbol === @__begin
    raise ArgumentError, "step is required for non-numeric ranges" if is_plain && !is_numeric && !is_text
    stride = 1 if is_plain
    raise ArgumentError, "step can't be 0" if stride == 0 && (is_numeric || is_text)
    if is_numeric && Numeric === stride && !block
      label = "(#{inspect}).#{name}#{"(#{stride.inspect})" unless is_plain}"
      return Enumerator::ArithmeticSequence.__of(@__begin, @__end, stride, @__exclusive, label)
    end
    raise ArgumentError, "#step iteration for beginless ranges is meaningless" if @__begin.nil?
    return is_plain ? to_enum(name) : to_enum(name, stride) unless block
    if is_numeric && Numeric === stride then Perlite.step(@__begin, @__end, stride, @__exclusive, &block)
    elsif is_text && Integer === stride then __step_by_successors(stride, &block)
    else __step_by_adding(stride, &block)
    end
    self
  end

  def __step_by_successors(stride)
    raise ArgumentError, "step can't be negative" if stride < 0
    each_with_index { |item, index| yield item if index % stride == 0 }
  end

  # It goes only where adding leads toward the end.
  def __step_by_adding(stride)
    item = @__begin
    direction = @__end.nil? ? -1 : item <=> @__end
    return if direction != 0 && !@__end.nil? && (item <=> item + stride) != direction
    while @__end.nil? || direction != 0 && (item <=> @__end) == direction
      yield item
      item += stride
    end
    yield item if !@__exclusive && (item <=> @__end) == 0
  end

  # Doubles its way down from the end until the block points up, and searches from there.
  def __search_downward(&block)
    distance = 1
    distance *= 2 while Perlite.looks_lower?(yield @__end - distance) && distance.bit_length < 1024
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

class << Perlite
  # Whether a range with this end includes all that it covers.
  def linear?(edge) = Numeric === edge || !(String === edge) && (Time === edge || responds(edge, :to_int, true))
end
