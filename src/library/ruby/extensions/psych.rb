# What `psych.so` defines. The rest of Psych is an installed Ruby's own.

module Psych
  def self.libyaml_version = [0, 2, 5]

  require "psych/syntax_error"

  class Parser
    Perlite.adopt(self)

    ANY, UTF8, UTF16LE, UTF16BE = 0, 1, 2, 3

    def mark = Mark.new(@__index || 0, @__line || 0, @__column || 0)

    # Psych 5 replaces this with a method of its own, which calls the one below. The alias saves it a warning.
    def parse(source, path = source.respond_to?(:path) ? source.path : "<unknown>") = __parse_source(source, path, @handler)
    alias parse parse

    private

    # The handler comes first from Psych 5.3, and last before it.
    def _native_parse(*arguments)
      is_handler_first = (VERSION.split(".").map(&:to_i) <=> [5, 3]) >= 0
      __parse_source(*(is_handler_first ? arguments.rotate : arguments))
    end

    def __parse_source(source, path, handler)
      text = source.respond_to?(:read) ? source.read : Perlite.string(source)
      text = text.encode(Encoding::UTF_8) unless text.ascii_only? || [Encoding::UTF_8, Encoding::BINARY].include?(text.encoding)
      __parse(handler, text, path)
      self
    end
  end

  class Handler
  end

  class Emitter < Handler
    Perlite.adopt(self)

    def initialize(io, options = nil)
      @__io = io
      self.indentation, self.line_width, self.canonical = options ? [options.indentation, options.line_width, options.canonical] : [2, 0, false]
    end

    def indentation = @__indentation
    def line_width = @__line_width
    def canonical = @__canonical

    def indentation=(count)
      @__indentation = (2..9).cover?(count = Perlite.integer(count)) ? count : 2
    end

    def line_width=(width)
      @__line_width = [Perlite.integer(width), -1].max
    end

    def canonical=(is_on)
      @__canonical = is_on == true
    end
  end

  class ClassLoader
    private def path2class(path)
      path.split("::").inject(Object) do |home, name|
        raise ArgumentError, "undefined class/module #{path}" unless name.match?(/\A[[:upper:]]\w*\z/) && home.const_defined?(name, home == Object)
        home.const_get(name).tap { |found| raise TypeError, "#{path} does not refer to class/module" unless Module === found }
      end
    end
  end

  module Visitors
    class Visitor
    end

    class ToRuby < Visitor
      private def build_exception(kind, message)
        kind.allocate.tap { |error| error.instance_variable_set(:@__message, message) }
      end
    end

    class YAMLTree < Visitor
      private def private_iv_get(object, name) = object.instance_variable_get(name == "mesg" ? :@__message : "@__#{name}")
    end
  end
end
