# Marshal, whose methods are native.

module Marshal
  Perlite.adopt(self)

  MAJOR_VERSION = 4
  MINOR_VERSION = 8
end
