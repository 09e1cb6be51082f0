# Zlib's gzip files: a header and a footer around a raw stream.

require "stringio"

module Zlib
  def self.gzip(text, level: nil, strategy: nil)
    writer = GzipWriter.new(StringIO.new("".b), level, strategy)
    writer.mtime = 0
    writer.write(Perlite.string(text).b)
    writer.finish.string
  end

  def self.gunzip(text) = GzipReader.wrap(StringIO.new(Perlite.string(text))) { |reader| reader.read.b }

  class GzipFile
    class Error < Zlib::Error
      attr_reader :input
    end
    %i[NoFooter CRCError LengthError].each { |name| const_set(name, Class.new(Error)) }

    HAS_CHECKSUM, HAS_EXTRA, HAS_NAME, HAS_COMMENT = 2, 4, 8, 16
    private_constant :HAS_CHECKSUM, :HAS_EXTRA, :HAS_NAME, :HAS_COMMENT

    def self.wrap(*arguments, **options)
      file = new(*arguments, **options)
      return file unless block_given?
      begin
        yield file
      ensure
        file.close unless file.closed?
      end
    end

    def to_io = @__io || raise(Error, "closed gzip stream")
    def closed? = @__io.nil?
    def crc = to_io && @__crc
    def level = to_io && @__level
    def os_code = to_io && @__os_code
    def mtime = to_io && Time.at(@__mtime || 0)
    def orig_name = to_io && @__name.dup
    def comment = to_io && @__comment.dup
    def sync = to_io && @__syncs
    def external_encoding = @__external
    def total_in = Zlib.__totals(@__stream)[0]
    def total_out = Zlib.__totals(@__stream)[1]
    def close = finish.tap { |io| io.close if io.respond_to?(:close) }

    def sync=(syncs)
      @__syncs = syncs ? true : false
    end

    def finish
      io = to_io
      __end
      io
    ensure
      @__io = nil
    end

    private

    def __begin(io, stream, options)
      @__io, @__crc, @__size, @__syncs = io, 0, 0, false
      @__stream = stream or raise StreamError, "stream error"
      names = String === options[:encoding] ? options[:encoding].split(":") : [options[:encoding]]
      @__is_encoded = options[:external_encoding] || names[0]
      @__external = Encoding.find(@__is_encoded || Encoding.default_external)
      @__internal = options[:internal_encoding] || names[1]
      @__conversion = options.except(:encoding, :external_encoding, :internal_encoding)
      define_singleton_method(:path) { io.path } if io.respond_to?(:path)
    end

    def __count(text)
      @__crc = Zlib.__crc32(text, @__crc)
      @__size += text.bytesize
    end
  end

  class GzipWriter < GzipFile
    def self.open(path, *arguments, **options, &block) = wrap(File.open(path, "wb"), *arguments, **options, &block)

    def initialize(io, level = nil, strategy = nil, **options)
      @__level, @__os_code = level || DEFAULT_COMPRESSION, OS_CODE
      __begin(io, Zlib.__deflater(@__level, -MAX_WBITS, DEF_MEM_LEVEL, strategy || DEFAULT_STRATEGY), options)
    end

    def mtime=(time)
      @__mtime = __for_header(time) && Integer(time)
    end

    def orig_name=(name)
      @__name = __for_header(Perlite.string(name)[/\A[^\0]*/])
    end

    def comment=(text)
      @__comment = __for_header(Perlite.string(text)[/\A[^\0]*/])
    end

    def pos = to_io && @__size
    alias tell pos
    def <<(item) = tap { write(item) }
    def puts(*items) = Perlite.puts(self, *items)
    def print(*items) = Perlite.print(self, *items)
    def printf(*arguments) = (write(format(*arguments)); nil)
    def putc(character) = character.tap { write(String === character ? character[0] : (Perlite.integer(character) & 255).chr) }

    def write(*items)
      items.sum do |item|
        text = item.to_s
        text = text.encode(@__external, **@__conversion) if @__internal && @__external != Encoding::BINARY
        __deflate(text, @__syncs ? SYNC_FLUSH : NO_FLUSH)
        text.bytesize
      end
    end

    def flush(flush = nil)
      __deflate("", flush || SYNC_FLUSH)
      to_io.flush if to_io.respond_to?(:flush)
      self
    end

    private

    def __for_header(value) = to_io && @__has_begun ? raise(GzipFile::Error, "header is already written") : value

    def __header
      flags = (@__name ? HAS_NAME : 0) | (@__comment ? HAS_COMMENT : 0)
      effort = { BEST_SPEED => 4, BEST_COMPRESSION => 2 }.fetch(@__level, 0)
      start = [0x1F, 0x8B, 8, flags, @__mtime ||= Time.now.to_i, effort, @__os_code].pack("C4VCC")
      [start, *[@__name, @__comment].compact.map { |text| "#{text.b}\0".b }].join
    end

    def __deflate(text, flush)
      to_io.write(__header) unless @__has_begun
      @__has_begun = true
      __count(text)
      output = Zlib.__convert(@__stream, text, flush, -1).last
      to_io.write(output) unless output.empty?
    end

    def __end
      __deflate("", FINISH)
      to_io.write([@__crc, @__size].pack("VV"))
    end
  end

  # What has been inflated waits in a StringIO, which does the reading.
  class GzipReader < GzipFile
    include Enumerable

    def self.open(path, **options, &block) = wrap(File.open(path, "rb"), **options, &block)

    def self.zcat(io, options = {}, &block)
      text = nil
      until io.eof?
        reader = new(io, **options)
        block ? reader.each(&block) : text ? text << reader.read : text = reader.read
        io.pos -= reader.unused&.bytesize || 0
        reader.finish
      end
      text
    end

    def initialize(io, options = {})
      __begin(io, Zlib.__inflater(-MAX_WBITS), options)
      @__input, @__buffer, @__lines, @__taken = "".b, StringIO.new(String.new(encoding: @__external)), 0, 0
      __read_header
    end

    def lineno = to_io && @__lines
    def pos = to_io && @__size - __waiting
    alias tell pos
    def unused = to_io && (@__input.dup if @__is_finished && __waiting == 0 && __check_footer && !@__input.empty?)
    def eof? = !__want(1)
    alias eof eof?
    def getbyte = (@__buffer.getbyte if __want(1))
    def getc = (__converted(@__buffer.getc) if __want(4) || __waiting > 0)
    def readbyte = getbyte || raise(EOFError, "end of file reached")
    def readchar = getc || raise(EOFError, "end of file reached")
    def readline(...) = gets(...) || raise(EOFError, "end of file reached")
    def readlines(...) = each(...).to_a
    def each_byte(&block) = block ? __each(:getbyte, &block) && nil : to_enum(:each_byte)
    def each_char(&block) = block ? __each(:getc, &block) && nil : to_enum(:each_char)
    def each(*rule, **options, &block) = block ? __each(:__line, *rule, **options, &block) : to_enum(:each, *rule, **options)
    alias each_line each
    def ungetbyte(byte) = to_io && @__buffer.ungetbyte(Perlite.integer(byte))
    def ungetc(text) = Integer === text ? ungetbyte(text) : to_io && @__buffer.ungetbyte(Perlite.string(text))
    def gets(...) = __line(...).tap { |line| Perlite.callers_line = line if line }

    def lineno=(count)
      @__lines = Perlite.integer(count)
    end

    def read(length = nil, buffer = nil)
      raise ArgumentError, "negative length #{length} given" if length && (length = Perlite.integer(length)) < 0
      __want(length || Float::INFINITY)
      text = length ? @__buffer.read(length) : __converted(@__buffer.read)
      __check_footer if @__is_finished && __waiting == 0 && (length.nil? || text.nil?)
      buffer ? buffer.replace(text || "").then { buffer if text } : text
    end

    def readpartial(length, buffer = nil)
      raise EOFError, "end of file reached" if Perlite.integer(length) > 0 && eof?
      read([length, __waiting].min, buffer)
    end

    def rewind
      to_io.seek(-@__taken, IO::SEEK_CUR)
      @__stream, @__crc, @__size, @__is_finished, @__is_checked = Zlib.__inflater(-MAX_WBITS), 0, 0, false, false
      @__input, @__lines, @__taken = "".b, 0, 0
      @__buffer.string = String.new(encoding: @__external)
      __read_header
      0
    end

    private

    def __waiting = @__buffer.size - @__buffer.pos
    def __converted(text) = @__internal && text ? text.encode(@__internal, **@__conversion) : text
    def __end = (__check_footer if @__is_finished && __waiting == 0)

    def __each(reader, *rule, **options)
      while (item = __send__(reader, *rule, **options))
        yield item
      end
      self
    end

    # A line that reaches the end of the buffer may go on, so it is read again from a longer one.
    def __line(*rule, **options)
      loop do
        start = to_io && @__buffer.pos
        line = @__buffer.gets(*rule, **options)
        if @__is_finished || !@__buffer.eof?
          line ? @__lines += 1 : __check_footer
          return __converted(line)
        end
        @__buffer.pos = start
        __want(2 * __waiting + 1)
      end
    end

    # Whether so many bytes can be read.
    def __want(count)
      to_io
      __inflate until @__is_finished || __waiting >= count
      __check_footer if @__is_finished && __waiting == 0
      __waiting >= count
    end

    def __inflate
      status, used, output = Zlib.__convert(@__stream, @__input, SYNC_FLUSH, 65_536)
      raise DataError, Zlib.__message(@__stream) || "data error" unless [0, 1, -5].include?(status)
      @__input, @__is_finished = @__input.byteslice(used..), status == 1
      return @__is_finished || __read_more || raise(GzipFile::Error, "unexpected end of file") if output.empty?
      __count(output)
      @__buffer.string = @__buffer.read if @__buffer.pos > 0
      @__buffer.string << output.force_encoding(@__external)
    end

    def __read_more
      more = to_io.respond_to?(:readpartial) ? to_io.readpartial(16_384) : to_io.read(16_384)
      return if more.nil? || more.empty?
      @__taken += more.bytesize
      @__input << more.b
    rescue EOFError
      nil
    end

    def __raw(count, failure = GzipFile::Error, message = "not in gzip format")
      __read_more or raise failure, message while @__input.bytesize < count
      @__input.slice!(0, count)
    end

    def __terminated
      __read_more or raise GzipFile::Error, "not in gzip format" until (length = @__input.index("\0"))
      __raw(length + 1).chop
    end

    def __read_header
      magic, method, flags, @__mtime, effort, @__os_code = __raw(10).unpack("nCCVCC")
      raise GzipFile::Error, "not in gzip format" unless magic == 0x1F8B
      raise GzipFile::Error, "unsupported compression method" unless method == 8
      raise GzipFile::Error, format("unknown flags 0x%02x", flags) if flags >= 32
      @__level = effort.anybits?(4) ? BEST_SPEED : effort.anybits?(2) ? BEST_COMPRESSION : 6
      __raw(__raw(2).unpack1("v")) if flags.anybits?(HAS_EXTRA)
      @__name = __terminated if flags.anybits?(HAS_NAME)
      @__comment = __terminated if flags.anybits?(HAS_COMMENT)
      __raw(2) if flags.anybits?(HAS_CHECKSUM)
    end

    def __check_footer
      return true if @__is_checked
      @__is_checked = true
      crc, size = __raw(8, NoFooter, "footer is not found").unpack("VV")
      raise CRCError, "invalid compressed data -- crc error" unless crc == @__crc
      raise LengthError, "invalid compressed data -- length error" unless size == @__size & 0xFFFF_FFFF
      true
    end
  end
end
