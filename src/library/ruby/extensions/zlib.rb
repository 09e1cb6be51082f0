# Zlib: checksums, and streams that deflate and inflate. The gzip format is in gzip.rb.

module Zlib
  Perlite.adopt(self)

  VERSION = "3.2.2"
  ZLIB_VERSION = "1.3.1"
  BINARY, ASCII, TEXT, UNKNOWN = 0, 1, 1, 2
  NO_COMPRESSION, BEST_SPEED, BEST_COMPRESSION, DEFAULT_COMPRESSION = 0, 1, 9, -1
  DEFAULT_STRATEGY, FILTERED, HUFFMAN_ONLY, RLE, FIXED = 0, 1, 2, 3, 4
  MAX_WBITS, DEF_MEM_LEVEL, MAX_MEM_LEVEL = 15, 8, 9
  NO_FLUSH, SYNC_FLUSH, FULL_FLUSH, FINISH = 0, 2, 3, 4
  %w[MSDOS AMIGA VMS UNIX VMCMS ATARI OS2 MACOS ZSYSTEM CPM TOPS20 WIN32 QDOS RISCOS].each_with_index do |name, code|
    const_set("OS_#{name}", code)
  end
  OS_CODE, OS_UNKNOWN = OS_UNIX, 255

  class Error < StandardError; end
  %i[StreamEnd NeedDict DataError StreamError MemError BufError VersionError InProgressError].each do |name|
    const_set(name, Class.new(Error))
  end

  module_function

  def zlib_version = ZLIB_VERSION.dup
  def crc32(text = nil, start = nil) = Zlib.__checksum(:__crc32, text, start, 0)
  def adler32(text = nil, start = nil) = Zlib.__checksum(:__adler32, text, start, 1)
  def crc_table = Array.new(256) { |byte| Zlib.__crc32(byte.chr, -1) ^ 0xFFFF_FFFF }
  def deflate(...) = Deflate.deflate(...)
  def inflate(...) = Inflate.inflate(...)

  def self.__checksum(function, text, start, first)
    start = Perlite.integer(start || first)
    text.nil? ? first : __send__(function, IO === text ? text.read : text, start)
  end

  class ZStream
    # How much output a block gets at a time, and the statuses that mean more than "go on".
    CHUNK, ENDED, NEEDS_DICTIONARY, STARVED = 16_384, 1, 2, -5
    FAILURES = {
      2 => [NeedDict, "need dictionary"], -2 => [StreamError, "stream error"], -3 => [DataError, "data error"],
      -4 => [MemError, "insufficient memory"], -5 => [BufError, "buffer error"]
    }
    private_constant :CHUNK, :ENDED, :NEEDS_DICTIONARY, :STARVED, :FAILURES

    def total_in = Zlib.__totals(__stream)[0]
    def total_out = Zlib.__totals(__stream)[1]
    def avail_in = @__input.bytesize
    def avail_out = __stream && (@__room || 0)
    def adler = __stream && @__adler
    def data_type = __stream && (@__is_text ? ASCII : BINARY)
    def finished? = __stream && @__is_finished
    alias stream_end? finished?
    def closed? = @__stream.nil?
    alias ended? closed?
    def flush_next_in = @__input.tap { @__input = "".b }
    def flush_next_out(&block) = __take(&block)

    # The buffer grows as it must, so its size is only advice.
    def avail_out=(size)
      @__room = Perlite.integer(size)
    end

    def finish(&block)
      __run("", FINISH, &block)
      __take(&block)
    end

    def close
      __stream
      @__stream = nil
    end
    alias end close

    def reset
      __stream
      __start
      nil
    end

    private

    def initialize_copy(_original) = Perlite.unsupported("copying a Zlib stream")
    def __stream = @__stream || raise(Error, "stream is not ready")

    def __start
      @__stream = __new_stream or raise StreamError, "stream error"
      @__input, @__output, @__is_finished, @__adler, @__is_text = "".b, "".b, false, 1, false
    end

    def __fail(status)
      failure, message = FAILURES.fetch(status)
      raise failure, Zlib.__message(@__stream) || message
    end

    # With a block, what is less than a chunk waits for the end of the stream.
    def __take
      return if block_given? && !@__is_finished
      output, @__output = @__output, "".b
      return output unless block_given?
      yield output
      nil
    end

    def __run(text, flush)
      stream = __stream
      @__input = @__input.empty? ? text.b : @__input << text.b
      until @__is_finished
        status, used, output = Zlib.__convert(stream, @__input, flush, block_given? ? CHUNK : -1)
        __note(@__input.byteslice(0, used), output)
        @__input, @__is_finished = @__input.byteslice(used..), status == ENDED
        @__output = @__output.empty? ? output : @__output << output
        yield @__output.slice!(0, CHUNK) while block_given? && @__output.bytesize >= CHUNK
        next if status == 0 && (output.bytesize >= CHUNK || flush == FINISH) || status == NEEDS_DICTIONARY && __find_dictionary
        break if status == 0 || status == ENDED || status == STARVED && flush != FINISH
        __fail(status)
      end
    end
  end

  class Deflate < ZStream
    def self.deflate(text, level = nil, &block) = new(level).deflate(Perlite.string(text), FINISH, &block)

    def initialize(level = nil, bits = nil, memory = nil, strategy = nil)
      @__settings = [level || DEFAULT_COMPRESSION, bits || MAX_WBITS, memory || DEF_MEM_LEVEL, strategy || DEFAULT_STRATEGY]
      __start
    end

    def deflate(text, flush = nil, &block)
      text.nil? ? __run("", FINISH, &block) : __run(Perlite.string(text), flush || NO_FLUSH, &block)
      __take(&block)
    end

    def <<(text) = tap { text.nil? ? __run("", FINISH) : __run(Perlite.string(text), NO_FLUSH) }
    def flush(flush = nil, &block) = deflate("", flush || SYNC_FLUSH, &block)
    def set_dictionary(text) = text.tap { @__adler = Zlib.__set_dictionary(__stream, text) or __fail(-2) }

    # A strategy only tunes the search for matches, and the stream keeps the one that it began with.
    def params(level, _strategy)
      __run("", SYNC_FLUSH) if total_in > 0
      Zlib.__set_level(__stream, level || DEFAULT_COMPRESSION) or __fail(-2)
      nil
    end

    private

    def __new_stream = Zlib.__deflater(*@__settings)

    def __run(text, flush)
      __fail(-2) if finished? && !text.empty?
      super
    end

    def __note(input, _output)
      @__is_text = input.match?(/\A[^\0-\x06\x0E-\x19\x1C-\x1F]+\z/n) if @__adler == 1
      @__adler = Zlib.__adler32(input, @__adler)
    end
  end

  class Inflate < ZStream
    def self.inflate(text, &block)
      stream = new
      output = stream.inflate(Perlite.string(text), &block)
      stream.finished? ? output : stream.finish(&block)
    end

    def initialize(bits = nil)
      @__bits, @__dictionaries = bits || MAX_WBITS, []
      __start
    end

    def inflate(text, buffer: nil, &block)
      output = finished? && text ? (self << text) && "".b : (__feed(text, &block); __take(&block))
      @__output << flush_next_in if finished?
      buffer && output ? buffer.replace(output) : output
    end

    def <<(text)
      finished? ? @__output << Perlite.string(text || "").b : __feed(text)
      @__output << flush_next_in if finished?
      self
    end

    def add_dictionary(text)
      @__dictionaries << text.dup
      nil
    end

    def set_dictionary(text)
      Zlib.__set_dictionary(__stream, text) or __fail(-3)
      __run("", SYNC_FLUSH)
      text
    end

    def sync(_text) = Perlite.unsupported("Zlib::Inflate#sync")
    def sync_point? = Perlite.unsupported("Zlib::Inflate#sync_point?")

    private

    def __new_stream = Zlib.__inflater(@__bits)
    def __feed(text, &block) = text.nil? ? __run("", FINISH, &block) : __run(Perlite.string(text), SYNC_FLUSH, &block)
    def __note(_input, output) = @__adler = Zlib.__adler32(output, @__adler)
    def __find_dictionary = @__dictionaries.any? { |text| Zlib.__set_dictionary(@__stream, text) }
  end
end

require "perlite/gzip"
