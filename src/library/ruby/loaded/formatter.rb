# Random::Formatter: numbers for anything that has a method `bytes`. `random/formatter` adds the rest.

module Random::Formatter
  def random_number(limit = nil)
    return __fraction if limit.nil? || Numeric === limit && limit <= 0
    case limit
    when Float then __fraction * limit
    when Range then __within(limit)
    when Numeric then __below(limit.to_int)
    else raise ArgumentError, "invalid argument - #{limit}"
    end
  end

  def rand(limit = (is_plain = true; nil))
    return __fraction if is_plain
    limit.nil? || Numeric === limit && limit <= 0 ? raise(ArgumentError, "invalid argument - #{limit}") : random_number(limit)
  end

  private

  def __fraction = __below(1 << 53).fdiv(1 << 53)

  def __within(range)
    first, last = range.begin, range.end
    return __fraction if first > last || first == last && range.exclude_end?
    return first + __fraction * (last - first) if Float === first || Float === last
    first + __below(last - first + (range.exclude_end? ? 0 : 1))
  end

  # Draws that are too large are thrown away, so that every number is equally likely.
  def __below(count)
    bits, source = (count - 1).bit_length, respond_to?(:bytes, true) ? self : Random
    while true
      number = source.__send__(:bytes, (bits + 7) / 8).unpack1("H*").to_i(16) & (1 << bits) - 1
      return number if number < count
    end
  end
end

class Random
  include Formatter
  extend Formatter
end
