# Folders for temporary files.

class << Dir
  def tmpdir = ENV["TMPDIR"]&.then { |folder| folder if exist?(folder) } || "/tmp"

  def mktmpdir(name = "d", parent = nil)
    mkdir(path = __temporary_name(name, parent), 0o700)
    return path unless block_given?
    begin
      yield path
    ensure
      __remove_tree(path)
    end
  end

  def __temporary_name(name, parent)
    prefix, suffix = name
    File.join(parent || tmpdir, "#{prefix}#{$$}-#{Random.new.rand(1 << 60).to_s(36)}#{suffix}")
  end

  private def __remove_tree(path)
    return File.delete(path) unless File.lstat(path).directory?
    each_child(path) { |name| __remove_tree(File.join(path, name)) }
    rmdir(path)
  end
end
