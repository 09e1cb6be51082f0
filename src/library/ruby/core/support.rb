# The parts of the module Perlite that are Ruby: failed patterns, shared checks, and the end of a program.

class << Perlite
  def no_match(subject, reason)
    raise NoMatchingPatternError, subject.inspect unless reason
    template, *details = reason
    message = "#{subject.inspect}: #{format(template.name, *details)}"
    raise NoMatchingPatternError, message unless template.start_with?("key not found")
    raise NoMatchingPatternKeyError.new(message, key: details[0], matchee: details[1])
  end

  # What a method with `!` gives: the object with new content, or nil if that is no change.
  def update(object, content)
    check(object)
    object.replace(content) unless object == content
  end

  # As update, where only a change of size can be a change.
  def shrink(object, content)
    check(object)
    object.replace(content) unless object.size == content.size
  end

  def count(count, message)
    count = integer(count)
    raise ArgumentError, message if count < 0
    count
  end

  def dig(value, keys)
    return value if keys.empty? || value.nil?
    raise TypeError, "#{value.class} does not have #dig method" unless value.respond_to?(:dig)
    value.dig(*keys)
  end

  def pair(item)
    pair = try_convert(item, Array, :to_ary) or raise TypeError, "wrong element type #{item.class} (expected array)"
    raise ArgumentError, "element has wrong array length (expected 2, was #{pair.size})" unless pair.size == 2
    pair
  end

  def deprecated(message) = (warn(message) if Warning[:deprecated])
  def unsupported(feature) = raise(NotImplementedError, "perlite does not support #{feature}")

  def path(name) = string(name.respond_to?(:to_path) ? name.to_path : name)

  def deliver_signal(number) = Signal.__deliver(number)

  def exit_handlers = @exit_handlers ||= []

  # Runs the handlers of at_exit, reports what nothing rescued, and gives the exit status.
  def finish(error)
    while (handler = exit_handlers.pop)
      begin
        error ? handling(error, &handler) : handler.call
      rescue SystemExit => request
        report(error)
        error = request
      rescue Exception => failure
        report(failure)
        error ||= SystemExit.new(1)
      end
    end
    report(error)
  end

  # Ends a process that has no main program to return to, as after a fork.
  def end_process(error) = exit(finish(error))

  def handling(error)
    raise error
  rescue Exception
    yield
  end

  def report(error)
    return error ? error.status : 0 if error.nil? || SystemExit === error
    $stderr.write(error.full_message(highlight: false).chomp, "\n")
    1
  end
end
