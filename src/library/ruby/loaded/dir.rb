# Dir: listing, making and matching folders.

class Dir
  class << self
    def pwd = Perlite.directory
    alias getwd pwd
    def home = ENV.fetch("HOME") { raise ArgumentError, "couldn't find HOME environment -- expanding '~'" }
    def exist?(path) = File.directory?(path)
    def empty?(path) = exist?(path) && children(path).empty?
    def children(path) = Perlite.children(Perlite.path(path))
    def entries(path) = [".", "..", *children(path)]
    def each_child(path, &block) = block ? children(path).each(&block) && nil : to_enum(:each_child, path)
    def foreach(path, &block) = block ? entries(path).each(&block) && nil : to_enum(:foreach, path)

    def mkdir(path, mode = nil)
      Perlite.make_directory(Perlite.path(path))
      File.chmod(mode, path) if mode
      0
    end

    def rmdir(path) = (Perlite.remove_directory(Perlite.path(path)); 0)
    alias delete rmdir
    alias unlink rmdir
    def [](*patterns, **options) = glob(patterns, **options)

    def chdir(path = home)
      before = pwd
      Perlite.change_directory(Perlite.path(path))
      return 0 unless block_given?
      begin
        yield path
      ensure
        Perlite.change_directory(before)
      end
    end

    def glob(patterns, flags = 0, base: nil, sort: true, &block)
      found = Array(patterns).flat_map { |pattern| __without_braces(Perlite.path(pattern)) }.flat_map do |pattern|
        parts = pattern.delete_prefix("/").split(%r{(?<=/)})
        pattern.start_with?("/") ? __matches("", "/", parts, flags) : __matches("#{base || "."}/", "", parts, flags)
      end
      block ? found.each(&block) && nil : found
    end

    private

    def __without_braces(pattern)
      braces = pattern.match(/\{([^{}]*)\}/) or return [pattern]
      choices = braces[1].split(",", -1).map { |choice| "#{braces.pre_match}#{choice}#{braces.post_match}" }
      choices.flat_map { |choice| __without_braces(choice) }.uniq
    end

    # Each of the parts but the last ends in a slash. The base is not part of the results.
    def __matches(base, found, parts, flags)
      part, *rest = parts
      return File.exist?(base + found) || File.symlink?(base + found) ? [found] : [] unless part
      return __matches(base, found + part, rest, flags) unless part.match?(/[*?\[\\]/)
      names = exist?(base + found) && File.readable?(base + found) ? children(base + found).sort : []
      names.select! { |name| File.fnmatch?(part.chomp("/"), name, flags) }
      slash = "/" if part.end_with?("/")
      return names.flat_map { |name| __matches(base, "#{found}#{name}#{slash}", rest, flags) } unless part == "**/"
      unlinked = names.reject { |name| File.symlink?(base + found + name) }
      deeper = unlinked.flat_map { |name| __matches(base, "#{found}#{name}/", parts, flags) }
      (__matches(base, found, rest, flags) - [""] + deeper).sort_by { |path| path.split("/") }
    end
  end
end
