# Enumerators. One stands for a call of an iterator; only `next` and `peek` need a fiber.

class Enumerator
  include Enumerable
  autoload :Lazy, "perlite/lazy"

  # Iterators that yield once for each item of their receiver, and so have its size.
  SIZED = %i[
    each each_index each_with_index each_with_object each_entry each_key each_value reverse_each map map! flat_map
    select select! reject reject! filter_map partition group_by sort_by sort_by! min_by max_by minmax_by keep_if
    delete_if transform_values transform_values! transform_keys transform_keys! with_index chunk
  ].freeze
  private_constant :SIZED

  class Yielder
    def initialize(&block) = @block = block
    def yield(*values) = @block.call(*values)
    def <<(value) = (@block.call(value); self)
    def to_proc = proc { |*values| @block.call(*values) }
  end

  class Generator
    include Enumerable

    def initialize(&body) = @body = body
    def each(*arguments, &block) = @body.call(Yielder.new(&block), *arguments)
    def inspect = to_s
  end

  def self.produce(item = (is_unset = true; nil), size: Float::INFINITY, &step)
    raise ArgumentError, "no block given" unless step
    new(size) do |items|
      current = is_unset ? step.call : item
      loop { items << current; current = step.call(current) }
    end
  end

  def self.product(*sources, &block)
    rows = sources.empty? ? [[]] : sources[0].to_a.product(*sources.drop(1).map(&:to_a))
    block ? rows.each(&block) && nil : rows.each
  end

  def initialize(size = nil, &body)
    raise ArgumentError, "no block given" unless body
    __over(Generator.new(&body), :each, [], {}, size)
  end

  def __over(receiver, method, arguments, options, size)
    @__receiver, @__method_name, @__arguments, @__options, @__size = receiver, method, arguments, options, size
    self
  end

  def each(&block) = block ? @__receiver.__send__(@__method_name, *@__arguments, **@__options, &block) : self

  def size
    return @__size.respond_to?(:call) ? @__size.call(*@__arguments) : @__size if @__size
    @__receiver.size if SIZED.include?(@__method_name) && @__receiver.respond_to?(:size)
  end

  def with_index(offset = 0)
    return to_enum(:with_index, offset) unless block_given?
    index = (offset ? Perlite.integer(offset) : 0) - 1
    each { |item| yield item, index += 1 }
  end

  def each_with_index(&block) = block ? with_index(0, &block) : to_enum(:each_with_index)
  alias with_object each_with_object

  def peek_values
    raise @__stop.dup if @__stop
    @__fiber ||= Fiber.new { __stop(each { |*values| Fiber.yield(values) }) }
    @__ahead ||= @__fiber.resume || raise(@__stop.dup)
  rescue Exception
    @__fiber = nil
    raise
  end

  def next_values
    values = peek_values
    @__ahead = nil
    values
  end

  def peek = (values = peek_values).size > 1 ? values : values[0]
  def next = (values = next_values).size > 1 ? values : values[0]
  def rewind = (@__fiber = @__ahead = @__stop = nil; self)
  def +(other) = Chain.new(self, other)

  def inspect
    shown = [*@__arguments.map(&:inspect), *@__options.map { |name, value| "#{name}: #{value.inspect}" }]
    "#<#{self.class}: #{@__receiver.inspect}:#{@__method_name}#{"(#{shown.join(", ")})" unless shown.empty?}>"
  end

  private def __stop(result)
    @__stop = StopIteration.new("iteration reached an end")
    @__stop.instance_variable_set(:@__result, result)
    @__stop
    nil
  end

  class Chain < Enumerator
    def initialize(*sources) = @__sources = sources
    def each(&block) = (@__sources.each { |source| source.each(&block) } if block; self)
    def size = @__sources.map(&:size).then { |sizes| sizes.sum if sizes.all? }
    def inspect = "#<Enumerator::Chain: #{@__sources.inspect}>"
  end

  class ArithmeticSequence < Enumerator
    def initialize(first, last, stride, is_exclusive, label)
      @__begin, @__end, @__step, @__exclusive, @__label = first, last, stride, is_exclusive, label
    end

    def begin = @__begin
    def end = @__end
    def step = @__step
    def exclude_end? = @__exclusive

    def each(&block)
      Perlite.step(@__begin, @__end, @__step, @__exclusive, &block) if block
      self
    end

    def size = Perlite.step_count(@__begin, @__end, @__step, @__exclusive)
    def last(*count) = to_a.last(*count)

    def ==(other)
      ArithmeticSequence === other && %i[begin end step exclude_end?].all? { |part| send(part) == other.send(part) }
    end

    def inspect = "(#{@__label})"

    # What `array[self]` gives.
    private def __slice(array)
      part = @__step > 0 ? array[Range.new(@__begin, @__end, @__exclusive)] : array[@__end..@__begin]&.reverse
      raise RangeError, "#{inspect} out of range" unless part
      part.pop if @__step < 0 && @__exclusive && @__end
      part.each_slice(@__step.abs).map(&:first)
    end
  end
end
