# File: opening one, asking about it, and working on paths.

class File < IO
  SEPARATOR = Separator = "/".freeze
  ALT_SEPARATOR = nil
  PATH_SEPARATOR = ":".freeze
  NULL = "/dev/null".freeze
  FNM_PATHNAME, FNM_DOTMATCH, FNM_CASEFOLD, FNM_EXTGLOB = 2, 4, 8, 16
  Perlite.open_flags.each { |name, flag| const_set(name, flag) }

  class Stat
    attr_reader :mode, :size, :ino, :nlink, :uid, :gid

    def initialize(path, follows = true)
      fields = Perlite.status(path = Perlite.path(path), follows)
      raise SystemCallError.new("@ rb_file_s_stat - #{path}", fields) if Integer === fields
      @mode, @size, *@times, @ino, @nlink, @uid, @gid = fields
    end

    def ftype
      { 8 => "file", 4 => "directory", 10 => "link", 2 => "characterSpecial", 6 => "blockSpecial", 1 => "fifo",
        12 => "socket" }[mode >> 12]
    end

    def file? = ftype == "file"
    def directory? = ftype == "directory"
    def symlink? = ftype == "link"
    def zero? = size == 0
    %i[atime mtime ctime].each_with_index { |name, index| define_method(name) { Time.at(0, @times[index], :nsec) } }
  end

  class << self
    def open(*arguments, **options)
      file = new(*arguments, **options)
      return file unless block_given?
      begin
        yield file
      ensure
        file.close
      end
    end

    def stat(path) = Stat.new(path)
    def lstat(path) = Stat.new(path, false)
    def exist?(path) = Array === Perlite.status(Perlite.path(path), true)
    def file?(path) = exist?(path) && stat(path).file?
    def directory?(path) = exist?(path) && stat(path).directory?
    def symlink?(path) = Array === Perlite.status(Perlite.path(path), false) && lstat(path).symlink?
    def zero?(path) = file?(path) && size(path) == 0
    alias empty? zero?
    def size?(path) = (size(path).nonzero? if exist?(path))
    def readable?(path) = Perlite.accessible?(Perlite.path(path), 4)
    def writable?(path) = Perlite.accessible?(Perlite.path(path), 2)
    def executable?(path) = Perlite.accessible?(Perlite.path(path), 1)
    def ftype(path) = lstat(path).ftype
    %i[size atime mtime ctime].each { |name| define_method(name) { |path| stat(path).__send__(name) } }

    def delete(*paths) = paths.each { |path| Perlite.remove(Perlite.path(path)) }.size
    alias unlink delete
    def chmod(mode, *paths) = paths.each { |path| Perlite.change_mode(Perlite.path(path), mode) }.size
    def rename(from, to) = (Perlite.rename(Perlite.path(from), Perlite.path(to)); 0)
    def symlink(target, link) = (Perlite.symlink(Perlite.path(target), Perlite.path(link)); 0)
    def readlink(path) = Perlite.read_link(Perlite.path(path))
    def realpath(path, base = nil) = Perlite.real_path(expand_path(path, base))
    def truncate(path, length) = open(path, "r+") { |file| file.truncate(length) }

    def path(path) = Perlite.path(path)
    def split(path) = [dirname(path), basename(path)]
    def extname(path) = basename(path).sub(/\A\.+/, "")[/\.[^.]*\z/] || ""
    def absolute_path?(path) = Perlite.path(path).start_with?("/")

    def join(*parts)
      paths = parts.flatten.map { |part| Perlite.path(part) }
      paths.inject { |left, right| "#{left.sub(%r{/+\z}, "")}/#{right.sub(%r{\A/+}, "")}" } || ""
    end

    def basename(path, suffix = "")
      name = Perlite.path(path).split("/").last || Perlite.path(path)[0, 1]
      name == suffix ? name : name.delete_suffix(suffix == ".*" ? extname(name) : suffix)
    end

    def dirname(path, levels = 1)
      levels.times.inject(Perlite.path(path)) do |name, _|
        name.b[%r{\A(.*[^/])/+[^/]+/*\z}m, 1]&.force_encoding(name.encoding) || (name.start_with?("/") ? "/" : ".")
      end
    end

    def expand_path(path, base = nil)
      absolute_path(Perlite.path(path).sub(%r{\A~(?=/|\z)}) { Dir.home }, base && expand_path(base))
    end

    def absolute_path(path, base = nil)
      path = Perlite.path(path)
      path = "#{base ? absolute_path(base) : Perlite.directory}/#{path}" unless absolute_path?(path)
      parts = (path.split("/") - ["", "."]).each_with_object([]) { |part, kept| part == ".." ? kept.pop : kept << part }
      "/#{parts.join("/")}"
    end

    def fnmatch?(pattern, path, flags = 0)
      any = flags.anybits?(FNM_PATHNAME) ? "[^/]" : "."
      guard = flags.anybits?(FNM_DOTMATCH) ? "" : "(?!(?<!#{any})\\.)"
      forms = { "**/" => "(?:#{guard}#{any}*/)*", "*" => "#{guard}#{any}*", "?" => "#{guard}#{any}" }
      forms.update("{" => "(?:", "," => "|", "}" => ")") if flags.anybits?(FNM_EXTGLOB) && pattern.include?("{")
      source = pattern.gsub(%r{\*\*/|\[[^\]]+\]|\\?.}m) do |part|
        forms[part] || (part.match?(/\A\[./) ? part.sub("[!", "[^") : Regexp.escape(part[-1]))
      end
      Regexp.new("\\A#{source}\\z", flags.anybits?(FNM_CASEFOLD) ? "mi" : "m").match?(Perlite.path(path))
    end
    alias fnmatch fnmatch?
  end

  attr_reader :path
  alias to_path path

  def initialize(path, how = nil, permissions = 0o666, mode: how || "r", perm: permissions, encoding: nil)
    letters, encoding = mode.split(":", 2).then { |first, named| [first, named || encoding] } if String === mode
    Perlite.open(self, @path = Perlite.path(path), letters ? __flags(letters) : mode, perm)
    binmode if letters&.include?("b")
    set_encoding(encoding.to_s.sub(/\Abom\|/i, "")) if encoding
    read(3).then { |start| ungetc(start) if start && start != "\uFEFF".b } if encoding.to_s.match?(/\Abom\|/i)
  end

  def stat = (flush; File.stat(path))
  def size = stat.size
  def mtime = stat.mtime
  def inspect = "#<File:#{path}#{" (closed)" if closed?}>"

  private def __flags(letters)
    raise ArgumentError, "invalid access mode #{letters}" unless letters.match?(/\A[rwa][+btx]*\z/)
    access = letters.include?("+") ? RDWR : { "r" => RDONLY, "w" => WRONLY, "a" => WRONLY }[letters[0]]
    access | { "r" => 0, "w" => CREAT | TRUNC, "a" => CREAT | APPEND }[letters[0]] | (letters.include?("x") ? EXCL : 0)
  end
end
