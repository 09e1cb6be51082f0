# Monitor: a lock that its owner may take again, and a module that gives any object one.

class Monitor
  Perlite.adopt(self)

  def new_cond = MonitorMixin::ConditionVariable.new(self)
end

module MonitorMixin
  class ConditionVariable
    def initialize(monitor)
      @monitor = monitor
      @cond = Thread::ConditionVariable.new
    end

    def wait(timeout = nil) = owned { @monitor.wait_for_cond(@cond, timeout) }
    def signal = owned { @cond.signal }
    def broadcast = owned { @cond.broadcast }
    def wait_while = (wait while yield)
    def wait_until = (wait until yield)

    private def owned
      @monitor.mon_check_owner
      yield
    end
  end

  def self.extend_object(object)
    super
    object.__send__(:mon_initialize)
  end

  def mon_enter = @mon_data.enter
  def mon_exit = @mon_data.exit
  def mon_try_enter = @mon_data.try_enter
  alias try_mon_enter mon_try_enter
  def mon_locked? = @mon_data.mon_locked?
  def mon_owned? = @mon_data.mon_owned?
  def mon_synchronize(&block) = @mon_data.synchronize(&block)
  alias synchronize mon_synchronize
  def new_cond = (@mon_data ||= Monitor.new).new_cond

  private

  def initialize(...)
    super
    mon_initialize
  end

  # A copy of an object may ask for a monitor of its own. One that `new_cond` has made early is kept.
  def mon_initialize
    raise ThreadError, "already initialized" if @mon_data_owner_object_id == object_id
    @mon_data = Monitor.new if @mon_data.nil? || @mon_data_owner_object_id
    @mon_data_owner_object_id = object_id
  end

  def mon_check_owner = @mon_data.mon_check_owner
end
