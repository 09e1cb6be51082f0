# The methods of StringScanner that follow from its native ones.

class StringScanner
  Perlite.adopt(self)

  class Error < StandardError; end

  Version = "3.1.6".freeze
  Id = "$Id$".freeze

  def self.must_C_version = self

  def initialize(string, options = nil) = __start(string, Hash === options && options[:fixed_anchor])
  def values_at(*groups) = (groups.map { |group| self[group] } if matched?)
  def named_captures = __names.to_h { |name| [name, self[name]] }

  def concat(more)
    string << Perlite.string(more)
    self
  end
  alias << concat

  def scan_full(pattern, advances, gives_text)
    return gives_text ? scan(pattern) : skip(pattern) if advances
    gives_text ? check(pattern) : match?(pattern)
  end

  def search_full(pattern, advances, gives_text)
    return gives_text ? scan_until(pattern) : skip_until(pattern) if advances
    gives_text ? check_until(pattern) : exist?(pattern)
  end

  def scan_integer(base: 10)
    case base
    when 10 then scan(/[-+]?\d+/)&.to_i
    when 16 then scan(/[-+]?(?:0x)?\h+/)&.to_i(16)
    else raise ArgumentError, "Unsupported integer base: #{base.inspect}, expected 10 or 16"
    end
  end

  def inspect
    return "#<#{self.class} fin>" if eos?
    after = rest_size > 5 ? "#{peek(5).b}..." : rest.b
    before = pos > 5 ? "...#{string.byteslice(pos - 5, 5).b}" : string.byteslice(0, pos).b
    "#<#{self.class} #{pos}/#{string.bytesize} #{"#{before.dump} " if pos > 0}@ #{after.dump}>"
  end

  private :__start, :__names
end

ScanError = StringScanner::Error unless defined?(ScanError)
