# Struct.

class Struct
  include Enumerable
  Perlite.adopt(self)

  class << self
    alias __new new

    def new(*members, keyword_init: nil, &body)
      name = members.shift unless members.empty? || Symbol === members[0]
      record = Perlite.record_class(self, members, ["", "="], name && Perlite.string(name))
      Perlite.set_field(record, :@__keyword_init, keyword_init)
      record.define_singleton_method(:keyword_init?) { keyword_init.nil? ? nil : !!keyword_init }
      record.define_singleton_method(:inspect) { "#{self}(keyword_init: true)" } if keyword_init
      record.class_eval(&body) if body
      record
    end
  end

  def members = Perlite.members(self)
  alias to_a deconstruct
  alias values to_a
  def size = Perlite.members(self).size
  alias length size
  def to_h(&block) = block ? __to_h.to_h(&block) : __to_h
  def deconstruct_keys(keys) = Perlite.some_members(self, keys)
  def each(&block) = block ? Perlite.values(self).each(&block) && self : to_enum(:each) { Perlite.members(self).size }
  def each_pair(&block) = block ? __to_h.each(&block) && self : to_enum(:each_pair) { Perlite.members(self).size }
  def select(&block) = block ? Perlite.values(self).select(&block) : to_enum(:select)
  alias filter select
  def inspect = Perlite.inspect_record(self, "struct")
  alias to_s inspect

  def values_at(*places)
    places.flat_map { |place| Range === place ? Perlite.values(self).values_at(place) : [self[Perlite.integer(place)]] }
  end

  def dig(key, *keys)
    value = String === key || Symbol === key ? __to_h[key.to_sym] : Perlite.values(self)[Perlite.integer(key)]
    Perlite.dig(value, keys)
  end

  private

  def __read(key) = Perlite.field(self, :"@__member_#{__member(key)}")

  def __write(key, value)
    field = :"@__member_#{__member(key)}"
    Perlite.set_field(Perlite.check(self), field, value)
    value
  end

  def __initialize_by_name(*values, **keywords)
    by_name = self.class.keyword_init?
    return Perlite.fill(self, values << keywords) if by_name == false || by_name.nil? && !values.empty?
    keywords = values.pop if values.size == 1 && Hash === values[0]
    raise ArgumentError, "wrong number of arguments (given #{values.size}, expected 0)" unless values.empty?
    unknown = keywords.keys - members
    raise ArgumentError, "unknown keywords: #{unknown.join(", ")}" unless unknown.empty?
    Perlite.fill(self, keywords.values_at(*members))
  end

  def __member(key)
    names = Perlite.members(self)
    if String === key || Symbol === key
      names.include?(key.to_sym) ? key : raise(NameError.new("no member '#{key}' in struct", key, receiver: self))
    else
      index = Perlite.integer(key)
      names[index] or raise IndexError, "offset #{index} too #{index < 0 ? "small" : "large"} for struct(size:#{names.size})"
    end
  end
end

class << Perlite
  def record_class(parent, members, suffixes, name = nil)
    members = members.map { |member| symbol(member) }
    members.tally.each { |member, count| raise ArgumentError, "duplicate member: #{member}" if count > 1 }
    record = Class.new(parent)
    name_record(parent, name, record) if name
    lay_out(record, *members)
    members.product(suffixes) { |member, suffix| attribute(record, :"#{member}#{suffix}", :"@__member_#{member}") }
    record.define_singleton_method(:members) { members.dup }
    record.singleton_class.alias_method(:new, :__new)
    record.singleton_class.alias_method(:[], :__new)
    record
  end

  def name_record(parent, name, record)
    raise NameError.new("identifier #{name} needs to be constant", name, receiver: parent) unless name.match?(/\A[[:upper:]]/)
    if parent.const_defined?(name, false)
      warn("redefining constant #{parent}::#{name}")
      parent.__send__(:remove_const, name)
    end
    parent.const_set(name, record)
  end

  # What `deconstruct_keys` gives. It stops at the first key that is no member.
  def some_members(record, keys)
    all = record.__to_h
    return all if keys.nil?
    raise TypeError, "wrong argument type #{keys.class} (expected Array or nil)" unless Array === keys
    return {} if keys.size > all.size
    keys.each_with_object({}) do |key, found|
      name = String === key || Symbol === key ? key.to_sym : all.keys[integer(key)]
      all.key?(name) ? found[key] = all[name] : (break found)
    end
  end

  def inspect_record(record, kind)
    name = name_of(class_of(record))
    guard(:inspect, record, record, "#<#{kind} #{name}:...>") do
      shown = members(record).zip(values(record)).map do |member, value|
        "#{member.match?(/\A[[:alpha:]_][[:word:]]*\z/) ? member : member.inspect}=#{value.inspect}"
      end
      "#<#{kind} #{[(name unless name.start_with?("#")), (shown.join(", ") unless shown.empty?)].compact.join(" ")}>"
    end
  end
end
