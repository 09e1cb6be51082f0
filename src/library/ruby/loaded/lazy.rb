# Lazy enumerators: each step is an enumerator that feeds on the one before it.

class Enumerator::Lazy < Enumerator
  class Stage
    def initialize(body) = @__body = body
    def each(*given, &out) = @__body.call(out, given)
  end
  private_constant :Stage

  def self.__from(source)
    allocate.__over(source, :each, [], {}, -> { source.size if source.respond_to?(:size) }).__named(source, nil)
  end

  def initialize(source, size = nil, &step)
    raise ArgumentError, "tried to call lazy new without a block" unless step
    super(size) { |out, *arguments| source.each(*arguments) { |*values| step.call(out, *values) } }
    __named(source, "each")
  end

  def __named(source, label)
    @__source = source
    @__label = label
    self
  end

  def inspect = "#<Enumerator::Lazy: #{@__source.inspect}#{":#{@__label}" if @__label}>"
  def lazy = self
  def eager = Enumerator.allocate.__over(self, :each, [], {}, -> { size })
  def force(...) = to_a(...)
  def first(*count) = eager.first(*count)
  def each_with_index(*, &block) = with_index(0, &block)

  # A lazy step that is named here would give no items, so its eager form stands in.
  def to_enum(method = :each, *arguments, **options, &size)
    receiver = Enumerator::Lazy.method_defined?(method, false) ? eager : self
    size ||= proc { self.size } if Perlite.called_by_library?
    Enumerator::Lazy.allocate.__over(receiver, method, arguments, options, size).__named(self, method)
  end
  alias enum_for to_enum

  def map(&block)
    __stage("map", block, size) { |out, given| each(*given) { |item; several| out.call(several ? block.call(*item) : block.call(item)) } }
  end
  alias collect map

  def select(&block) = __stage("select", block) { |out, given| each(*given) { |item| out.call(item) if block.call(item) } }
  alias filter select
  alias find_all select

  def reject(&block)
    __stage("reject", block) { |out, given| each(*given) { |item| out.call(item) unless block.call(item) } }
  end

  def filter_map(&block)
    __stage("filter_map", block) do |out, given|
      each(*given) { |*values| (result = block.call(*values)) && out.call(result) }
    end
  end

  def take_while(&block)
    __stage("take_while", block) do |out, given|
      each(*given) { |*values| block.call(*values) ? out.call(*values) : break }
    end
  end

  def compact = __stage("compact") { |out, given| each(*given) { |item| out.call(item) unless item.nil? } }
  def grep(pattern, &block) = __matching("grep", pattern, true, block)
  def grep_v(pattern, &block) = __matching("grep_v", pattern, false, block)

  def flat_map(&block)
    __stage("flat_map", block) do |out, given|
      each(*given) do |*values|
        result = block.call(*values)
        parts = result.respond_to?(:force) && result.respond_to?(:each) ? result : Perlite.try_array(result)
        parts ? parts.each { |part| out.call(part) } : out.call(result)
      end
    end
  end
  alias collect_concat flat_map

  def take(count)
    count = Perlite.count(count, "attempt to take negative size")
    __stage("take(#{count})", true, size && [size, count].min) do |out, given|
      next if (left = count) == 0
      each(*given) do |*values|
        out.call(*values)
        break if (left -= 1) == 0
      end
    end
  end

  def drop(count)
    count = Perlite.count(count, "attempt to drop negative size")
    __stage("drop(#{count})", true, size && [size - count, 0].max) do |out, given|
      left = count
      each(*given) { |*values| left > 0 ? left -= 1 : out.call(*values) }
    end
  end

  def drop_while(&block)
    __stage("drop_while", block) do |out, given|
      is_dropping = true
      each(*given) { |*values| out.call(*values) unless is_dropping &&= block.call(*values) }
    end
  end

  def uniq(&block)
    __stage("uniq") do |out, given|
      seen = Set.new
      each(*given) { |item| out.call(item) if seen.add?(block ? block.call(item) : item) }
    end
  end

  def zip(*others)
    return super if block_given?
    others = others.map { |other| Perlite.try_array(other) || other }
    others.each { |other| Perlite.enumerator_of(other) unless other.respond_to?(:each) }
    __stage("zip(#{others.map(&:inspect).join(", ")})", true, size) do |out, given|
      sources = others.map(&:to_enum)
      each(*given) { |item| out.call([item, *sources.map { |source| Perlite.next_or_nil(source) }]) }
    end
  end

  def with_index(offset = 0, &block)
    __stage("with_index(#{offset.inspect})", true, size) do |out, given|
      index = (offset || 0) - 1
      each(*given) do |item|
        index += 1
        block&.call(item, index)
        out.call(block ? item : [item, index])
      end
    end
  end

  %i[chunk chunk_while slice_when slice_before slice_after].each do |name|
    define_method(name) { |*arguments, &block| eager.__send__(name, *arguments, &block).lazy }
  end

  private

  def __matching(name, pattern, is_wanted, block)
    __stage("#{name}(#{pattern.inspect})") do |out, given|
      each(*given) do |item|
        is_match = pattern === item ? true : false
        out.call(block ? block.call(item) : item) if is_match == is_wanted
      end
    end
  end

  # The body gets where its items go, and the arguments of `each`.
  def __stage(label, block = true, size = nil, &body)
    raise ArgumentError, "tried to call lazy #{label} without a block" unless block
    Enumerator::Lazy.allocate.__over(Stage.new(body), :each, [], {}, size).__named(self, label)
  end
end
