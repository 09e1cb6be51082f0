# pp, where no Ruby is installed: a group goes on one line if it fits, and otherwise breaks at each of its own places.

class PP
  Break = Struct.new(:text, :indent)
  Group = Struct.new(:parts, :width)
  private_constant :Break, :Group

  def self.pp(value, out = $stdout, width = 80) = out << "#{new.tap { |printer| printer.pp(value) }.layout(width - 1)}\n"
  def self.singleline_pp(value, out = $stdout) = out << new.tap { |printer| printer.pp(value) }.layout(Float::INFINITY)

  def initialize
    @group = Group.new([], 0)
    @indent = 0
  end

  def text(content, _width = nil) = add(content.to_s, content.to_s.size)
  def breakable(separator = " ", width = separator.size) = add(Break.new(separator, @indent), width)
  def fill_breakable(separator = " ") = group { breakable(separator) }
  def object_group(object, &block) = group(1, "#<#{object.class}", ">", &block)
  def object_address_group(object, &block) = group(1, Perlite.address_text(object).chop, ">", &block)

  def comma_breakable
    text ","
    breakable
  end

  def group(indent = 0, opening = "", closing = "", &block)
    text opening
    outer, @group = @group, Group.new([], 0)
    nest(indent, &block)
    inner, @group = @group, outer
    add(inner, inner.width)
    text closing
  end

  def nest(indent)
    @indent += indent
    yield
    @indent -= indent
  end

  def seplist(items, separator = nil, method = :each)
    is_first = true
    items.__send__(method) do |*values|
      separator ? separator.call : comma_breakable unless is_first
      is_first = false
      yield(*values)
    end
  end

  def pp(value)
    group { Perlite.guard(:pp, value, value, false) { value.pretty_print(self) || true } || value.pretty_print_cycle(self) }
  end

  def pp_object(object)
    object_address_group(object) do
      seplist(object.pretty_print_instance_variables, -> { text "," }) do |name|
        breakable
        pp_field("#{name}=", object.instance_variable_get(name), "")
      end
    end
  end

  def pp_hash(hash)
    group(1, "{", "}") { seplist(hash, nil, :each_pair) { |key, value| group { pp_hash_pair(key, value) } } }
  end

  def pp_hash_pair(key, value)
    return pp_field({ key => nil }.inspect[1..-6], value, " ") if Symbol === key
    pp key
    pp_field(" =>", value, " ")
  end

  def pp_field(label, value, separator)
    text label
    group(1) do
      breakable separator
      pp value
    end
  end

  def pp_record(record, kind, members)
    group(1, "#<#{kind} #{record.class.name}".rstrip, ">") do
      seplist(members, -> { text "," }) do |name, value|
        breakable
        pp_field("#{name}=", value, "")
      end
    end
  end

  def layout(width)
    @width, @out, @column = width, +"", 0
    write(@group, 0)
    @out
  end

  private

  def add(part, width)
    @group.parts << part
    @group.width += width
  end

  # `tail` characters follow the group before there is another place to break.
  def write(group, tail)
    fits = @column + group.width + tail <= @width
    tails = group.parts.reverse.map { |part| tail.tap { tail = Break === part ? 0 : tail + width_of(part) } }.reverse
    group.parts.zip(tails) do |part, after|
      next write(part, after) if Group === part
      content = Break === part ? (fits ? part.text : "\n#{" " * part.indent}") : part
      @column = Break === part && !fits ? part.indent : @column + content.size
      @out << content
    end
  end

  def width_of(part) = Group === part ? part.width : part.size
end

module PP::ObjectMixin
  def pretty_print(printer) = Perlite.method_of(self, :inspect).owner == Kernel ? printer.pp_object(self) : printer.text(inspect)
  def pretty_print_cycle(printer) = printer.object_address_group(self) { printer.text " ..." }
  def pretty_print_instance_variables = instance_variables.sort
  def pretty_print_inspect = PP.singleline_pp(self, +"")
end

class Object
  include PP::ObjectMixin
end

module Kernel
  def pretty_inspect = PP.pp(self, +"")
end

class Array
  def pretty_print(printer) = printer.group(1, "[", "]") { printer.seplist(self) { |item| printer.pp(item) } }
  def pretty_print_cycle(printer) = printer.text("[...]")
end

class Hash
  def pretty_print(printer) = printer.pp_hash(self)
  def pretty_print_cycle(printer) = printer.text("{...}")
end

class Set
  def pretty_print(printer) = printer.group(1, "#{self.class}[", "]") { printer.seplist(self) { |item| printer.pp(item) } }
  def pretty_print_cycle(printer) = printer.text("#{self.class}[...]")
end

class Struct
  def pretty_print(printer) = printer.pp_record(self, "struct", __to_h.to_a)
  def pretty_print_cycle(printer) = printer.text("#<struct #{self.class.name}:...>")
end

class Data
  def pretty_print(printer) = printer.pp_record(self, "data", __to_h.to_a)
  def pretty_print_cycle(printer) = printer.text("#<data #{self.class.name}:...>")
end

class String
  def pretty_print(printer)
    return printer.text(inspect) if lines.size < 2
    joint = lambda do
      printer.text " +"
      printer.breakable
    end
    printer.group { printer.seplist(lines, joint) { |line| printer.pp(line) } }
  end
end
