# The methods of IO that join streams: pipes, commands, copying, reopening and waiting.

module Perlite::Pipes
  CHUNK = 1 << 16
  WAYS_TO_WAIT = {
    r: IO::READABLE, read: IO::READABLE, readable: IO::READABLE, w: IO::WRITABLE, write: IO::WRITABLE,
    writable: IO::WRITABLE, rw: IO::READABLE | IO::WRITABLE, read_write: IO::READABLE | IO::WRITABLE,
    readable_writable: IO::READABLE | IO::WRITABLE
  }.freeze
  OPTIONS_OF_STREAMS = %i[
    mode flags encoding external_encoding internal_encoding binmode textmode autoclose invalid undef replace fallback xml
    newline crlf_newline cr_newline lf_newline universal_newline
  ].freeze

  class << self
    def pipe(kind, external = nil, internal = nil, binmode: false, **options)
      reader, writer = ends = Perlite.pipe(kind)
      ends.each(&:binmode) if binmode
      reader.set_encoding(external, internal, **options) if external || !binmode
      return ends unless block_given?
      begin
        yield reader, writer
      ensure
        ends.each(&:close)
      end
    end

    def popen(kind, *arguments, **options)
      environment = IO.try_convert(arguments[0]) ? nil : Hash.try_convert(arguments[0])
      arguments.shift if environment
      options = arguments.pop.merge(options) if arguments.size > 1 && Hash === arguments.last
      raise ArgumentError, "wrong number of arguments (given #{arguments.size}, expected 1..2)" unless arguments.size in 1..2
      command, mode = arguments
      io = start(kind, environment, command, mode || options[:mode] || "r", options.except(:mode))
      return io unless block_given?
      return Perlite.end_after { yield nil } unless io
      begin
        yield io
      ensure
        io.close
      end
    end

    def copy(source, target, length = nil, offset = nil)
      raise ArgumentError, "cannot specify src_offset for non-IO" if offset && !IO.try_convert(source) && is_stream?(source, :read)
      opened(source, "rb", :read) do |input|
        opened(target, "wb", :write) do |output|
          input.read(0) if IO === input
          raise IOError, "not opened for writing" if IO === output && output.__flags == File::RDONLY && !output.pid
          pump(input, output, length && Perlite.integer(length), offset)
        end
      end
    end

    def reopen(io, target, mode = nil, **options)
      Perlite.check(io)
      other = IO.try_convert(target) if mode.nil? && options.empty?
      if other
        raise IOError, "closed stream" if io.closed?
        io.__reopen(other)
      else
        File.open(Perlite.path(target), mode || (io.__flags unless options[:mode]), **options) { |file| io.__reopen(file) }
      end
      io
    end

    def wait(io, *arguments)
      if arguments.size == 2 && arguments.none?(Symbol)
        raise ArgumentError, "Events must be positive integer!" unless Perlite.integer(arguments[0]) > 0
        return ready_events(io, *arguments)
      end
      ways, timeouts = arguments.partition { |argument| Symbol === argument }
      raise ArgumentError, "timeout given more than once" if timeouts.size > 1
      events = ways.map { |way| WAYS_TO_WAIT.fetch(way) { raise ArgumentError, "unsupported mode: #{way}" } }
      io if ready_events(io, events.inject(:|) || IO::READABLE, timeouts[0])
    end

    # Advice may be ignored, once it has been checked.
    def advise(io, advice, offset = 0, length = 0)
      raise TypeError, "wrong argument type #{advice.class} (expected Symbol)" unless Symbol === advice
      [offset, length].each { |number| Perlite.integer(number || 0) }
      raise IOError, "closed stream" if io.closed?
      return if %i[normal sequential random willneed dontneed noreuse].include?(advice)
      raise NotImplementedError, "Unsupported advice: #{advice.inspect}"
    end

    private

    def ready_events(io, events, timeout)
      kinds = [IO::READABLE, IO::WRITABLE, IO::PRIORITY]
      ready = IO.select(*kinds.map { |kind| [io] if events.anybits?(kind) }, timeout) or return
      kinds.zip(ready).sum { |kind, found| found.empty? ? 0 : kind }
    end

    # Gives nil in the child of a fork.
    def start(kind, environment, command, mode, options)
      mode = Perlite.try_convert(mode, Integer, :to_int) || Perlite.string(mode)
      reads, writes = directions_of(mode)
      reader, child_output = Perlite.pipe(IO) if reads
      child_input, writer = Perlite.pipe(IO) if writes
      redirections = { in: child_input, out: child_output }.compact
      child = command == "-" ? fork_with(redirections) : spawn(environment, command, options, redirections)
      return unless child
      ours, reader = reader || writer, nil
      writer, other = nil, (writer if reads)
      serve(kind, ours, other, child, mode, options)
    ensure
      [reader, writer, child_input, child_output].each { |io| io&.close }
    end

    def directions_of(mode)
      return [mode & 3 != File::WRONLY, mode & 3 != File::RDONLY] if Integer === mode
      letters = mode[/\A[rwa][^:]*/] or raise ArgumentError, "invalid access mode #{mode}"
      [letters.match?(/\Ar|\+/), letters.match?(/\A[wa]|\+/)]
    end

    def fork_with(redirections)
      child = Process.fork and return child
      STDIN.reopen(redirections[:in]) if redirections[:in]
      STDOUT.reopen(redirections[:out]) if redirections[:out]
      STDOUT.sync = true
      nil
    end

    def spawn(environment, command, options, redirections)
      words = Array.try_convert(command)&.dup
      environment = words.shift if words && Hash === words.first
      options = words.pop.merge(options) if words && Hash === words.last
      words[0] = [words[0], words[0]] if words && !Array.try_convert(words[0])
      Process.spawn(*[environment].compact, *(words || [command]), redirections.merge(options.except(*OPTIONS_OF_STREAMS)))
    end

    # The stream takes over the descriptor of one end, with the encodings that were asked for.
    def serve(kind, ours, writer, child, mode, options)
      mode = Integer === mode ? (File::RDONLY unless mode & 3 == File::WRONLY) : mode.sub(/\A[^:]*/) do |letters|
        "#{writer ? "r" : letters[0].tr("a", "w")}#{letters.delete("^bt")}"
      end
      ours.autoclose = false
      io = kind.for_fd(ours.fileno, mode, **options.slice(*OPTIONS_OF_STREAMS))
      io.__serve(child, writer)
      io.sync = true
      io
    end

    def is_stream?(given, method) = !given.respond_to?(:to_path) && (given.respond_to?(method) || given.respond_to?(:readpartial))

    def opened(given, mode, method, &block)
      return yield given if IO === given || is_stream?(given, method)
      io = IO.try_convert(given) and return yield io
      File.open(Perlite.path(given), mode, &block)
    end

    def pump(input, output, length, offset)
      copied = 0
      while (length.nil? || copied < length) && (chunk = next_chunk(input, length ? [length - copied, CHUNK].min : CHUNK, offset && offset + copied))
        output.write(IO === output && output.external_encoding ? chunk.force_encoding(output.external_encoding) : chunk)
        output.flush if IO === output
        copied += chunk.bytesize
      end
      copied
    end

    def next_chunk(input, size, offset)
      return input.pread(size, offset) if offset
      buffer = "".b
      buffer if input.respond_to?(:readpartial) ? input.readpartial(size, buffer) : input.read(size, buffer)
    rescue EOFError
      nil
    end
  end
end
