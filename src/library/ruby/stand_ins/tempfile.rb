# Tempfile: a file that is removed when the program ends, if not before.

require "tmpdir"

class Tempfile < File
  # The files that have yet to be removed, each with the process that made it.
  PENDING = {}
  private_constant :PENDING
  at_exit { PENDING.each { |path, process| File.delete(path) if process == $$ && File.exist?(path) } }

  def self.create(name = "", parent = nil, **options)
    file = File.new(Dir.__temporary_name(name, parent), "w+x", 0o600, **options)
    return file unless block_given?
    begin
      yield file
    ensure
      file.close
      File.delete(file.path) if File.exist?(file.path)
    end
  end

  def initialize(name = "", parent = nil, **options)
    super(@__path = File.expand_path(Dir.__temporary_name(name, parent)), "w+x", 0o600, **options)
    PENDING[@__path] = $$
  end

  def path = @__path
  def open = reopen(@__path, "r+")
  def size = closed? ? File.size(@__path) : super
  alias length size
  def close! = close(true)

  def close(unlinks = false)
    super()
    unlink if unlinks
  end

  def unlink
    File.delete(@__path) if PENDING.delete(@__path) && File.exist?(@__path)
    @__path = nil
    true
  end
  alias delete unlink
end
