# Data: records that cannot change.

require "perlite/struct"

class Data
  Perlite.adopt(self)

  class << self
    def __initialized(*values, **keywords, &block)
      names = members
      if values.size > names.size
        expected = names.empty? ? 0 : "0..#{names.size}"
        raise ArgumentError, "wrong number of arguments (given #{values.size}, expected #{expected})"
      end
      values.each_with_index { |value, index| keywords[names[index]] = value }
      record = allocate
      record.__send__(:initialize, **keywords, &block)
      record.freeze
    end

    undef new

    def define(*members, &body)
      members.each { |member| raise ArgumentError, "invalid data member: #{member}" if member.end_with?("=") }
      record = Perlite.record_class(self, members, [""])
      record.singleton_class.undef_method(:define)
      record.class_eval(&body) if body
      record
    end
  end

  def initialize(**given)
    names = self.class.members
    __check(names, given = given.transform_keys(&:to_sym)) unless given.keys == names
    Perlite.fill(self, given.values_at(*names))
    freeze
  end

  def members = self.class.members
  def to_h(&block) = block ? __to_h.to_h(&block) : __to_h
  def deconstruct_keys(keys) = Perlite.some_members(self, keys)
  def with(**changes) = changes.empty? ? self : self.class.new(**__to_h, **changes.transform_keys(&:to_sym))
  def inspect = Perlite.inspect_record(self, "data")
  alias to_s inspect

  private

  def initialize_copy(_) = freeze

  def __check(names, given)
    { "missing" => names - given.keys, "unknown" => given.keys - names }.each do |problem, keys|
      unless keys.empty?
        raise ArgumentError, "#{problem} keyword#{"s" if keys.size > 1}: #{keys.map(&:inspect).join(", ")}"
      end
    end
  end
end
