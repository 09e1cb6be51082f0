# The process itself, and its children.

module Process
  Perlite.adopt(self)
  module_function(*instance_methods)

  __constants.each { |name, number| const_set(name, number) }
  RLIM_INFINITY = RLIM_SAVED_MAX = RLIM_SAVED_CUR = 2**64 - 1

  autoload :UID, "perlite/identity"
  autoload :GID, "perlite/identity"
  autoload :Sys, "perlite/identity"
  autoload :Tms, "perlite/identity"
  autoload :Waiter, "perlite/identity"

  class Status
    class << self
      undef_method :new

      def wait(process = -1, flags = 0)
        found = Process.__wait(process, flags || 0)
        found && __of(*found)
      rescue Errno::ECHILD
        __of(-1, 0)
      end

      def __of(process, status) = allocate.tap { |made| made.__send__(:initialize, process, status) }
    end

    def initialize(process, status)
      @__process, @__status = process, status
    end

    def pid = @__process
    def to_i = @__status
    def ==(other) = to_i == (Status === other ? other.to_i : other)
    def exited? = to_i.nobits?(0x7f)
    def stopped? = to_i & 0xff == 0x7f
    def signaled? = !exited? && !stopped?
    def coredump? = signaled? && to_i.anybits?(0x80)
    def exitstatus = (to_i >> 8 & 0xff if exited?)
    def stopsig = (to_i >> 8 & 0xff if stopped?)
    def termsig = (to_i & 0x7f if signaled?)
    def success? = (exitstatus == 0 if exited?)
    def to_s = "pid #{pid} #{__ending}"
    def inspect = "#<#{self.class}: #{self}>"

    def __ending
      return "exit #{exitstatus}" if exited?
      signal = stopsig || termsig
      name = Signal.signame(signal)
      "#{"stopped " if stopped?}#{name ? "SIG#{name} (signal #{signal})" : "signal #{signal}"}#{" (core dumped)" if coredump?}"
    end
  end

  class << self
    def argv0 = Perlite.instance_variable_get(:@__program_name)
    def last_status = $?
    def exit(...) = Kernel.exit(...)
    def exit!(...) = Kernel.exit!(...)
    def abort(...) = Kernel.abort(...)
    def spawn(*arguments) = Perlite::Command.new(arguments).spawn
    def exec(*arguments) = Perlite::Command.new(arguments).exec
    def _fork = __fork
    def warmup = true

    def fork(&block)
      child = _fork
      return child unless child == 0
      Perlite.end_after(&block) if block
    end

    def __reap(child)
      wait(child)
    rescue Errno::ECHILD
      __remember(nil)
    end

    def __system(arguments)
      raises = arguments.push(arguments.pop.dup).last.delete(:exception) if arguments.size > 1 && Hash === arguments.last
      __remember(nil)
      command = Perlite::Command.new(arguments)
      begin
        __reap(command.spawn)
      rescue SystemCallError
        raises ? raise : return
      end
      raise "Command failed with #{$?.__ending}: #{command.name}" if raises && !$?&.success?
      $?&.success? || false
    end

    def __capture(line)
      reader, writer = Perlite.pipe(IO)
      begin
        child = Perlite::Command.new([Perlite.string(line), { out: writer }]).spawn
        writer.close
        reader.set_encoding(nil).read
      ensure
        [reader, writer].each(&:close)
        __reap(child) if child
      end
    end

    def __constant(prefix, given, noun)
      name = Symbol === given ? given : Perlite.try_convert(given, String, :to_str)
      return Perlite.try_convert(given, Integer, :to_int) || Perlite.integer(given) unless name
      raise ArgumentError, "invalid #{noun}: #{name}" unless name.match?(/\A[A-Z_]+\z/) && const_defined?("#{prefix}#{name}")
      const_get("#{prefix}#{name}")
    end
  end

  module_function

  def wait(process = -1, flags = 0)
    found = Process.__wait(process, flags || 0)
    Process.__remember(found && Status.__of(*found))
    found&.first
  end

  def wait2(...) = Process.wait(...)&.then { |child| [child, $?] }

  def waitall
    ended = []
    loop { ended << Process.wait2 }
  rescue Errno::ECHILD
    ended
  end

  def detach(process) = Waiter.__for(Perlite.integer(process))

  def kill(signal, *processes)
    raise ArgumentError, "wrong number of arguments (given 1, expected 2+)" if processes.empty?
    name = Signal.__name(signal) unless Integer === signal
    is_for_groups = name ? name.start_with?("-") : signal < 0
    number = name ? Signal.__number(name.delete_prefix("-")) : signal.abs
    processes.each { |process| Perlite.send_signal(is_for_groups ? -Perlite.integer(process) : process, number) }.size
  end

  def daemon(stays = nil, keeps_streams = nil)
    Perlite.exit(0) unless Process.__fork == 0
    Process.setsid
    Perlite.exit(0) unless Process.__fork == 0
    Dir.chdir("/") unless stays
    File.open(File::NULL, "r+") { |null| [STDIN, STDOUT, STDERR].each { |io| io.reopen(null) } } unless keeps_streams
    0
  end

  def times = Tms.new(*Process.__times)
  def setpgrp = Process.setpgid(0, 0)

  def setproctitle(title)
    Process.__set_title(title)
    title
  end

  def getrlimit(resource) = Process.__limits(Process.__constant("RLIMIT_", resource, "resource name"))

  def setrlimit(resource, soft, hard = soft)
    resource = Process.__constant("RLIMIT_", resource, "resource name")
    Process.__set_limits(resource, *[soft, hard].map { |amount| Process.__constant("RLIM_", amount, "resource value") })
  end

  def uid=(user)
    Process.__set_user(UID.__number(user), -1)
  end

  def euid=(user)
    Process.__set_user(-1, UID.__number(user))
  end

  def gid=(group)
    Process.__set_group(GID.__number(group), -1)
  end

  def egid=(group)
    Process.__set_group(-1, GID.__number(group))
  end

  def groups=(groups)
    raise ArgumentError, "too many groups, #{Process.maxgroups} max" if groups.size > Process.maxgroups
    Process.__set_groups(groups.map { |group| GID.__number(group) })
  end

  def initgroups(user, group)
    require "etc"
    Process.groups = [group] | Etc::Group.select { |found| found.mem.include?(user) }.map(&:gid)
    Process.groups
  end

  def maxgroups = Process.instance_variable_get(:@__maxgroups) || 65_536

  def maxgroups=(count)
    raise ArgumentError, "maxgroups #{count} should be positive" unless (count = Perlite.integer(count)) > 0
    Process.instance_variable_set(:@__maxgroups, [count, 65_536].min)
  end

  alias waitpid wait
  alias waitpid2 wait2
  module_function :waitpid, :waitpid2
end
