# Struct.

class Struct
  include Enumerable
  Perlite.adopt(self)

  class << self
    alias __new new

    def new(*members, keyword_init: nil, &body)
      name = members.shift if String === members[0] && members[0].match?(/\A[A-Z]/)
      record = Perlite.record_class(self, members, ["", "="])
      record.instance_variable_set(:@__keyword_init, keyword_init)
      record.define_singleton_method(:keyword_init?) { keyword_init }
      record.define_singleton_method(:inspect) { "#{self}(keyword_init: true)" } if keyword_init
      const_set(name, record) if name
      record.class_eval(&body) if body
      record
    end
  end

  def members = self.class.members
  alias to_a deconstruct
  alias values to_a
  def size = members.size
  alias length size
  def to_h(&block) = block ? __to_h.to_h(&block) : __to_h
  def deconstruct_keys(keys) = keys ? __to_h.slice(*keys) : __to_h
  def values_at(*places) = to_a.values_at(*places)
  def dig(key, *keys) = Perlite.dig((self[key] if Integer === key ? key < size : members.include?(key.to_sym)), keys)
  def each(&block) = block ? Perlite.values(self).each(&block) && self : to_enum(:each)
  def each_pair(&block) = block ? to_h.each(&block) && self : to_enum(:each_pair) { size }
  def [](key) = instance_variable_get("@__member_#{__member(key)}")
  def inspect = Perlite.inspect_record(self, "struct")
  alias to_s inspect

  def []=(key, value)
    instance_variable_set("@__member_#{__member(key)}", value)
  end

  private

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
    if String === key || Symbol === key
      members.include?(key.to_sym) ? key : raise(NameError.new("no member '#{key}' in struct", key, receiver: self))
    else
      members[key] or raise IndexError, "offset #{key} too #{key < 0 ? "small" : "large"} for struct(size:#{size})"
    end
  end
end

class << Perlite
  def record_class(parent, members, suffixes)
    members = members.map { |member| symbol(member) }
    members.tally.each { |member, count| raise ArgumentError, "duplicate member: #{member}" if count > 1 }
    Class.new(parent) do
      Perlite.lay_out(self, *members)
      members.product(suffixes) do |member, suffix|
        Perlite.attribute(self, :"#{member}#{suffix}", :"@__member_#{member}")
      end
      define_singleton_method(:members) { members.dup }
      singleton_class.alias_method(:new, :__new)
      singleton_class.alias_method(:[], :__new)
    end
  end

  def inspect_record(record, kind)
    name = record.class.name
    guard(:inspect, record, record, "#<#{kind} #{name}:...>") do
      shown = record.class.members.zip(values(record)).map { |member, value| "#{member}=#{value.inspect}" }
      "#<#{kind} #{[name, (shown.join(", ") unless shown.empty?)].compact.join(" ")}>"
    end
  end
end
