# Enumerators. One stands for a call of an iterator; only `next` and `peek` may need a fiber.

class Enumerator
  include Enumerable
  autoload :Lazy, "perlite/lazy"

  # Iterators that yield once for each item of their receiver, and so have its size.
  SIZED = %i[
    each each_index each_with_index each_with_object each_entry each_key each_value each_pair reverse_each map map!
    flat_map select select! reject reject! filter_map partition group_by sort_by sort_by! min_by max_by minmax_by
    keep_if delete_if transform_values transform_values! transform_keys transform_keys! with_index with_object chunk
  ].freeze
  private_constant :SIZED

  class Yielder
    def initialize(&block)
      @__block = block or raise LocalJumpError, "no block given"
      self
    end

    def yield(*values, **keywords) = @__block.call(*values, **keywords)
    def to_proc = proc { |*values, **keywords| @__block.call(*values, **keywords) }

    def <<(value)
      @__block.call(value)
      self
    end
  end

  class Generator
    include Enumerable

    def initialize(&body)
      @__body = body or raise LocalJumpError, "no block given"
      self
    end

    def each(*arguments, &block) = @__body.call(Yielder.new(&block), *arguments)
  end

  class Producer
    def initialize(initial, step)
      @__initial = initial
      @__step = step
    end

    def inspect = "#<Enumerator::Producer>"

    def each
      item = @__initial.empty? ? @__step.call : @__initial[0]
      loop do
        yield item
        item = @__step.call(item)
      end
    end
  end

  class << self
    def produce(initial = (is_unset = true; nil), size: Float::INFINITY, &step)
      raise ArgumentError, "no block given" unless step
      allocate.__over(Producer.new(is_unset ? [] : [initial], step), :each, [], {}, size || -> {})
    end

    def product(*sources, **nil, &block)
      rows = Product.new(*sources)
      block ? rows.each(&block) && nil : rows
    end
  end

  def initialize(size = nil, &body)
    raise ArgumentError, "no block given" unless body
    size = Perlite.whole(size) unless size.nil? || size.respond_to?(:call) || size == Float::INFINITY
    __over(Generator.new(&body), :each, [], {}, size)
  end

  def __over(receiver, method, arguments, options, size)
    @__receiver = receiver
    @__method_name = method
    @__arguments = arguments
    @__options = options
    @__size = size
    self
  end

  # Marks one that a built-in iterator has made, whose size may follow from its receiver's.
  def __built_in
    @__is_built_in = true
    self
  end

  def each(*more, &block)
    return more.empty? ? self : dup.__over(@__receiver, @__method_name, @__arguments + more, @__options, nil) unless block
    return @__receiver.__send__(@__method_name, &block) if more.empty? && @__arguments.empty? && @__options.empty?
    @__receiver.__send__(@__method_name, *@__arguments, *more, **@__options, &block)
  end

  def size
    return @__size.respond_to?(:call) ? @__size.call(*@__arguments, **@__options) : @__size if @__size
    @__receiver.size if @__is_built_in && SIZED.include?(@__method_name) && @__receiver.respond_to?(:size)
  end

  def with_index(offset = 0)
    return to_enum(:with_index, offset) unless block_given?
    index = (offset ? Perlite.whole(offset) : 0) - 1
    each { |item| yield item, index += 1 }
  end

  def each_with_index(&block) = block ? with_index(0, &block) : to_enum(:each_with_index)

  def with_object(object)
    return to_enum(:with_object, object) unless block_given?
    each { |item| yield item, object }
    object
  end
  alias each_with_object with_object

  def peek_values = __ahead.dup
  def peek = (values = __ahead).size > 1 ? values.dup : values[0]
  def +(other) = Chain.__of(self, other)

  def next
    return __next_item if @__index && !@__ahead && !@__stop && @__index < (@__count || @__receiver.size)
    (values = next_values).size > 1 ? values : values[0]
  end

  def next_values
    values = __ahead
    @__ahead = nil
    values
  end

  def feed(value)
    raise TypeError, "feed value already set" if @__feed&.any? { true }
    (@__feed ||= []) << value
    nil
  end

  def rewind
    @__receiver.rewind if Perlite.responds(@__receiver, :rewind, false)
    @__fiber = @__index = @__ahead = @__stop = @__feed = nil
    self
  end

  def inspect
    return "#<#{self.class}: uninitialized>" unless @__method_name
    Perlite.guard(:inspect, self, self, "#<#{self.class}: ...>") do
      shown = [*@__arguments.map(&:inspect), *@__options.map { |name, value| "#{name}: #{value.inspect}" }]
      "#<#{self.class}: #{@__receiver.inspect}:#{@__method_name}#{"(#{shown.join(", ")})" unless shown.empty?}>"
    end
  end

  private

  def initialize_copy(original)
    raise TypeError, "can't copy execution context" if @__fiber || @__index
    super
  end

  def __ahead
    raise @__stop.dup if @__stop
    return @__ahead ||= __stepped if @__index || !@__fiber && __start_stepping
    @__fiber ||= Fiber.new { __stop(each { |*values| __hand_over(values) }) }
    @__ahead ||= @__fiber.resume || raise(@__stop.dup)
  rescue Exception
    @__fiber = nil
    raise
  end

  # The built-in `each` of an array or of a range of integers needs no fiber.
  def __start_stepping
    return unless instance_of?(Enumerator) && @__method_name == :each && @__is_built_in && @__arguments.empty?
    is_range = Range === @__receiver && Integer === @__receiver.begin && (Integer === @__receiver.end || @__receiver.end.nil?)
    @__count = is_range && @__receiver.size
    @__first = is_range && @__receiver.begin
    @__index = 0 if (is_range || Array === @__receiver) && [Array, Range].include?(Perlite.method_of(@__receiver, :each).owner)
  end

  def __next_item = (@__index += 1) && (@__first ? @__first + @__index - 1 : @__receiver.at(@__index - 1))
  def __stepped = @__index < (@__count || @__receiver.size) ? [__next_item] : __stop(@__receiver) || raise(@__stop.dup)

  def __hand_over(values)
    Fiber.yield(values)
    @__feed&.pop
  end

  def __stop(result)
    @__stop = StopIteration.new("iteration reached an end")
    Perlite.set_field(@__stop, :@__result, result)
    nil
  end

  class Chain < Enumerator
    # A chain with a lazy part is lazy.
    def self.__of(*sources) = sources.any?(Lazy) ? new(*sources).lazy : new(*sources)

    def initialize(*sources)
      @__sources = sources
      @__started = 0
      self
    end

    def each(*arguments, &block)
      return arguments.empty? ? self : to_enum(:each, *arguments) unless block
      @__sources.each_with_index do |source, index|
        @__started = index + 1
        source.each(*arguments, &block)
      end
      self
    end

    def size
      @__sources.sum do |source|
        size = source.size
        Integer === size ? size : (return size)
      end
    end

    def rewind
      @__sources.first(@__started).reverse_each { |source| source.rewind if source.respond_to?(:rewind) }
      @__started = 0
      super
    end

    def inspect = "#<#{self.class}: #{@__sources ? @__sources.inspect : "uninitialized"}>"
  end

  class Product < Enumerator
    def initialize(*sources, **nil) = @__sources = sources
    def inspect = "#<#{self.class}: #{@__sources ? @__sources.inspect : "uninitialized"}>"

    def each(&block)
      __extend_row([], &block) if block
      self
    end

    def size
      sizes = @__sources.map { |source| source.size if source.respond_to?(:size) }
      sizes.include?(0) ? 0 : (sizes.inject(1, :*) if sizes.all?(Numeric))
    end

    def rewind
      @__sources.reverse_each { |source| source.rewind if source.respond_to?(:rewind) }
      super
    end

    private def __extend_row(row, &block)
      return yield row if row.size == @__sources.size
      @__sources[row.size].each_entry { |item| __extend_row(row + [item], &block) }
    end
  end

  class ArithmeticSequence < Enumerator
    class << self
      undef new, allocate

      def __of(...) = Perlite.allocate(self).__send__(:__fill, ...)
    end

    def begin = @__begin
    def end = @__end
    def step = @__step
    def exclude_end? = @__exclusive
    def size = Perlite.step_count(@__begin, @__end, @__step, @__exclusive)
    def hash = __parts.hash
    def ==(other) = ArithmeticSequence === other && __parts == other.__parts
    alias === ==
    alias eql? ==
    def inspect = "(#{@__label})"

    def each(&block)
      raise TypeError, "can't iterate from NilClass" if block && @__begin.nil?
      Perlite.step(@__begin, @__end, @__step, @__exclusive, &block) if block
      self
    end

    def last(*count)
      raise RangeError, "cannot get the last element of endless arithmetic sequence" if @__end.nil?
      to_a.last(*count)
    end

    protected def __parts = [@__begin, @__end, @__step, @__exclusive]

    private

    def __fill(first, last, stride, is_exclusive, label)
      @__begin, @__end, @__step, @__exclusive, @__label = first, last, stride, is_exclusive, label
      self
    end

    # What `array[self]` gives.
    def __slice(array)
      stride = Perlite.integer(@__step)
      range = Range.new(@__begin, @__end, @__exclusive)
      range = (@__exclusive && @__end ? @__end + 1 : @__end)..@__begin if stride < 0
      part = array[range]
      return stride < 0 ? part&.reverse : part if stride.abs == 1
      raise RangeError, "#{inspect} out of range" if part.nil? || Perlite.stretch(range, array.size)[1] > array.size
      (stride < 0 ? part.reverse : part).each_slice(stride.abs).map(&:first)
    end
  end
end
