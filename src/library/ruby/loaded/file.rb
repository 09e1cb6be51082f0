# File and FileTest. Nearly all of their methods are native.

module FileTest
  Perlite.adopt(self)
  module_function(*instance_methods)
end

class File < IO
  Perlite.adopt(self)

  SEPARATOR = Separator = "/".freeze
  ALT_SEPARATOR = nil
  PATH_SEPARATOR = ":".freeze
  Constants = IO.included_modules.find { |constants| constants.name == "File::Constants" }

  module Constants
    FNM_NOESCAPE, FNM_PATHNAME, FNM_DOTMATCH, FNM_CASEFOLD, FNM_EXTGLOB = 1, 2, 4, 8, 16
    FNM_SYSCASE = FNM_SHORTNAME = SHARE_DELETE = 0
  end

  class Stat
    include Comparable
    Perlite.adopt(self)

    def initialize(path) = __read(path)
    def <=>(other) = (mtime <=> other.mtime if Stat === other)

    def inspect
      format("#<%s dev=0x%x, ino=%d, mode=0%o, nlink=%d, uid=%d, gid=%d, rdev=0x%x, size=%d, blksize=%d, blocks=%d, " \
             "atime=%p, mtime=%p, ctime=%p>",
             self.class, dev, ino, mode, nlink, uid, gid, rdev, size, blksize, blocks, atime, mtime, ctime)
    end
  end

  # Kernel#test
  def self.__test(command, *paths)
    letter = Integer === command ? command.chr : Perlite.string(command)[0]
    return identical?(*paths) if letter == "-"
    return paths.all? { exist?(it) } && mtime(paths[0]).__send__(letter.sub("=", "=="), mtime(paths[1])) if "=<>".include?(letter)
    tests = %i[blockdev? chardev? directory? exist? file? setgid? grpowned? sticky? symlink? owned? owned? pipe? readable?
               readable_real? size? socket? setuid? writable? writable_real? executable? executable_real? zero? atime mtime ctime]
    index = "bcdefgGkloOprRsSuwWxXzAMC".index(letter) or raise ArgumentError, "unknown command '#{letter}'"
    __send__(tests[index], *paths)
  end

  def initialize(path, mode = nil, permissions = nil, **options)
    number = Perlite.try_convert(path, Integer, :to_int) unless String === path || permissions
    number ? __adopt(number, mode, options) : __open(path, mode, permissions, options)
  end

  def atime = stat.atime
  def mtime = stat.mtime
  def ctime = stat.ctime
  def birthtime = stat.birthtime
  def lstat = closed? ? stat : File.lstat(path)
end
