# Handlers for signals. They run in the main thread.

module Signal
  @numbers = ["EXIT", *Perlite.signal_names.drop(1)].each_with_index.to_h
  @numbers.update("IOT" => @numbers["ABRT"], "CLD" => @numbers["CHLD"], "POLL" => @numbers["IO"])
  @handlers = {}

  class << self
    def __name(signal)
      return signal.name if Symbol === signal
      String.try_convert(signal) or raise ArgumentError, "bad signal type: '#{signal.class}'"
    end

    def __number(signal)
      return signal if Integer === signal && (0..64).cover?(signal)
      raise ArgumentError, "invalid signal number (#{signal})" if Integer === signal
      name = __name(signal).delete_prefix("SIG")
      raise ArgumentError, "negative signal name: #{name}" if name.start_with?("-")
      @numbers[name] or raise ArgumentError, "unsupported signal 'SIG#{name}'"
    end

    def __deliver(number)
      case handler = @handlers.fetch(number, "DEFAULT")
      when "DEFAULT" then raise signame(number) == "INT" ? Interrupt.new("") : SignalException.new(number)
      when "EXIT" then exit
      when "IGNORE", "SYSTEM_DEFAULT", nil then nil
      when String then TOPLEVEL_BINDING.eval(handler)
      else handler.call(number)
      end
    end

    def __trap(number, handler)
      name = signame(number)
      raise ArgumentError, "can't trap reserved signal: SIG#{name}" if %w[SEGV BUS ILL FPE VTALRM].include?(name)
      raise Errno::EINVAL, "SIG#{name}" if %w[KILL STOP].include?(name)
      if handler in String | Symbol
        handler = { "" => "IGNORE", "SIG_IGN" => "IGNORE", "SIG_DFL" => "DEFAULT" }.fetch(handler.to_s, handler.to_s)
      end
      before = @handlers.fetch(number) { __initial_handler(number) }
      Perlite.respond_to_signal(number, __response(number, handler)) unless number == 0
      @handlers[number] = handler
      before
    end

    # Runs the handler for EXIT, at most once.
    def __exit
      __deliver(0) unless @handlers.fetch(0, "DEFAULT") == "DEFAULT"
    ensure
      @handlers.delete(0)
    end

    def __numbers = @numbers

    private

    def __initial_handler(number)
      return "IGNORE" if number > 0 && Perlite.ignores_signal?(number)
      number == 0 || Perlite.raising_signals.include?(number) || signame(number) == "CHLD" ? "DEFAULT" : "SYSTEM_DEFAULT"
    end

    def __response(number, handler)
      case handler
      when nil, "IGNORE" then :ignore
      when "SYSTEM_DEFAULT" then :system
      when "DEFAULT" then :default
      else :call
      end
    end
  end

  module_function

  def list = Signal.__numbers.dup
  def signame(number) = Signal.__numbers.key(Perlite.integer(number))

  def trap(signal, handler = (has_no_handler = true), &block)
    raise ArgumentError, "tried to create Proc object without a block" if has_no_handler && !block
    number = Signal.__number(signal)
    Perlite.instance_variable_set(:@__traps_exit, true) if number == 0
    Signal.__trap(number, has_no_handler ? block : handler)
  end
end
