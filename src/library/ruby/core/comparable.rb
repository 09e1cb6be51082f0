# The comparisons that follow from <=>.

module Comparable
  def <(other) = Perlite.read_order(self <=> other, self, other) < 0
  def <=(other) = Perlite.read_order(self <=> other, self, other) <= 0
  def >(other) = Perlite.read_order(self <=> other, self, other) > 0
  def >=(other) = Perlite.read_order(self <=> other, self, other) >= 0
  def between?(low, high) = Perlite.order(self, low) >= 0 && Perlite.order(self, high) <= 0

  def ==(other)
    return true if equal?(other)
    answer = Perlite.guard(:==, self, other, nil) { self <=> other }
    !answer.nil? && Perlite.read_order(answer, self, other) == 0
  end

  def clamp(low, high = (is_range = true; nil))
    if is_range
      raise TypeError, "wrong argument type #{low.class} (expected Range)" unless Range === low
      raise ArgumentError, "cannot clamp with an exclusive range" if low.exclude_end? && low.end
      low, high = low.begin, low.end
    end
    if low && high && Perlite.order(low, high) > 0
      raise ArgumentError, "min argument must be less than or equal to max argument"
    end
    return low if low && Perlite.order(self, low) < 0
    high && Perlite.order(self, high) > 0 ? high : self
  end
end
