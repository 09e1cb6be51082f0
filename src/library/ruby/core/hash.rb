# The methods of Hash that yield, or follow from others. __each yields a key and a value, where each yields a pair.

class << Hash
  def try_convert(value) = Perlite.try_convert(value, Hash, :to_hash)

  def [](*items)
    if items.size == 1 && items[0].respond_to?(:to_h)
      return allocate.update(try_convert(items[0]) || items[0].to_h { |key, value| [key, value] })
    end
    raise ArgumentError, "odd number of arguments for Hash" if items.size.odd?
    allocate.update(items.each_slice(2).to_h)
  end
end

class Hash
  def each_key(&block) = block ? __each_key(&block) : to_enum(:each_key)
  def each_value(&block) = block ? __each_value(&block) : to_enum(:each_value)
  def value?(wanted) = values.include?(wanted)
  alias has_value? value?
  def key(wanted) = rassoc(wanted)&.first
  def assoc(key) = ([key, fetch(key)] if key?(key))
  def rassoc(wanted) = find { |_, value| Perlite.same?(value, wanted) }
  def values_at(*keys) = keys.map { |key| self[key] }
  def fetch_values(*keys, &block) = keys.map { |key| fetch(key, &block) }
  def dig(key, *keys) = keys.empty? ? self[key] : Perlite.dig(self[key], keys)
  def invert = to_a.to_h(&:reverse)
  def except(*keys) = keys.each_with_object({}.update(self)) { |key, rest| rest.delete(key) }
  def compact = reject { |_, value| value.nil? }
  def flatten(depth = 1) = to_a.flatten(depth)
  def to_proc = ->(key) { self[key] }

  def to_h(&block)
    return to_a.to_h { |key, value| yield key, value } if block
    instance_of?(Hash) ? self : {}.replace(self)
  end

  def <=(other)
    size <= Perlite.table(other).size && all? { |key, value| other.key?(key) && other.fetch(key) == value }
  end

  def <(other) = self <= other && size < other.size
  def >=(other) = Perlite.table(other) <= self
  def >(other) = Perlite.table(other) < self

  def map(&block)
    return to_enum(:map) unless block
    results = []
    if Perlite.takes_two?(&block) then __each { |key, value| results << yield(key, value) }
    else each { |pair| results << yield(pair) }
    end
    results
  end
  alias collect map

  def select
    return to_enum(:select) unless block_given?
    kept = compare_by_identity? ? {}.compare_by_identity : {}
    __each { |key, value| kept[key] = value if yield key, value }
    kept
  end
  alias filter select

  def reject = block_given? ? select { |key, value| !yield(key, value) } : to_enum(:reject)
  def keep_if = block_given? ? delete_if { |key, value| !yield(key, value) } : to_enum(:keep_if)

  def delete_if
    return to_enum(:delete_if) unless block_given?
    Perlite.check(self).__each { |key, value| delete(key) if yield key, value }
  end

  def select!(&block) = block ? size.then { |before| self if keep_if(&block).size < before } : to_enum(:select!)
  alias filter! select!
  def reject!(&block) = block ? size.then { |before| self if delete_if(&block).size < before } : to_enum(:reject!)
  def compact! = reject! { |_, value| value.nil? }

  def transform_values
    return to_enum(:transform_values) unless block_given?
    results = compare_by_identity? ? {}.compare_by_identity : {}
    __each { |key, value| results[key] = yield value }
    results
  end

  def transform_values!
    return to_enum(:transform_values!) unless block_given?
    Perlite.check(self).__each { |key, value| self[key] = yield value }
  end

  def transform_keys(renamed = nil)
    return to_enum(:transform_keys) unless renamed || block_given?
    results = {}
    __each do |key, value|
      if renamed&.key?(key) then key = renamed[key]
      elsif block_given? then key = yield key
      end
      results[key] = value
    end
    results
  end

  def transform_keys!(renamed = nil, &block)
    return to_enum(:transform_keys!) unless renamed || block
    results = transform_keys(renamed, &block)
    clear.update(results)
  end
end
