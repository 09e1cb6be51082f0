# The sizes and the limits of C's types.

module RbConfig
  SIZEOF = {
    "char" => "c", "short" => "s!", "int" => "i!", "long" => "l!", "long long" => "q!", "float" => "f", "double" => "d",
    "void*" => "j", "size_t" => "j", "ssize_t" => "j", "ptrdiff_t" => "j", "intptr_t" => "j", "time_t" => "q", "off_t" => "q",
    "int8_t" => "c", "int16_t" => "s", "int32_t" => "l", "int64_t" => "q"
  }.transform_values { |letter| [0].pack(letter).size }.freeze

  LIMITS = {
    "CHAR" => "char", "SHRT" => "short", "INT" => "int", "LONG" => "long", "LLONG" => "long long", "INTPTR" => "intptr_t",
    "INT8" => "int8_t", "INT16" => "int16_t", "INT32" => "int32_t", "INT64" => "int64_t"
  }.flat_map do |name, type|
    half = 1 << 8 * SIZEOF[type] - 1
    [["#{name}_MIN", -half], ["#{name}_MAX", half - 1], ["U#{name}_MAX", 2 * half - 1]]
  end.to_h.then do |limits|
    limits.merge("SIZE_MAX" => limits["UINTPTR_MAX"], "SSIZE_MAX" => limits["INTPTR_MAX"],
                 "FIXNUM_MIN" => limits["INT64_MIN"], "FIXNUM_MAX" => limits["INT64_MAX"])
  end.freeze
end
