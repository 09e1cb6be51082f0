# Lazy enumerators: each step is an enumerator that feeds on the one before it.

class Enumerator::Lazy < Enumerator
  def self.__from(source)
    allocate.__over(source, :each, [], {}, -> { source.size if source.respond_to?(:size) }).__named(source, nil)
  end

  def initialize(source, size = nil, &step)
    raise ArgumentError, "tried to call lazy new without a block" unless step
    super(size) { |out| source.each { |*values| step.call(out, *values) } }
    __named(source, "each")
  end

  def __named(source, label) = (@__source, @__label = source, label; self)
  def inspect = "#<Enumerator::Lazy: #{@__source.inspect}#{":#{@__label}" if @__label}>"
  def lazy = self
  def eager = Enumerator.new(-> { size }) { |out| each(&out) }
  def force = to_a
  def first(*count) = eager.first(*count)
  def to_enum(...) = super(...).lazy
  alias enum_for to_enum

  def map(&block) = __stage("map", block, size) { |out| each { |*values| out << block.call(*values) } }
  alias collect map
  def select(&block) = __stage("select", block) { |out| each { |item| out << item if block.call(item) } }
  alias filter select
  alias find_all select
  def reject(&block) = __stage("reject", block) { |out| each { |item| out << item unless block.call(item) } }

  def filter_map(&block)
    __stage("filter_map", block) { |out| each { |*values| (result = block.call(*values)) && out << result } }
  end

  def take_while(&block) = __stage("take_while", block) { |out| each { |item| block.call(item) ? out << item : break } }
  def compact = __stage("compact") { |out| each { |item| out << item unless item.nil? } }

  def grep(pattern, &block)
    __stage("grep(#{pattern.inspect})") do |out|
      each { |item| out << (block ? block.call(item) : item) if pattern === item }
    end
  end

  def grep_v(pattern, &block)
    __stage("grep_v(#{pattern.inspect})") do |out|
      each { |item| out << (block ? block.call(item) : item) unless pattern === item }
    end
  end

  def flat_map(&block)
    __stage("flat_map", block) do |out|
      each do |item|
        result = block.call(item)
        result.respond_to?(:to_ary) || result.respond_to?(:force) ? result.each { |part| out << part } : out << result
      end
    end
  end
  alias collect_concat flat_map

  def take(count)
    count = Perlite.count(count, "attempt to take negative size")
    __stage("take(#{count})", true, size && [size, count].min) do |out|
      left = count
      each { |item| out << item; break if (left -= 1) == 0 } if left > 0
    end
  end

  def drop(count)
    count = Perlite.count(count, "attempt to drop negative size")
    __stage("drop(#{count})", true, size && [size - count, 0].max) do |out|
      left = count
      each { |item| left > 0 ? left -= 1 : out << item }
    end
  end

  def drop_while(&block)
    __stage("drop_while", block) do |out|
      is_dropping = true
      each { |item| out << item unless is_dropping &&= block.call(item) }
    end
  end

  def uniq(&block)
    __stage("uniq") do |out|
      seen = Set.new
      each { |item| out << item if seen.add?(block ? block.call(item) : item) }
    end
  end

  def zip(*others)
    return super if block_given?
    __stage("zip(#{others.map(&:inspect).join(", ")})", true, size) do |out|
      sources = others.map(&:to_enum)
      each { |item| out << [item, *sources.map { |source| begin; source.next; rescue StopIteration; end }] }
    end
  end

  def with_index(offset = 0, &block)
    __stage("with_index", true, size) do |out|
      index = (offset || 0) - 1
      each { |item| block ? (block.call(item, index += 1); out << item) : out << [item, index += 1] }
    end
  end

  def each_with_index(&block) = with_index(0, &block)

  %i[chunk chunk_while slice_when slice_before slice_after].each do |name|
    define_method(name) { |*arguments, &block| eager.__send__(name, *arguments, &block).lazy }
  end

  private def __stage(label, block = true, size = nil, &body)
    raise ArgumentError, "tried to call lazy #{label} without a block" unless block
    Enumerator::Lazy.allocate.__over(Enumerator::Generator.new(&body), :each, [], {}, size).__named(self, label)
  end
end
