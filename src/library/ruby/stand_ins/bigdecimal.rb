# BigDecimal, with the conversions that `bigdecimal/util` adds.

require "bigdecimal.so"

[Integer, BigDecimal].each { |kind| kind.define_method(:to_d) { BigDecimal(self) } }
[Float, Rational].each { |kind| kind.define_method(:to_d) { |digits = 0| BigDecimal(self, digits) } }
String.define_method(:to_d) { BigDecimal.interpret_loosely(self) }
NilClass.define_method(:to_d) { BigDecimal(0) }
BigDecimal.define_method(:to_digits) { to_s("F") }
