# The parts of the module Perlite that are Ruby: failed patterns, shared checks, and the end of a program.

class << Perlite
  def no_match(subject, reason)
    raise NoMatchingPatternError, subject.inspect unless reason
    template, *details = reason
    message = "#{subject.inspect}: #{format(template.name, *details)}"
    raise NoMatchingPatternError, message unless template.start_with?("key not found")
    raise NoMatchingPatternKeyError.new(message, key: details[0], matchee: details[1])
  end

  # What a method with `!` gives: the object with new content, or nil if its size is the same.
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
    raise TypeError, "#{value.class} does not have #dig method" unless responds(value, :dig, true)
    value.__send__(:dig, *keys)
  end

  def pair(item)
    pair = try_convert(item, Array, :to_ary) or raise TypeError, "wrong element type #{item.class} (expected array)"
    raise ArgumentError, "element has wrong array length (expected 2, was #{pair.size})" unless pair.size == 2
    pair
  end

  def deliver_warning(sender, text, category)
    return if category && !Warning[category]
    return $stderr.write(text) if Warning.equal?(sender)
    method_of(Warning, :warn).arity == 1 ? Warning.warn(text) : Warning.warn(text, category:)
  end

  # The block gives at most so many lines of the backtrace, of which the first is that of `caller` itself.
  def callers(start, length)
    return yield(-1).drop(1)[start] if Range === start && length.nil?
    start = count(start, "negative level (#{start})")
    length &&= count(length, "negative size (#{length})")
    all = yield length ? start + length + 2 : -1
    all[start + 1, length || all.size]
  end

  def deprecated(message)
    return if $VERBOSE.nil?
    deliver_warning(self, "#{caller_lines(1)[0]&.sub(/:in '.*/, ": ")}warning: #{message}\n", :deprecated)
    nil
  end

  def unsupported(feature) = raise(NotImplementedError, "perlite does not support #{feature}")


  # DATA is the script itself, unless its text has come from elsewhere or has been changed in reading.
  def define_data(content)
    path = @__program_name
    start = File.size(path) - content.bytesize if File.file?(path) && File.readable?(path)
    is_saved = start && start > 0 && File.binread(path, nil, start) == content.b
    data = is_saved ? File.new(path, external_encoding: content.encoding).tap { |file| file.seek(start) } : data_stream(content)
    Object.const_set(:DATA, data)
  end

  def deliver_signal(number) = Signal.__deliver(number)

  def exit_handlers = @exit_handlers ||= []

  # Runs the handlers of at_exit, reports what nothing rescued, and gives the exit status.
  def finish(error)
    at_exit { Signal.__exit } if @__traps_exit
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

  # Runs a block as all that is left of a process that has just been forked.
  def end_after
    yield
  rescue Exception => error
    end_process(error)
  else
    end_process(nil)
  end

  def handling(error)
    raise error
  rescue Exception
    yield
  end

  def report(error)
    return error ? error.status : 0 if error.nil? || SystemExit === error
    # The process will die of the signal, which says enough.
    return 1 if !(Interrupt === error) && error.instance_variable_get(:@__signal)
    $stderr.write(error.full_message(highlight: false).chomp, "\n")
    1
  end
end
