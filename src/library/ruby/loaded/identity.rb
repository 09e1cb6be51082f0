# The parts of Process that few programs use: its users and groups, its times, and threads that wait for a child.

module Process
  Tms = Struct.new(:utime, :stime, :cutime, :cstime)

  class Waiter < Thread
    def self.__for(child)
      waiter = start do
        status = Status.wait(child)
        status.pid == -1 ? Status.__of(child, 0) : status
      end
      waiter[:pid] = child
      waiter
    end

    def pid = self[:pid]
  end

  # What UID and GID share. Each says how to read, set and name its kind of id.
  identity = Module.new do
    def re_exchangeable? = true
    def sid_available? = true
    def __number(id) = String === id ? from_name(id) : Perlite.integer(id)

    def change_privilege(id)
      __set(__number(id), __number(id))
      id
    end

    def grant_privilege(id)
      __set(-1, __number(id))
      id
    end
    alias eid= grant_privilege

    def re_exchange
      __set(eid, rid)
      eid
    end

    def switch
      raise Errno::EPERM if rid == eid
      before = eid
      grant_privilege(rid)
      return before unless block_given?
      begin
        yield
      ensure
        grant_privilege(before)
      end
    end
  end

  module UID
    def self.rid = Process.uid
    def self.eid = Process.euid
    def self.__set(real, effective) = Process.__set_user(real, effective)

    def self.from_name(name)
      require "etc"
      Etc.getpwnam(name).uid
    end
  end

  module GID
    def self.rid = Process.gid
    def self.eid = Process.egid
    def self.__set(real, effective) = Process.__set_group(real, effective)

    def self.from_name(name)
      require "etc"
      Etc.getgrnam(name).gid
    end
  end

  [UID, GID].each { |kind| kind.extend(identity) }

  module Sys
    module_function

    def getuid = Process.uid
    def geteuid = Process.euid
    def getgid = Process.gid
    def getegid = Process.egid
    def setreuid(real, effective) = UID.__set(UID.__number(real), UID.__number(effective))
    def setregid(real, effective) = GID.__set(GID.__number(real), GID.__number(effective))
    def setuid(user) = Sys.setreuid(Process.euid == 0 ? user : -1, user)
    def setgid(group) = Sys.setregid(Process.euid == 0 ? group : -1, group)
    def seteuid(user) = Sys.setreuid(-1, user)
    def setegid(group) = Sys.setregid(-1, group)
  end
end
