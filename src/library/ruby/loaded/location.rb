# One line of a backtrace.

class Thread::Backtrace
  def self.limit = -1

  class Location
    Perlite.adopt(self)

    class << self
      undef new
    end

    def absolute_path = (File.realpath(path) if File.file?(path))
    def inspect = to_s.inspect
  end
end
