# The global variables that are computed, and the checks on those that programs assign to.

class << Perlite
  def computed_global(name)
    case name
    when :$! then exception
    when :$@ then exception&.backtrace
    when :$_ then callers_line
    when :$~ then callers_match
    when :$& then callers_match&.to_s
    when :$` then callers_match&.pre_match
    when :$' then callers_match&.post_match
    when :$+ then callers_match&.captures&.compact&.last
    else computed_setting(name)
    end
  end

  # Naming a constant gives a built-in method a match of its own, which would hide the caller's.
  def computed_setting(name)
    case name
    when :$-W then { nil => 0, false => 1, true => 2 }[$VERBOSE]
    when :$< then ARGF
    when :$FILENAME then ARGF.filename
    when :$= then deprecated("variable $= is no longer effective") || false
    end
  end

  # Gives what the variable is to hold. `spelling` is the name that the program has used.
  def admit_global(name, value, spelling)
    case name
    when :$stdout, :$stderr
      raise TypeError, "#{spelling} must have write method, #{value.class} given" unless value.respond_to?(:write, true)
    when :$/, :$\, :$, then return separator(name, value, spelling)
    when :$; then return field_separator(value, spelling)
    when :$. then return integer(value)
    when :$0 then return String.new(string(value))
    when :$VERBOSE then return value.nil? ? nil : value ? true : false
    when :$@ then (exception or raise ArgumentError, "$! not set").set_backtrace(value)
    when :$_ then self.callers_line = value
    when :$~ then self.last_match = match_or_nil(value)
    when :$= then deprecated("variable $= is no longer effective; ignored")
    when :$!, :$&, :$`, :$', :$+, :$:, :$", :$<, :$FILENAME, :$*, :$?, :$$, :$-a, :$-l, :$-p, :$-W
      raise NameError.new("#{spelling} is a read-only variable", spelling)
    end
    value
  end

  def separator(name, value, spelling)
    return if value.nil?
    raise TypeError, "value of #{spelling} must be String" unless String === value
    deprecated("non-nil '#{spelling}' is deprecated")
    name == :$/ && !value.frozen? ? String.new(value).freeze : value
  end

  def field_separator(value, spelling)
    return if value.nil?
    value = String.try_convert(value) unless Regexp === value
    raise TypeError, "value of #{spelling} must be String or Regexp" unless value
    deprecated("non-nil '#{spelling}' is deprecated")
    value
  end

  def match_or_nil(value)
    value.nil? || MatchData === value ? value : raise(TypeError, "wrong argument type #{value.class} (expected MatchData)")
  end

  def traces = @traces ||= {}
  def trace_global(name, value) = traces[name]&.reverse_each { |trace| String === trace ? TOPLEVEL_BINDING.eval(trace) : trace.call(value) }
end

module Kernel
  module_function

  def trace_var(name, command = (takes_block = true; nil), &block)
    raise ArgumentError, "tried to create Proc object without a block" if takes_block && !block
    return untrace_var(name) unless command ||= block
    (Perlite.traces[Perlite.watch_global(name)] ||= []) << command
    nil
  end

  def untrace_var(name, command = nil)
    name = Perlite.symbol(name)
    raise NameError.new("undefined global variable #{name}", name) unless global_variables.include?(name)
    return Perlite.traces.delete(name)&.reverse || [] unless command
    [command] if Perlite.traces[name]&.delete(command)
  end
end
