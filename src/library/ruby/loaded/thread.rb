# Thread, its groups, and what threads synchronise with. The scheduler and all waiting are native.

class ThreadGroup
  Default = new

  def list = Thread.list.select { |thread| thread.group.equal?(self) }
  def enclosed? = @__is_enclosed || false

  def enclose
    @__is_enclosed = true
    self
  end

  def add(thread)
    raise ThreadError, "can't move to the frozen thread group" if frozen?
    raise ThreadError, "can't move to the enclosed thread group" if enclosed?
    raise ThreadError, "can't move from the frozen thread group" if thread.group&.frozen?
    raise ThreadError, "can't move from the enclosed thread group" if thread.group&.enclosed?
    thread.instance_variable_set(:@__group, self)
    self
  end
end

class Thread
  autoload :Backtrace, "perlite/location"

  Perlite.adopt(self)

  class << self
    def abort_on_exception = Thread.instance_variable_get(:@__aborts) || false
    def report_on_exception = !Thread.instance_variable_get(:@__is_quiet)
    def ignore_deadlock = Thread.instance_variable_get(:@__ignores_deadlock) || false

    def abort_on_exception=(is_on)
      Thread.instance_variable_set(:@__aborts, !!is_on)
    end

    def report_on_exception=(is_on)
      Thread.instance_variable_set(:@__is_quiet, !is_on)
    end

    def ignore_deadlock=(is_on)
      Thread.instance_variable_set(:@__ignores_deadlock, !!is_on)
    end

    def new(...)
      thread = super
      raise ThreadError, "uninitialized thread - check '#{self}#initialize'" unless thread.__started?
      thread
    end

    def start(*arguments, **options, &body)
      raise ArgumentError, "tried to create Proc object without a block" unless body
      thread = Class.instance_method(:allocate).bind_call(self)
      Thread.instance_method(:initialize).bind_call(thread, *arguments, **options, &body)
      thread
    end
    alias fork start

    def allocate = raise(TypeError, "allocator undefined for #{self}")
    def exit = current.kill
    def kill(thread) = thread.kill
    def pending_interrupt?(...) = current.pending_interrupt?(...)

    def each_caller_location(&block)
      raise LocalJumpError, "no block given (yield)" unless block
      caller_locations(1).each(&block)
      nil
    end

    # The error for the main thread when every thread waits for another, or nil if they are to go on waiting.
    def __deadlock
      return if ignore_deadlock
      @__fatal ||= Class.new(Exception) do
        define_singleton_method(:name) { "fatal" }
        define_singleton_method(:to_s) { "fatal" }
        define_singleton_method(:inspect) { "fatal" }
      end
      @__fatal.new("No live threads left. Deadlock?")
    end
  end

  def initialize(*arguments, **options, &body)
    Kernel.raise ThreadError, "must be called with a block" unless body
    parent = Thread.current
    Kernel.raise ThreadError, "can't start a new thread (frozen thread group)" if parent.group.frozen?
    @__group, @__priority, @__place = parent.group, parent.priority, body.source_location
    @__reports = Thread.report_on_exception
    storage = Fiber.current.__storage.dup
    Thread.__start(self, body, -> { __run(storage) { body.call(*arguments, **options) } })
    @__is_started = true
  end

  def __started? = @__is_started
  def name = @__name
  def priority = @__priority || 0
  def group = @__group || ThreadGroup::Default
  def abort_on_exception = @__aborts || false
  def report_on_exception = @__reports != false
  def native_thread_id = (Process.pid if alive?)
  def set_trace_func(handler) = handler && Perlite.unsupported("Thread#set_trace_func")
  alias add_trace_func set_trace_func

  def name=(name)
    name = Perlite.string(name).dup.freeze unless name.nil?
    Kernel.raise ArgumentError, "ASCII incompatible encoding (#{name.encoding})" if name && !name.encoding.ascii_compatible?
    Kernel.raise ArgumentError, "string contains null byte" if name&.include?("\0")
    @__name = name
  end

  def priority=(priority)
    @__priority = Perlite.integer(priority).clamp(-3, 3)
  end

  def abort_on_exception=(is_on)
    @__aborts = !!is_on
  end

  def report_on_exception=(is_on)
    @__reports = !!is_on
  end

  def status
    return (false unless @__error) unless alive?
    __status.start_with?("sleep") ? "sleep" : __status
  end

  def join(limit = nil)
    Kernel.raise TypeError, "timeout must be non-negative Float or Integer" unless limit.nil? || Numeric === limit
    return unless __join(limit)
    Kernel.raise @__error if @__error
    self
  end

  def value
    join
    @__value
  end

  def kill
    if equal?(Thread.main)
      equal?(Thread.current) ? Kernel.exit : self.raise(SystemExit.new)
    else
      __kill
    end
    self
  end
  alias terminate kill
  alias exit kill

  def run
    wakeup
    Thread.pass
    self
  end

  def pending_interrupt?(kind = Object) = __pending.any? { |interrupt| interrupt.is_a?(kind) }

  def backtrace_locations(start = 0, length = nil)
    return unless alive?
    lines = __backtrace
    Range === start ? lines[start] : lines[start, length || lines.size]
  end

  def backtrace(...) = backtrace_locations(...)&.map(&:to_s)

  def to_s
    identity = Kernel.instance_method(:to_s).bind_call(self).chop
    "#{identity}#{"@#{name}" if name}#{" #{@__place.first(2).join(":")}" if @__place} #{__status}>"
  end
  alias inspect to_s

  def [](key) = __fiber.__locals[Symbol === key ? key : __key(key)]
  def key?(key) = __fiber.__locals.key?(__key(key))
  def keys = __fiber.__locals.keys

  def []=(key, value)
    __store(__fiber.__locals, key, value)
  end

  def fetch(key, default = (is_required = true; nil))
    Perlite.warn("block supersedes default value argument") if block_given? && !is_required
    __fiber.__locals.fetch(__key(key)) do
      next yield key if block_given?
      is_required ? Kernel.raise(KeyError.new("key not found: #{key.inspect}", receiver: self, key:)) : default
    end
  end

  def thread_variable_get(key) = __variables[__key(key)]
  def thread_variable_set(key, value) = __store(__variables, key, value)
  def thread_variable?(key) = __variables.key?(__key(key))
  def thread_variables = __variables.keys

  private

  def __key(key) = Symbol === key ? key : Perlite.symbol(Perlite.try_convert(key, String, :to_str) || key)
  def __variables = frozen? ? @__variables || {} : @__variables ||= {}

  def __store(table, key, value)
    key = __key(key)
    Perlite.check(self)
    value.nil? ? table.delete(key) : table[key] = value
    value
  end

  def __run(storage)
    Fiber.current.instance_variable_set(:@__storage, storage)
    Thread.__attend
    __record(:@__value, yield)
  rescue Exception => error
    Perlite.end_process(error) if equal?(Thread.main)
    __fail(error)
  else
    Perlite.end_process(nil) if equal?(Thread.main)
  end

  def __fail(error)
    __record(:@__error, error)
    return Thread.main.raise(error) if SystemExit === error
    if report_on_exception
      $stderr.write("#{inspect} terminated with exception (report_on_exception is true):\n#{error.full_message}")
    end
    Thread.main.raise(error) if abort_on_exception || Thread.abort_on_exception || $DEBUG
  end

  class Mutex
    Perlite.adopt(self)
  end

  class ConditionVariable
    Perlite.adopt(self)

    def marshal_dump = raise(TypeError, "can't dump #{self.class}")
  end

  class Queue
    Perlite.adopt(self)

    def initialize(items = [])
      array = Perlite.try_convert(items, Array, :to_a) or raise TypeError, "can't convert #{items.class} into Array"
      @__items = [*array]
    end

    def freeze = raise(TypeError, "cannot freeze #{inspect}")
    def marshal_dump = raise(TypeError, "can't dump #{self.class}")
  end

  class SizedQueue < Queue
    def initialize(max)
      super()
      __limit_to(max)
    end

    def max = __capacity

    def max=(max)
      __limit_to(max)
    end

    alias push __push_within_limit
    alias << push
    alias enq push
  end
end

Mutex = Thread::Mutex
ConditionVariable = Thread::ConditionVariable
Queue = Thread::Queue
SizedQueue = Thread::SizedQueue

class ClosedQueueError < StopIteration
end
