# Handlers for signals.

module Signal
  @names = ["EXIT", *Perlite.signal_names.drop(1)]
  @handlers = {}

  class << self
    def list = @names.each_with_index.to_h
    def signame(number) = @names[Perlite.integer(number)]

    def trap(signal, handler = (no_handler = true), &block)
      raise ArgumentError, "tried to create Proc object without a block" if no_handler && !block
      number, handler = __number(signal), no_handler ? block : handler
      raise ArgumentError, "Invalid argument - SIG#{@names[number]}" if %w[KILL STOP].include?(@names[number])
      if %w[SEGV BUS ILL FPE VTALRM].include?(@names[number])
        raise ArgumentError, "can't trap reserved signal: SIG#{@names[number]}"
      end
      if handler in String | Symbol
        handler = { "" => "IGNORE", "SIG_IGN" => "IGNORE", "SIG_DFL" => "DEFAULT" }.fetch(handler.to_s, handler.to_s)
      end
      if number == 0
        @is_watching_exit ||= at_exit { @handlers[0].call(0) if @handlers[0].respond_to?(:call) }
      else
        __install(number, handler)
      end
      @handlers.fetch(number, "DEFAULT").tap { @handlers[number] = handler }
    end

    def __number(signal)
      return signal if Integer === signal && (0...@names.size).cover?(signal)
      raise ArgumentError, "invalid signal number (#{signal})" if Integer === signal
      name = signal.to_s.delete_prefix("SIG")
      @names.index(name) or raise ArgumentError, "unsupported signal 'SIG#{name}'"
    end

    def __deliver(number)
      case handler = @handlers.fetch(number, "DEFAULT")
      when "DEFAULT" then raise Interrupt, ""
      when "EXIT" then exit
      when String then eval(handler)
      else handler.call(number)
      end
    end

    private

    def __install(number, handler)
      is_default = handler == "SYSTEM_DEFAULT" || handler == "DEFAULT" && @names[number] != "INT"
      return Perlite.respond_to_signal(number, :default) if is_default
      Perlite.respond_to_signal(number, handler.nil? || handler == "IGNORE" ? :ignore : :call)
    end
  end
end
