# pp: a value on one line if it fits, and otherwise each of its parts on its own.

class PP
  def self.pp(value, out = $stdout, width = 80) = out << "#{new(width - 1).layout(value, 0, 0)}\n"

  def initialize(width) = @width = width

  # The text starts in `column`, and `tail` characters follow its last line.
  def layout(value, column, tail)
    flat = value.inspect
    return flat if column + flat.size + tail <= @width
    Perlite.guard(:pp, value, value, flat) { broken(value, column, tail) || flat }
  end

  private

  def broken(value, column, tail)
    case value
    when Array then "[#{lines(value, column + 1, tail + 1) { |item, after| layout(item, column + 1, after) }}]"
    when Set then "Set[#{lines(value.to_a, column + 4, tail + 1) { |item, after| layout(item, column + 4, after) }}]"
    when Hash
      pairs = lines(value.to_a, column + 1, tail + 1) do |(key, item), after|
        entry({ key => nil }.inspect[1..-5], item, column + 1, after)
      end
      "{#{pairs}}"
    when Struct, Data
      record("#<#{Struct === value ? "struct" : "data"} #{value.class.name}", value.to_h.to_a, column, tail)
    when String then value.lines.map(&:inspect).join(" +\n#{" " * (column + (column > 0 ? 1 : 0))}")
    else
      return unless Kernel === value && value.method(:inspect).owner == Kernel
      fields = value.instance_variables.sort.map { |name| [name, value.instance_variable_get(name)] }
      record(Kernel.instance_method(:to_s).bind_call(value).chop, fields, column, tail)
    end
  end

  def record(heading, fields, column, tail)
    body = lines(fields, column + 1, tail + 1) { |(name, item), after| entry("#{name}=", item, column + 1, after) }
    "#{heading}\n#{" " * (column + 1)}#{body}>"
  end

  def lines(items, column, tail)
    laid_out = items.each_with_index.map { |item, index| yield item, index + 1 == items.size ? tail : 1 }
    laid_out.join(",\n#{" " * column}")
  end

  def entry(label, value, column, tail)
    flat = "#{label}#{value.inspect}"
    return flat if column + flat.size + tail <= @width
    "#{label.rstrip}\n#{" " * (column + 1)}#{layout(value, column + 1, tail)}"
  end
end

module Kernel
  def pretty_inspect = PP.pp(self, +"")
end
