# The process itself: its clocks, its children and its collector.

module Process
  Perlite.clocks.each { |name, number| const_set("CLOCK_#{name}", number) }

  class Status
    attr_reader :to_i

    def initialize(status) = @to_i = status
    def exited? = to_i.nobits?(127)
    def signaled? = !exited?
    def exitstatus = (to_i >> 8 if exited?)
    def termsig = (to_i & 127 if signaled?)
    def success? = (exitstatus == 0 if exited?)
    def ==(other) = to_i == other.to_i
    def to_s = exited? ? "exit #{exitstatus}" : "signal #{termsig}"
  end

  class << self
    def pid = $$
    def argv0 = $0
    def last_status = $?
    def exit(...) = Kernel.exit(...)
    def abort(...) = Kernel.abort(...)

    def kill(signal, *processes)
      number = Signal.__number(signal)
      processes.each { |process| Perlite.send_signal(process, number) }.size
    end

    def clock_gettime(clock, unit = :float_second)
      sizes = { "second" => 10**9, "millisecond" => 10**6, "microsecond" => 1000, "nanosecond" => 1 }
      size = sizes[unit.name.delete_prefix("float_")]
      raise ArgumentError, "unexpected unit: #{unit}" unless size
      unit.start_with?("float_") ? Perlite.nanoseconds(clock).fdiv(size) : Perlite.nanoseconds(clock) / size
    end

    def __run(words, captures)
      shell_syntax = /[*?{}\[\]<>()~&|\\$;'`"\n#=]|\A\s*(?:exit|cd|exec|:|\.)(?:\s|\z)/
      needs_shell = words.size == 1 && Perlite.string(words[0]).match?(shell_syntax)
      $? = Status.new(127 << 8)
      command = if needs_shell then ["/bin/sh", "-c", words[0]]
                elsif words.size == 1 then words[0].split
                else words
                end
      status, output = Perlite.run(command, captures)
      $? = Status.new(status)
      output
    end

    def __system(words, raises)
      __run(words, false)
      raise "Command failed with #{$?}: #{words[0]}" if raises && !$?.success?
      $?.success? || false
    rescue SystemCallError
      raise if raises
    end
  end
end
