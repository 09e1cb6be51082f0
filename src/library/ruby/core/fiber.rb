# Fiber: making one, and its storage.

class << Fiber
  def [](key) = current.__storage[__storage_key(key)]

  def []=(key, value)
    key = __storage_key(key)
    value.nil? ? current.__storage.delete(key) : current.__storage[key] = value
  end

  def blocking? = current.blocking? && 1
  def blocking = yield(current)
  def scheduler = nil
  alias current_scheduler scheduler
  def set_scheduler(scheduler) = scheduler && Perlite.unsupported("fiber schedulers")
  def schedule(*) = raise("No scheduler is available!")

  private

  def __storage_key(key)
    Symbol === key ? key : Perlite.try_convert(key, String, :to_str)&.to_sym || Perlite.symbol(key)
  end
end

class Fiber
  def initialize(blocking: false, storage: true, &body)
    Kernel.raise ArgumentError, "tried to create Proc object without a block" unless body
    @__body = body
    @__is_non_blocking = !blocking
    @__storage = storage == true ? Fiber.current.__storage.dup : __checked_storage(storage)
    __created
  end

  def blocking? = !@__is_non_blocking
  def __storage = @__storage ||= {}
  def __locals = @__locals ||= {}

  def storage
    Kernel.raise ArgumentError, "Fiber storage can only be accessed from the Fiber it belongs to" unless equal?(Fiber.current)
    __storage.dup
  end

  def storage=(entries)
    storage
    @__storage = __checked_storage(entries)
  end

  def to_s
    place = @__body&.source_location&.then { |file, line| " #{file}:#{line}" }
    "#{Kernel.instance_method(:to_s).bind_call(self).chop}#{place} (#{__status})>"
  end
  alias inspect to_s

  private

  def __checked_storage(entries)
    return if entries.nil?
    Kernel.raise ArgumentError, "storage must be a hash" unless Hash === entries
    Kernel.raise FrozenError, "storage must not be frozen" if entries.frozen?
    entries.each_key { |key| Kernel.raise TypeError, "wrong argument type #{key.class} (expected Symbol)" unless Symbol === key }
    entries.dup
  end

  def __whole_run(*values, **keywords)
    lambda do
      @__body.call(*values, **keywords)
    ensure
      __terminated
    end
  end
end
