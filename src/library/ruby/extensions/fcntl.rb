# Fcntl: the system's numbers for `IO#fcntl` and `IO.sysopen`.

module Fcntl
  Perlite.adopt(self)

  VERSION = "1.3.0"
  __numbers.each { |name, number| const_set(name, number) }
end
