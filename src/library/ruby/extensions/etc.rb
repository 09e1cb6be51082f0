# Etc: users, groups, and facts about the machine.

module Etc
  Perlite.adopt(self)

  VERSION = "1.4.6"
  __numbers.each { |name, number| const_set(name.delete_prefix("_"), number) }

  Passwd = Struct.new(:name, :passwd, :uid, :gid, :gecos, :dir, :shell) do
    extend Enumerable

    def self.each(&block)
      return to_enum(:each) unless block
      Etc.passwd(&block)
      self
    end
  end

  Group = Struct.new(:name, :passwd, :gid, :mem) do
    extend Enumerable

    def self.each(&block)
      return to_enum(:each) unless block
      Etc.group(&block)
      self
    end
  end

  class << self
    def getlogin = __login || ENV["USER"]
    def sysconfdir = "/etc"
    def systmpdir = "/tmp"
    def uname = %i[sysname nodename release version machine].zip(__uname).to_h

    def getpwnam(name) = __record(Passwd, __user(Perlite.string(name)), "user for #{name}")
    def getpwuid(uid = Process.uid) = __record(Passwd, __user(Perlite.integer(uid)), "user for #{uid}")
    def getgrnam(name) = __record(Group, __group(Perlite.string(name)), "group for #{name}")
    def getgrgid(gid = Process.gid) = __record(Group, __group(Perlite.integer(gid)), "group for #{gid}")

    def getpwent = (@users ||= __names_in("/etc/passwd").map { |name| getpwnam(name) }).shift
    def getgrent = (@groups ||= __names_in("/etc/group").map { |name| getgrnam(name) }).shift
    def setpwent = @users = nil
    alias endpwent setpwent
    def setgrent = @groups = nil
    alias endgrent setgrent

    def passwd(&block) = block ? __each("passwd", :getpwent, :setpwent, &block) : getpwent
    def group(&block) = block ? __each("group", :getgrent, :setgrent, &block) : getgrent

    private

    def __record(kind, fields, subject)
      raise ArgumentError, "can't find #{subject}" unless fields
      kind.new(*fields)
    end

    def __names_in(file) = File.readlines(file).filter_map { |line| line[/\A[^:#+-][^:]*(?=:)/] }

    def __each(database, read, rewind)
      @walking ||= []
      raise "parallel #{database} iteration" if @walking.include?(database)
      begin
        @walking << database
        __send__(rewind)
        while (record = __send__(read))
          yield record
        end
      ensure
        @walking.delete(database)
        __send__(rewind)
      end
    end
  end
end

class IO
  def pathconf(name) = Etc.__pathconf(fileno, name)
end
