# Pathname: a path as a value. Working on the name touches no file; the rest hands the name to File and Dir.

class Pathname
  VERSION = "0.4.0"
  SEPARATOR_PAT = %r{/}

  class << self
    def getwd = new(Dir.getwd)
    alias pwd getwd

    def glob(*arguments, **options, &block)
      found = Dir.glob(*arguments, **options).map { |name| new(name) }
      return found unless block
      found.each(&block)
      nil
    end

    def mktmpdir
      require "tmpdir"
      block_given? ? Dir.mktmpdir { |folder| yield new(folder) } : new(Dir.mktmpdir)
    end
  end

  def initialize(path)
    path = Perlite.string(!(String === path) && path.respond_to?(:to_path) ? path.to_path : path)
    raise ArgumentError, "pathname contains null byte" if path.include?("\0")
    @path = path.dup
  end

  def freeze
    @path.freeze
    super
  end

  def to_s = @path.dup
  alias to_path to_s
  def inspect = "#<Pathname:#{@path}>"
  def hash = @path.hash
  def ==(other) = Pathname === other && other.to_s == @path
  alias === ==
  alias eql? ==
  def <=>(other) = (@path.tr("/", "\0") <=> other.to_s.tr("/", "\0") if Pathname === other)

  def absolute? = @path.start_with?("/")
  def relative? = !absolute?
  def root? = absolute? && @path.count("/") == @path.size
  def parent = self + ".."
  def sub_ext(extension) = self.class.new(@path.sub(%r{(?<=[^/.])\.[^/.]*/*\z}, "") + extension)

  def sub(*arguments, &block)
    return self.class.new(@path.sub(*arguments)) unless block
    changed = @path.sub(*arguments) do |text|
      block.binding.eval("proc { $~ = _1 }").call($~) if block.source_location
      yield text
    end
    self.class.new(changed)
  end

  def each_filename(&block)
    return to_enum(:each_filename) unless block
    __names.each(&block)
    nil
  end

  def ascend
    return to_enum(:ascend) unless block_given?
    yield self
    rest = @path
    while (rest = __without_last(rest)) && !rest.empty?
      yield self.class.new(__without_slashes(rest))
    end
  end

  def descend(&block)
    return to_enum(:descend) unless block
    ascend.reverse_each(&block)
    nil
  end

  def cleanpath(considers_links = false)
    names = __names - ["."]
    __from(considers_links ? __tidied(names) : __resolved(names))
  end

  def +(other)
    right = Pathname === other ? other.to_s : Pathname.new(other).to_s
    return Pathname.new(right) if right.start_with?("/")
    left = @path
    # Each `..` at the start of the right side takes a name from the left, while that has one to give.
    loop do
      right = right.sub(%r{\A(?:\.(?:/+|\z))+}, "")
      above = __without_last(left) or break
      name = File.basename(left)
      break unless name == "." || name != ".." && right.match?(%r{\A\.\.(?:/|\z)})
      right = right.sub(%r{\A\.\./*}, "") unless name == "."
      left = above
    end
    right = right.sub(%r{\A(?:\.\.?(?:/+|\z))+}, "") if left.match?(%r{\A/+\z})
    return Pathname.new(left.empty? ? "." : __without_slashes(left)) if right.empty?
    Pathname.new(left.empty? ? right : File.join(__without_slashes(left), right))
  end
  alias / +

  def join(*parts) = parts.empty? ? self : [self, *parts].reverse.map { Pathname(it) }.inject { |right, left| left + right }

  def relative_path_from(base)
    own, base = cleanpath, Pathname(base).cleanpath
    if own.absolute? != base.absolute?
      raise ArgumentError, "different prefix: #{own.to_s[%r{\A/?}].inspect} and #{base.to_s.inspect}"
    end
    down, up = [own, base].map { |path| path.each_filename.to_a - ["."] }
    shared = down.zip(up).take_while { |left, right| left == right }.size
    raise ArgumentError, "base_directory has ..: #{base.to_s.inspect}" if up.drop(shared).include?("..")
    names = [".."] * (up.size - shared) + down.drop(shared)
    Pathname.new(names.empty? ? "." : names.join("/"))
  end

  %i[basename dirname expand_path realpath realdirpath readlink].each do |name|
    define_method(name) { |*arguments| self.class.new(File.public_send(name, @path, *arguments)) }
  end

  %i[
    atime birthtime ctime mtime ftype stat lstat extname size size? blockdev? chardev? directory? executable?
    executable_real? exist? file? grpowned? owned? pipe? readable? readable_real? setgid? setuid? socket? sticky? symlink?
    world_readable? world_writable? writable? writable_real? zero?
  ].each { |name| define_method(name) { File.public_send(name, @path) } }

  %i[chmod lchmod chown lchown utime lutime].each do |name|
    define_method(name) { |*arguments| File.public_send(name, *arguments, @path) }
  end

  def open(...) = File.open(@path, ...)
  def read(...) = File.read(@path, ...)
  def binread(...) = File.binread(@path, ...)
  def readlines(...) = File.readlines(@path, ...)
  def each_line(...) = File.foreach(@path, ...)
  def write(...) = File.write(@path, ...)
  def binwrite(...) = File.binwrite(@path, ...)
  def sysopen(...) = IO.sysopen(@path, ...)
  def rename(target) = File.rename(@path, target)
  def truncate(length) = File.truncate(@path, length)
  def make_link(original) = File.link(original, @path)
  def make_symlink(original) = File.symlink(original, @path)
  def split = File.split(@path).map { |name| self.class.new(name) }
  def fnmatch(pattern, *flags) = File.fnmatch(pattern, @path, *flags)
  def fnmatch?(...) = fnmatch(...)
  def empty? = directory? ? Dir.empty?(@path) : File.empty?(@path)
  def mkdir(...) = Dir.mkdir(@path, ...)
  def rmdir = Dir.rmdir(@path)
  def opendir(&block) = Dir.open(@path, &block)
  def entries = Dir.entries(@path).map { |name| self.class.new(name) }
  def each_child(with_folder = true, &block) = children(with_folder).each(&block)
  def each_entry = block_given? ? Dir.foreach(@path) { |name| yield self.class.new(name) } : to_enum(:each_entry)

  def children(with_folder = true)
    Dir.children(@path).map { |name| self.class.new(with_folder && @path != "." ? File.join(@path, name) : name) }
  end

  def glob(pattern, flags = 0, &block)
    found = Dir.glob(pattern, flags, base: @path).map { |name| self + name }
    return found unless block
    found.each(&block)
    nil
  end

  def mountpoint?
    own, above = lstat, parent.lstat
    own.dev != above.dev || own.ino == above.ino
  rescue Errno::ENOENT
    false
  end

  def unlink
    Dir.unlink(@path)
  rescue Errno::ENOTDIR
    File.unlink(@path)
  end
  alias delete unlink

  def mkpath(mode: nil)
    ascend.take_while { |path| !path.directory? }.reverse_each do |path|
      path.mkdir(*mode)
      path.chmod(mode) if mode
    rescue SystemCallError
      raise unless path.directory?
    end
    self
  end

  def rmtree(**options)
    require "fileutils"
    FileUtils.rm_rf(@path, **options)
    self
  end

  def find(ignore_error: true)
    return to_enum(:find, ignore_error:) unless block_given?
    require "find"
    Find.find(@path, ignore_error:) { |name| yield self.class.new(@path == "." ? name.delete_prefix("./") : name) }
  end

  private

  def __names = @path.b.split("/").filter_map { |name| name.force_encoding(@path.encoding) unless name.empty? }
  def __without_slashes(path) = path.sub(%r{(?<=.)/+\z}m, "")
  def __from(names) = self.class.new(absolute? ? "/#{names.join("/")}" : names.empty? ? "." : names.join("/"))

  # All before the last name, or nil if there is no name.
  def __without_last(path)
    path = __without_slashes(path)
    path[0, (path.rindex("/") || -1) + 1] unless path.empty? || path.end_with?("/")
  end

  def __resolved(names)
    names.each_with_object([]) do |name, kept|
      next kept << name unless name == ".."
      kept.empty? || kept.last == ".." ? (kept << name unless absolute?) : kept.pop
    end
  end

  # A name may be a link, so `..` stays, and so does an ending that asks for a folder.
  def __tidied(names)
    names = names.drop_while { |name| name == ".." } if absolute?
    return names if names.empty? || names.last == ".."
    File.basename(@path) == "." ? names << "." : @path.end_with?("/") ? names << "" : names
  end
end
