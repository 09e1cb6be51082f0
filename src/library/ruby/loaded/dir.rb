# Dir: listing, making and matching folders. An open one has read all its names.

class Dir
  include Enumerable
  Perlite.adopt(self)

  class << self
    def exist?(path) = File.directory?(path)
    def entries(path, encoding: nil) = __encoded([".".dup, "..".dup, *__children(path)], encoding)
    def children(path, encoding: nil) = __encoded(__children(path), encoding)
    def [](*patterns, **options) = glob(patterns.size == 1 ? patterns[0] : patterns, **options)
    def for_fd(number) = new("/dev/fd/#{Perlite.integer(number)}")
    def fchdir(number, &block) = for_fd(number).chdir(&block)

    def empty?(path)
      File.stat(path).directory? && __children(path).empty?
    end

    def foreach(path, **options, &block)
      return to_enum(:foreach, path, **options) unless block
      entries(path, **options).each(&block)
      nil
    end

    def each_child(path, **options, &block)
      return to_enum(:each_child, path, **options) unless block
      children(path, **options).each(&block)
      nil
    end

    def open(*arguments, **options)
      folder = new(*arguments, **options)
      return folder unless block_given?
      begin
        yield folder
      ensure
        folder.close
      end
    end

    def chdir(path = ENV["HOME"] || ENV["LOGDIR"] || raise(ArgumentError, "HOME/LOGDIR not set"))
      path = File.path(path)
      visitor = Dir.instance_variable_get(:@__visitor)
      raise "conflicting chdir during another chdir block" if visitor && !visitor.equal?(Thread.current)
      return __visit(path, visitor) { yield path } if block_given?
      Perlite.warn("conflicting chdir during another chdir block") if visitor
      __change_to(path)
      0
    end

    def glob(patterns, given_flags = 0, flags: given_flags, base: nil, sort: true, &block)
      raise ArgumentError, "expected true or false as sort: #{sort.inspect}" unless sort == true || sort == false
      found = (Array.try_convert(patterns) || [patterns]).flat_map do |pattern|
        raise ArgumentError, "nul-separated glob pattern is deprecated" if String === pattern && pattern.b.include?("\0")
        __glob(pattern, flags, base || "")
      end
      return found unless block
      found.each(&block)
      nil
    end

    def __encoded(names, encoding)
      names.each { |name| name.force_encoding(encoding) } if encoding
      names.map! { |name| Perlite.from_outside(name) }
    end

    private

    def __visit(path, outer_visitor)
      before = pwd
      __change_to(path)
      begin
        Dir.instance_variable_set(:@__visitor, Thread.current)
        yield
      ensure
        Dir.instance_variable_set(:@__visitor, outer_visitor)
        __change_to(before)
      end
    end
  end

  def initialize(path, encoding: nil)
    @__path, @__encoding, @__position = File.path(path).dup, encoding, 0
    @__names = Dir.entries(@__path, encoding:)
    @__home = File.absolute_path(@__path)
  end

  def path = @__path.dup
  alias to_path path
  def inspect = "#<#{self.class}:#{path}>"
  def children = each_child.to_a
  def chdir(&block) = block ? Dir.chdir(@__home) { block.call } : Dir.chdir(@__home)

  def fileno
    __names
    (@__descriptor ||= File.new(@__home)).fileno
  end

  def read
    name = __names[@__position] or return
    @__position += 1
    name.dup
  end

  def tell
    __names
    @__position
  end
  alias pos tell

  def seek(position)
    __names
    @__position = Perlite.integer(position)
    self
  end

  def pos=(position)
    seek(position)
    position
  end

  def rewind
    seek(0)
    @__names = Dir.exist?(@__home) ? Dir.entries(@__home, encoding: @__encoding) : []
    self
  end

  def each
    return to_enum(:each) unless block_given?
    rewind
    while (name = read)
      yield name
    end
    self
  end

  def each_child
    return to_enum(:each_child) unless block_given?
    each { |name| yield name unless name.b in "." | ".." }
  end

  def close
    @__descriptor&.close
    @__names = nil
  end

  private def __names = @__names || raise(IOError, "closed directory")
end
