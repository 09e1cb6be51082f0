# Warning: where warnings go, and which kinds are wanted.

module Warning
  @wanted = { deprecated: $VERBOSE || false, experimental: true, performance: false, strict_unused_block: false }

  class << self
    def categories = @wanted.keys

    def [](category)
      raise TypeError, "wrong argument type #{Perlite.kind_name(category)} (expected Symbol)" unless Symbol === category
      @wanted.fetch(category) { raise ArgumentError, "unknown category: #{category}" }
    end

    def []=(category, is_wanted)
      self[category]
      @wanted[category] = is_wanted ? true : false
    end
  end

  def warn(message, category: nil)
    raise TypeError, "wrong argument type #{Perlite.kind_name(message)} (expected String)" unless String === message
    raise Encoding::CompatibilityError, "ASCII incompatible encoding: #{message.encoding}" unless message.encoding.ascii_compatible?
    $stderr.write(message) if category.nil? || Warning[category]
    nil
  end

  extend self
end
