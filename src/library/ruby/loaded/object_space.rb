# The collector, and what watches objects without keeping them: weak maps and finalizers.

module GC
  class << self
    def start(**)
      Perlite.collect
      ObjectSpace.__finalize
    end

    def count = Perlite.collections
    def enable = Perlite.pause_collector(false)
    def disable = Perlite.pause_collector(true)
    def stress = false

    def stress=(is_wanted)
      Perlite.unsupported("GC.stress") if is_wanted
    end

    def stat(key = nil)
      figures = { count:, major_gc_count: count, minor_gc_count: 0 }
      return Hash === key ? key.update(figures) : figures if key.nil? || Hash === key
      raise TypeError, "non-hash or symbol given" unless Symbol === key
      figures.fetch(key) { raise ArgumentError, "unknown key: #{key}" }
    end
  end

  def garbage_collect(**) = GC.start
end

module ObjectSpace
  # A table that drops the entries for dead objects whenever it has doubled.
  class Table < Hash
    def prune
      return if size < (@limit ||= 16)
      delete_if { |_, entry| yield entry }
      @limit = 2 * size + 16
    end
  end

  FINALIZERS = Table.new
  private_constant :Table, :FINALIZERS

  class << self
    def garbage_collect(**) = GC.start

    def each_object(type = nil, &block)
      return to_enum(:each_object, type) unless block
      Perlite.unsupported("ObjectSpace.each_object for anything but modules") unless type && type <= Module
      Perlite.all_modules.grep(type).reject(&:singleton_class?).each(&block).size
    end

    def define_finalizer(object, finalizer = nil, &block)
      Perlite.check(object)
      finalizer ||= block
      unless finalizer.respond_to?(:call, true)
        raise ArgumentError, "wrong type argument #{finalizer.class} (should be callable)"
      end
      @runs_at_exit ||= Perlite.exit_handlers.unshift(proc { __run(FINALIZERS.keys) until FINALIZERS.empty? })
      FINALIZERS.prune { false } && __finalize
      (FINALIZERS[object.__id__] ||= [Perlite.weaken(object)]) << finalizer
      [0, finalizer]
    end

    def undefine_finalizer(object)
      FINALIZERS.delete(Perlite.check(object).__id__)
      object
    end

    # Runs the finalizers of the objects that have gone.
    def __finalize
      __run(FINALIZERS.select { |_, (weak)| Perlite.strengthen(weak).empty? }.keys)
      nil
    end

    private def __run(ids)
      ids.each do |id|
        FINALIZERS.delete(id)&.drop(1)&.each do |finalizer|
          finalizer.__send__(:call, id)
        rescue Exception => error
          warn "warning: Exception in finalizer #{finalizer.inspect}", error.full_message(highlight: false) if $VERBOSE
        end
      end
    end
  end

  # Its keys are compared by identity. An entry lasts only as long as both its key and its value.
  class WeakMap
    include Enumerable

    def [](key) = __pair(__table[key.__id__])&.last
    def key?(key) = !__pair(__table[key.__id__]).nil?
    alias include? key?
    alias member? key?
    def keys = __pairs.map(&:first)
    def values = __pairs.map(&:last)
    def size = __pairs.size
    alias length size
    def each = __visit { |key, value| yield key, value }
    alias each_pair each
    def each_key = __visit { |key, _| yield key }
    def each_value = __visit { |_, value| yield value }

    def []=(key, value)
      __table.prune { |entry| __pair(entry).nil? }
      __table[key.__id__] = [Perlite.weaken(key), Perlite.weaken(value)]
      value
    end

    def delete(key)
      pair = __pair(__table.delete(key.__id__))
      pair ? pair.last : (yield key if block_given?)
    end

    def inspect
      shown = __pairs.map { |pair| pair.map { |part| Kernel === part ? part.inspect : Perlite.address_text(part) } }
      "#{Perlite.address_text(self).chop}#{": " if shown.any?}#{shown.map { |pair| pair.join(" => ") }.join(", ")}>"
    end

    private

    def __table = @__table ||= Table.new
    def __pairs = __table.values.filter_map { |entry| __pair(entry) }

    def __pair(entry)
      pair = entry&.flat_map { |weak| Perlite.strengthen(weak) }
      pair if pair&.size == 2
    end

    def __visit(&block)
      __pairs.each(&block)
      self
    end
  end

  # Its keys are compared by equality, and an entry lasts as long as its key.
  class WeakKeyMap
    def [](key) = __entry(key)&.last
    def key?(key) = !__entry(key).nil?
    def getkey(key) = __entry(key)&.then { |weak, _| Perlite.strengthen(weak)[0] }
    def inspect = "#{Perlite.address_text(self).chop} size=#{__table.each_value.sum { |entries| __live(entries).size }}>"

    def []=(key, value)
      if Integer === key && key.bit_length < 63 || [nil, true, false].include?(key) || Symbol === key || Float === key
        raise ArgumentError, "WeakKeyMap keys must be garbage collectable"
      end
      __table.prune { |entries| __live(entries).empty? }
      (__entry(key) || (__table[key.hash] ||= []).push([Perlite.weaken(key)]).last)[1] = value
    end

    def delete(key)
      entry = __entry(key) or return (yield key if block_given?)
      __table[key.hash].delete(entry).last
    end

    def clear
      __table.clear
      self
    end

    private

    def __table = @__table ||= Table.new
    def __live(entries) = entries.reject { |weak, _| Perlite.strengthen(weak).empty? }
    def __entry(key) = __table[key.hash]&.find { |weak, _| Perlite.strengthen(weak).any? { |other| key.eql?(other) } }
  end
end
