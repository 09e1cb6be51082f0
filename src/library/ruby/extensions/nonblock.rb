# io/nonblock: whether the system's calls on a descriptor wait.

class IO
  def nonblock? = !Perlite.blocks?(self)

  def nonblock=(never_waits)
    Perlite.set_blocking(self, !never_waits)
  end

  def nonblock(never_waits = true)
    old, self.nonblock = nonblock?, never_waits
    yield self
  ensure
    self.nonblock = old unless old.nil?
  end
end
