# The methods of Hash that yield, or follow from others. __each yields a key and a value, where each yields a pair.

class << Hash
  def try_convert(value) = Perlite.try_convert(value, Hash, :to_hash)

  def [](*items)
    table = allocate
    if items.size == 1 && (source = try_convert(items[0]) || Perlite.try_array(items[0]))
      source.each do |pair|
        pair = Perlite.entry(pair) unless Array === pair && pair.size == 2
        table.store(pair[0], pair[1])
      end
    else
      raise ArgumentError, "odd number of arguments for Hash" if items.size.odd?
      items.each_slice(2) { |key, value| table.store(key, value) }
    end
    table
  end

  def ruby2_keywords_hash?(hash) = Perlite.keywords?(Perlite.require_hash(hash))
  def ruby2_keywords_hash(hash) = Perlite.require_hash(hash).dup.tap { |copy| Perlite.mark_keywords(copy) }
end

class Hash
  def each_key(&block) = block ? __each_key(&block) : to_enum(:each_key)
  def each_value(&block) = block ? __each_value(&block) : to_enum(:each_value)
  def value?(wanted) = values.include?(wanted)
  alias has_value? value?
  def key(wanted) = rassoc(wanted)&.first
  def assoc(key)
    return [key, fetch(key)] if key?(key)
    find { |other, _| Perlite.same?(other, key) } unless compare_by_identity?
  end
  def rassoc(wanted) = to_a.find { |_, value| Perlite.same?(value, wanted) }
  def fetch_values(*keys, &block) = keys.map { |key| fetch(key, &block) }
  def dig(key, *keys) = keys.empty? ? self[key] : Perlite.dig(self[key], keys)
  def flatten(depth = 1) = to_a.flatten(Perlite.integer(depth))
  def to_proc = self.then { |table| ->(key) { table[key] } }

  def to_h(&block)
    return to_a.to_h { |key, value| yield key, value } if block
    instance_of?(Hash) ? self : {}.replace(self)
  end

  def <=(other)
    other = Perlite.table(other)
    size <= other.size && all? { |key, value| other.key?(key) && Perlite.same?(value, other.fetch(key)) }
  end

  def any?(*pattern, &block)
    return super unless pattern.empty?
    return !empty? unless block
    if Perlite.takes_two?(&block) then __each { |key, value| return true if yield key, value }
    else to_a.each { |pair| return true if yield pair }
    end
    false
  end

  def <(other) = (other = Perlite.table(other)).size > size && self <= other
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

  def keep_if = block_given? ? delete_if { |key, value| !yield(key, value) } : to_enum(:keep_if)

  def delete_if
    return to_enum(:delete_if) unless block_given?
    Perlite.check(self).__each { |key, value| delete(key) if yield key, value }
  end

  def select!(&block) = block ? size.then { |before| self if keep_if(&block).size < before } : to_enum(:select!)
  alias filter! select!
  def reject!(&block) = block ? size.then { |before| self if delete_if(&block).size < before } : to_enum(:reject!)
  def compact! = reject! { |_, value| value.nil? }

  def transform_values!
    return to_enum(:transform_values!) unless block_given?
    Perlite.check(self).__each { |key, value| self[key] = yield value }
  end

  def transform_keys(renamed = nil)
    return to_enum(:transform_keys) unless renamed || block_given?
    renamed &&= Perlite.table(renamed)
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
    Perlite.check(self)
    renamed &&= Perlite.table(renamed)
    made = __alike
    to_a.each do |key, value|
      new = renamed&.key?(key) ? renamed.fetch(key) : block ? yield(key) : key
      delete(key) unless made.key?(key)
      self[new] = made[new] = value
    end
    self
  end

  private

  def __alike = compare_by_identity? ? {}.compare_by_identity : {}
end

class << Perlite
  def require_hash(hash) = Hash === hash ? hash : raise(TypeError, "wrong argument type #{kind_name(hash)} (expected Hash)")

  # An element of the argument of Hash[], as a key and a value.
  def entry(item)
    pair = try_array(item) or raise ArgumentError, "wrong element type #{kind_name(item)} (expected array)"
    raise ArgumentError, "invalid number of elements (#{pair.size} for 1..2)" unless pair.size.between?(1, 2)
    [pair[0], pair[1]]
  end
end
