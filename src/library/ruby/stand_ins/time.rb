# Time's methods for reading and writing the usual formats.

Time.now
