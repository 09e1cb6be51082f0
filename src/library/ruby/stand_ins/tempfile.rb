# Tempfile: a file that is removed when the program ends, if not before.

require "tmpdir"

class Tempfile < File
  def self.create(name = "", parent = nil)
    file = File.new(Dir.__temporary_name(name, parent), "w+x", 0o600)
    return file unless block_given?
    begin
      yield file
    ensure
      file.close
      File.delete(file.path) if File.exist?(file.path)
    end
  end

  def initialize(name = "", parent = nil)
    super(Dir.__temporary_name(name, parent), "w+x", 0o600)
    at_exit { unlink }
  end

  def unlink
    File.delete(@path) if @path && File.exist?(@path)
    @path = nil
    true
  end
  alias delete unlink
  def close! = (close; unlink)
end
