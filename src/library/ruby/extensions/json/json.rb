# JSON: its functions, its options, and `to_json` for the core classes. Reading and writing the text are native.

module JSON
  Perlite.adopt(self)

  VERSION = "2.18.0"
  JSON_LOADED = true
  NaN = Float::NAN
  Infinity = Float::INFINITY
  MinusInfinity = -Infinity
  PRETTY = { indent: "  ", space: " ", object_nl: "\n", array_nl: "\n" }.freeze
  NO_OPTIONS = {}.freeze
  private_constant :PRETTY, :NO_OPTIONS

  autoload :GenericObject, "json/generic_object"

  class JSONError < StandardError
  end

  class ParserError < JSONError
    attr_reader :line, :column
  end

  class NestingError < ParserError
  end

  class GeneratorError < JSONError
    attr_reader :invalid_object

    def initialize(message, invalid_object = nil)
      super(message)
      @invalid_object = invalid_object
    end

    def detailed_message(...) = invalid_object.nil? ? super : "#{super}\nInvalid object: #{invalid_object.inspect}"
  end

  # Text that is JSON already, and is written as it is.
  Fragment = Struct.new(:json) do
    def initialize(json) = super(Perlite.string(json))
    def to_json(*) = json
  end

  module Ext
    class Parser
      def self.parse(source, options = nil) = JSON.__parse(source, options ? native_options(options) : NO_OPTIONS)

      def initialize(source, options = nil)
        @source, @options = Perlite.string(source), options
      end

      def source = @source.dup
      def parse = Parser.parse(@source, @options)

      class << self
        private

        # Every option that replaces a value becomes part of one proc.
        def native_options(options)
          options = Perlite.table(options)
          steps = [container_step(options), addition_step(options), options[:on_load]].compact
          options.merge(on_load: steps.inject(:>>), on_decimal: decimal_maker(options[:decimal_class]))
        end

        def decimal_maker(kind)
          return if kind.nil? || kind == Float
          maker = %i[try_convert new].find { |name| kind.respond_to?(name) }
          maker ? kind.method(maker) : Kernel.method(kind.name.split("::").last)
        end

        def container_step(options)
          object_class, array_class = options.values_at(:object_class, :array_class)
          return unless object_class || array_class
          lambda do |value|
            next value.each_with_object(object_class.new) { |(key, item), made| made[key] = item } if object_class && Hash === value
            array_class && Array === value ? value.each_with_object(array_class.new) { |item, made| made << item } : value
          end
        end

        def addition_step(options)
          return if options.fetch(:create_additions, false) == false
          if options[:symbolize_names]
            raise ArgumentError, "options :symbolize_names and :create_additions cannot be  used in conjunction"
          end
          lambda do |value|
            kind = class_named_by(value, options)
            is_creatable = kind.respond_to?(:json_creatable?) ? kind.json_creatable? : kind.respond_to?(:json_create)
            is_creatable ? kind.json_create(value) : value
          end
        end

        def class_named_by(value, options)
          return options[:match_string]&.find { |pattern, _| pattern.match?(value) }&.last if String === value
          path = value[JSON.create_id] if value.is_a?(options[:object_class] || Hash)
          Object.const_get(path) if path
        rescue NameError => error
          raise ArgumentError, "can't get const #{path}: #{error}"
        end
      end
    end

    module Generator
      class State
        TEXTS = %i[indent space space_before object_nl array_nl].freeze
        SWITCHES = %i[allow_nan ascii_only script_safe strict].freeze
        SETTINGS = [*TEXTS, :as_json, :allow_nan, :ascii_only, :max_nesting, :script_safe, :strict, :depth, :buffer_initial_length].freeze
        private_constant :TEXTS, :SWITCHES, :SETTINGS

        def self.from_state(given) = State === given ? given : new(Hash === given ? given : nil)
        def self.generate(value, options, out) = new(options).generate(value, out)

        def initialize(options = nil)
          @__max_nesting, @__depth = 100, 0
          configure(options) if options
        end

        TEXTS.each do |name|
          field = :"@__#{name}"
          define_method(name) { instance_variable_get(field) || "" }
          define_method("#{name}=") do |text|
            raise TypeError, "wrong argument type #{text.class} (expected String)" if text && !(String === text)
            instance_variable_set(field, text && text.dup.freeze)
          end
        end

        SWITCHES.each do |name|
          field = :"@__#{name}"
          [name, "#{name}?"].each { |reader| define_method(reader) { instance_variable_get(field) || false } }
          define_method("#{name}=") { |is_on| instance_variable_set(field, !!is_on) }
        end
        alias escape_slash script_safe
        alias escape_slash? script_safe?
        alias escape_slash= script_safe=

        def as_json = @__as_json || false
        def max_nesting = @__max_nesting
        def check_circular? = max_nesting != 0
        def depth = @__depth
        def buffer_initial_length = @__buffer_initial_length || 1024

        def as_json=(converter)
          @__as_json = converter && converter.to_proc
        end

        def max_nesting=(limit)
          @__max_nesting = Perlite.integer(limit || 0)
        end

        def depth=(depth)
          @__depth = Perlite.integer(depth || 0)
        end

        def buffer_initial_length=(length)
          @__buffer_initial_length = length if length && length > 0
        end

        def configure(options)
          table = Hash.try_convert(options) || (options.to_h if options.respond_to?(:to_h))
          raise TypeError, "can't convert #{options.class} into Hash" unless table
          table.each { |name, value| __send__(:"#{name}=", value) if name == :escape_slash || SETTINGS.include?(name) }
          self
        end
        alias merge configure

        def to_h = SETTINGS.to_h { |name| [name, __send__(name)] }
        alias to_hash to_h
        def [](name) = respond_to?(name) ? __send__(name) : instance_variable_get("@#{name}")

        def []=(name, value)
          respond_to?("#{name}=") ? __send__("#{name}=", value) : instance_variable_set("@#{name}", value)
        end

        def generate(value, out = nil)
          text = JSON.__generate(value, frozen? ? dup : self)
          out ? out.tap { out.write(text) } : text
        end

        # The text of a value that is not plain, which is at this depth.
        def __text_of(value, depth)
          return value.json if Fragment === value
          __at_depth(depth) do
            next __converted(value) if strict? || Float === value
            text = value.respond_to?(:to_json) ? value.to_json(self) : JSON.__to_json(value.to_s, self)
            String === text ? text : raise(TypeError, "wrong argument type #{text.class} (expected String)")
          end
        end

        def __key_of(key, _depth)
          key = as_json.call(key, true) if strict? && as_json && !(String === key)
          raise GeneratorError.new("#{key.class} not allowed as object key in JSON", key) if strict? && !(key in String | Symbol)
          key.to_s
        end

        def __in_utf8(text, _depth)
          unless [Encoding::UTF_8, Encoding::US_ASCII].include?(text.encoding)
            relabelled = text.dup.force_encoding(Encoding::UTF_8)
            return text.encoding == Encoding::BINARY && relabelled.valid_encoding? ? relabelled : text.encode(Encoding::UTF_8)
          end
          raise GeneratorError.new("source sequence is illegal/malformed utf-8", text)
        rescue EncodingError => error
          raise GeneratorError.new(error.message, text)
        end

        private

        def __at_depth(depth)
          outer, @__depth = @__depth, depth
          yield
        ensure
          @__depth = outer
        end

        # A strict state takes only what JSON has a form for, or what `as_json` makes into that.
        def __converted(value)
          converted = strict? && as_json ? as_json.call(value, false) : value
          is_plain = [NilClass, TrueClass, FalseClass, Integer, Float, String, Symbol, Array, Hash, Fragment].include?(converted.class)
          raise GeneratorError.new("#{converted} not allowed in JSON", converted) if !is_plain || converted.equal?(value)
          JSON.__generate(converted, self)
        end
      end

      module GeneratorMethods
        module Object
          def to_json(state = nil, *) = JSON.__to_json(to_s, State.from_state(state))
        end

        %i[Array FalseClass Float Hash Integer NilClass String TrueClass].each do |name|
          const_set(name, Module.new { def to_json(state = nil, *) = JSON.__to_json(self, State.from_state(state)) })
        end

        constants.each { |name| ::Object.const_get(name).include(const_get(name)) }
      end
    end
  end

  Parser = Ext::Parser
  State = Ext::Generator::State

  # Options for both directions, given once. Its block converts the values that JSON has no form for.
  class Coder
    def initialize(options = nil, &converter)
      @options = { **options, strict: true }
      @state = State.new(converter ? @options.merge(as_json: converter) : @options).freeze
    end

    def dump(value, out = nil) = @state.generate(value, out)
    alias generate dump
    def load(source) = JSON.parse(source, @options)
    alias parse load
    def load_file(path) = JSON.load_file(path, @options)
  end

  @load_default_options = { allow_nan: true, allow_blank: true, create_additions: nil }
  @unsafe_load_default_options = { max_nesting: false, allow_nan: true, allow_blank: true, create_additions: true }
  @dump_default_options = { max_nesting: false, allow_nan: true }

  class << self
    attr_accessor :load_default_options, :unsafe_load_default_options, :dump_default_options

    def parser = Parser
    def generator = Ext::Generator
    def state = State
    def const_missing(name) = name == :PRETTY_STATE_PROTOTYPE ? State.new(PRETTY) : super
    def create_id = @create_id || "json_class"
    def [](value, options = nil) = value.respond_to?(:to_str) ? parse(value.to_str, options) : generate(value, options)

    def create_id=(name)
      @create_id = name.dup.freeze
    end

    def __load(source, visitor, options, defaults)
      visitor, options = nil, visitor if Hash === visitor && options.nil?
      options = { **defaults, **options }
      options[:on_load] = visitor.to_proc if visitor
      source = source.to_io if !source.respond_to?(:to_str) && source.respond_to?(:to_io)
      source = source.respond_to?(:to_str) ? source.to_str : (source.respond_to?(:read) ? source.read : source)
      parse(options[:allow_blank] && (source.nil? || source.empty?) ? "null" : source, options)
    end
  end

  module_function

  def parse(source, options = nil) = Parser.parse(source, options)
  def parse!(source, options = nil) = Parser.parse(source, { max_nesting: false, allow_nan: true, **options })
  def load_file(path, options = nil) = JSON.parse(File.read(path, encoding: Encoding::UTF_8), options)
  def load_file!(path, options = nil) = JSON.parse!(File.read(path, encoding: Encoding::UTF_8), options)
  def load(source, visitor = nil, options = nil) = JSON.__load(source, visitor, options, JSON.load_default_options)

  def unsafe_load(source, visitor = nil, options = nil)
    JSON.__load(source, visitor, options, JSON.unsafe_load_default_options)
  end

  def generate(value, options = nil) = (State === options ? options : State.new(options)).generate(value)

  def pretty_generate(value, options = nil)
    (State === options ? options : State.new(PRETTY).configure(options || NO_OPTIONS)).generate(value)
  end

  def dump(value, *arguments)
    options = Hash === arguments.last ? arguments.pop : nil
    out = arguments.shift if arguments[0].nil? || arguments[0].respond_to?(:write) || arguments[0].respond_to?(:to_io)
    options = { **JSON.dump_default_options, **({ max_nesting: arguments[0] } if arguments[0]), **options }
    State.new(options).generate(value, out.respond_to?(:to_io) ? out.to_io : out)
  rescue NestingError
    raise ArgumentError, "exceed depth limit"
  end

  alias fast_generate generate
  alias unparse generate
  alias pretty_unparse pretty_generate
  alias restore load
  module_function :fast_generate, :unparse, :pretty_unparse, :restore
end

module Kernel
  private

  def JSON(value, options = nil) = JSON[value, options]
  def j(*values) = values.each { |value| puts JSON.generate(value, JSON.dump_default_options) } && nil
  def jj(*values) = values.each { |value| puts JSON.pretty_generate(value, JSON.dump_default_options) } && nil
end
