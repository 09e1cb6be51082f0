# The half of `socket` that is C in CRuby: sockets of each kind, and their options. Addresses are in addresses.rb.

class SocketError < StandardError; end

class BasicSocket < IO
  class << self
    def do_not_reverse_lookup = !BasicSocket.instance_variable_get(:@__looks_up)
    def for_fd(number) = allocate.__send__(:__take, number)

    def do_not_reverse_lookup=(is_numeric)
      BasicSocket.instance_variable_set(:@__looks_up, !is_numeric)
    end
  end

  def do_not_reverse_lookup = @__is_numeric
  def getsockname = Socket.__own_address(self)
  def getpeername = Socket.__peer_address(self)
  def local_address = __addrinfo(getsockname)
  def remote_address = __addrinfo(getpeername)
  def getpeereid = Perlite.unsupported("BasicSocket#getpeereid")
  def recv(most, flags = 0, buffer = nil) = __waiting(:wait_readable) { __received(most, flags, buffer) }[0]
  def close_read = __shut(Socket::SHUT_RD)
  def close_write = __shut(Socket::SHUT_WR)

  def do_not_reverse_lookup=(is_numeric)
    @__is_numeric = is_numeric ? true : false
  end

  def shutdown(how = Socket::SHUT_RDWR)
    how = Socket.__number(how, "SHUT_")
    raise ArgumentError, "'how' should be either :SHUT_RD, :SHUT_WR, :SHUT_RDWR" unless (0..2).cover?(how)
    Socket.__shutdown(self, how)
  end

  def getsockopt(level, name)
    level, name = Socket::Option.__numbers(level, name)
    Socket::Option.new(Socket.__family(getsockname), level, name, Socket.__option(self, level, name))
  end

  def setsockopt(*setting)
    setting = [setting[0].level, setting[0].optname, setting[0].data] if setting in [Socket::Option]
    raise ArgumentError, "wrong number of arguments (given #{setting.size}, expected 3)" unless setting.size == 3
    value = { true => 1, false => 0 }.fetch(setting[2], setting[2])
    Socket.__set_option(self, *Socket::Option.__numbers(*setting.first(2)), Integer === value ? [value].pack("i") : value)
  end

  def send(message, flags = 0, target = nil)
    __waiting(:wait_writable) { Socket.__transmit(self, message, flags || 0, *[Socket.__packed(target)].compact) }
  end

  private

  def __take(number)
    __adopt(number, "r+b", {})
    self.sync = true
    @__is_numeric = BasicSocket.do_not_reverse_lookup
    self
  end

  def __kind = Socket.__option(self, Socket::SOL_SOCKET, Socket::SO_TYPE).unpack1("i")
  def __addrinfo(address) = Addrinfo.new(address, Socket.__family(address), __kind)
  def __accepted = __waiting(:wait_readable) { Socket.__accept(self) }
  def __accepted_now(exception) = (accepted = Socket.__accept(self)) ? yield(*accepted) : __unready(:read, "accept(2)", exception)
  def __recv_nonblock(most, flags, buffer, exception) = __received_now(most, flags, buffer, exception) { |text, _| text }
  def __read_nonblock(most, buffer, exception) = IO.instance_method(:read_nonblock).bind_call(self, most, buffer, exception:)
  def __write_nonblock(text, exception) = IO.instance_method(:write_nonblock).bind_call(self, text, exception:)
  def __sendmsg(message, flags, target, controls) = __without(controls) { send(message, flags, target) }
  def __recvmsg(most, flags, _room, _rights) = __message(*__waiting(:wait_readable) { __received(most || 65_536, flags, nil) })
  def __message(text, sender) = text && [text, __addrinfo(sender), 0]
  def __without(controls) = controls.empty? ? yield : Perlite.unsupported("ancillary data on a socket")

  def __recvmsg_nonblock(most, flags, _room, _rights, exception)
    __received_now(most || 65_536, flags, nil, exception) { |text, sender| __message(text, sender) }
  end

  def __sendmsg_nonblock(message, flags, target, controls, exception)
    sent = __without(controls) { Socket.__transmit(self, message, flags, *[Socket.__packed(target)].compact) }
    sent || __unready(:write, "sendmsg(2)", exception)
  end

  def __waiting(wait)
    __send__(wait) until (result = yield)
    result
  end

  def __unready(direction, call, exception)
    return direction == :read ? :wait_readable : :wait_writable unless exception
    raise direction == :read ? IO::EAGAINWaitReadable : IO::EAGAINWaitWritable, "#{call} would block"
  end

  # The message and its sender, or nil if none has come. The message is nil at the end of a stream.
  def __received(most, flags, buffer)
    raise IOError, "recv for buffered IO" if Perlite.count_unread(self) > 0
    text, sender = Socket.__receive(self, most, flags || 0)
    return unless text
    text = buffer.replace(text.force_encoding(buffer.encoding)) if buffer
    [(text unless text.empty? && most > 0 && __kind == Socket::SOCK_STREAM), sender]
  end

  def __received_now(most, flags, buffer, exception)
    received = __received(most, flags, buffer) or return __unready(:read, "recvfrom(2)", exception)
    yield(*received) if received[0]
  end

  def __shut(direction)
    Socket.__shutdown(self, direction) && nil
  rescue Errno::ENOTCONN
    nil
  ensure
    close if ((@__shut ||= []) << direction).uniq.size == 2
  end

  def __connect(address, subject, timeout = nil)
    Socket.__connect(self, address, subject) and return 0
    wait_writable(timeout) or raise IO::TimeoutError, "user specified timeout for #{subject.sub(/.* for /, "")}"
    error = Socket.__option(self, Socket::SOL_SOCKET, Socket::SO_ERROR).unpack1("i")
    error == 0 ? 0 : raise(SystemCallError.new(subject, error))
  end

  # Yields each address with a new socket, until one works.
  def __open_first(addresses)
    addresses.each_with_index do |address, index|
      __take(Socket.__create(address.afamily, address.socktype, address.protocol))
      return yield address
    rescue SystemCallError, IO::TimeoutError
      close if defined?(@__is_numeric)
      raise if index == addresses.size - 1
    end
  end
end

class Socket < BasicSocket
  Perlite.adopt(self)

  module Constants
    INADDR_ANY, INADDR_LOOPBACK, INADDR_BROADCAST, INADDR_NONE = 0, 0x7F00_0001, 0xFFFF_FFFF, 0xFFFF_FFFF
    Socket.__numbers.each { |name, number| const_set(name, number) }
    SOL_IP, SOL_TCP, SOL_UDP = IPPROTO_IP, IPPROTO_TCP, IPPROTO_UDP
  end
  Constants.constants.each { |name| const_set(name, Constants.const_get(name)) }

  class ResolutionError < SocketError
    attr_reader :error_code

    def initialize(message = nil, code = nil)
      super(message)
      @error_code = code
    end
  end

  class Option
    PREFIXES = { SOL_SOCKET => "SO_", IPPROTO_IP => "IP_", IPPROTO_IPV6 => "IPV6_", IPPROTO_TCP => "TCP_" }.freeze
    private_constant :PREFIXES

    def self.__numbers(level, name) = [level = Socket.__number(level, "SOL_", "IPPROTO_"), Socket.__number(name, PREFIXES[level])]
    def self.int(family, level, name, number) = new(family, level, name, [number].pack("i"))
    def self.byte(family, level, name, number) = new(family, level, name, [number].pack("C"))
    def self.bool(family, level, name, is_on) = int(family, level, name, is_on ? 1 : 0)
    def self.linger(is_on, seconds) = new(:UNSPEC, :SOCKET, :LINGER, [{ true => 1, false => 0 }.fetch(is_on, is_on), seconds].pack("ii"))

    attr_reader :family, :level, :optname, :data
    alias to_s data

    def initialize(family, level, name, data)
      @family, @data = Socket.__number(family, "AF_"), data
      @level, @optname = Option.__numbers(level, name)
    end

    def unpack(template) = data.unpack(template)
    def byte = __sized("C", "char")[0]
    def int = __sized("i", "int")[0]
    def bool = (data.bytesize == 1 ? byte : int) != 0
    def linger = __sized("ii", "struct linger").then { |is_on, seconds| [is_on != 0, seconds] }

    private def __sized(template, type)
      size = [0, 0].pack(template).size
      data.bytesize == size ? unpack(template) : raise(TypeError, "size differ.  expected as sizeof(#{type})=#{size} but #{data.bytesize}")
    end
  end

  class << self
    attr_writer :tcp_fast_fallback

    def tcp_fast_fallback = @tcp_fast_fallback || false
    def pair(...) = __both_ends(self, ...)
    alias socketpair pair
    def __packed(address) = Addrinfo === address ? address.to_sockaddr : address

    # The number of a constant, whose name may lack its prefix.
    def __number(name, *prefixes)
      return Perlite.integer(name) unless Symbol === name || name.respond_to?(:to_str)
      name = Symbol === name ? name.name : name.to_str
      found = [*prefixes, ""].map { |prefix| :"#{prefix}#{name}" } & Constants.constants
      found.empty? ? raise(SocketError, "unknown socket constant: #{name}") : Constants.const_get(found[0])
    end

    def __both_ends(kind, family = :UNIX, type = :STREAM, protocol = 0)
      ends = __pair(__number(family, "AF_"), __number(type, "SOCK_"), protocol || 0).map { |number| kind.for_fd(number) }
      begin
        block_given? ? yield(ends) : ends
      ensure
        ends.each(&:close) if block_given?
      end
    end
  end

  def initialize(family, type = :STREAM, protocol = 0)
    __take(Socket.__create(Socket.__number(family, "AF_"), Socket.__number(type, "SOCK_"), protocol || 0))
  end

  def bind(address) = Socket.__bind(self, Socket.__packed(address), __subject("bind", address))
  def connect(address) = __connect(Socket.__packed(address), __subject("connect", address))
  def listen(backlog) = Socket.__listen(self, backlog)
  def accept = sysaccept.then { |number, peer| [Socket.for_fd(number), peer] }
  def sysaccept = __accepted.then { |number, peer| [number, __addrinfo(peer)] }

  def recvfrom(most, flags = 0, buffer = nil)
    __waiting(:wait_readable) { __received(most, flags, buffer) }.then { |text, sender| text && [text, __addrinfo(sender)] }
  end

  private

  def __subject(call, address) = "#{call}(2) for #{Addrinfo.new(Socket.__packed(address)).inspect_sockaddr}"
  def __accept_nonblock(exception) = __accepted_now(exception) { |number, peer| [Socket.for_fd(number), __addrinfo(peer)] }
  def __recvfrom_nonblock(*arguments) = __received_now(*arguments) { |text, sender| [text, __addrinfo(sender)] }

  def __connect_nonblock(address, exception)
    Socket.__connect(self, Socket.__packed(address), __subject("connect", address)) ||
      (exception ? raise(IO::EINPROGRESSWaitWritable, "connect(2) would block") : :wait_writable)
  rescue Errno::EISCONN
    exception ? raise : 0
  end
end

class IO::EINPROGRESSWaitWritable < Errno::EINPROGRESS
  include IO::WaitWritable
end

class IPSocket < BasicSocket
  def self.getaddress(host) = Addrinfo.ip(host).ip_address

  def addr(looks_up = nil) = __described(getsockname, looks_up)
  def peeraddr(looks_up = nil) = __described(getpeername, looks_up)
  def inspect = closed? ? super : "#{super.chop}, #{addr(false).values_at(0, 3, 1).join(", ")}>"

  def recvfrom(most, flags = 0, buffer = nil)
    __waiting(:wait_readable) { __received(most, flags, buffer) }.then { |text, sender| text && [text, __described(sender)] }
  end

  private def __described(address, looks_up = nil)
    Addrinfo.new(address).__described(looks_up.nil? ? !do_not_reverse_lookup : looks_up) unless address.empty?
  end
end

class TCPSocket < IPSocket
  def initialize(host, port, local_host = nil, local_port = nil, connect_timeout: nil, open_timeout: nil, resolv_timeout: nil, fast_fallback: nil)
    __open_first(Addrinfo.getaddrinfo(host, port, nil, :STREAM)) do |address|
      local = Addrinfo.getaddrinfo(local_host, local_port || 0, address.afamily, :STREAM, 0, Socket::AI_PASSIVE) if local_host || local_port
      Socket.__bind(self, local[0].to_sockaddr, "bind(2) for #{local_host.inspect} port #{local_port}") if local
      __connect(address.to_sockaddr, "connect(2) for #{host.inspect} port #{port}", connect_timeout || open_timeout)
    end
  end
end

class TCPServer < TCPSocket
  def initialize(host = nil, port)
    __open_first(Addrinfo.getaddrinfo(host, port.to_s.empty? ? 0 : port, nil, :STREAM, 0, Socket::AI_PASSIVE)) do |address|
      setsockopt(:SOCKET, :REUSEADDR, true)
      Socket.__bind(self, address.to_sockaddr, "bind(2) for #{host.inspect} port #{port}")
      listen(Socket::SOMAXCONN)
    end
  end

  def listen(backlog) = Socket.__listen(self, backlog)
  def accept = TCPSocket.for_fd(sysaccept)
  def sysaccept = __accepted[0]

  private def __accept_nonblock(exception) = __accepted_now(exception) { |number, _| TCPSocket.for_fd(number) }
end

class UDPSocket < IPSocket
  def initialize(family = :INET) = __take(Socket.__create(Socket.__number(family, "AF_"), Socket::SOCK_DGRAM, 0))
  def bind(host, port) = Socket.__bind(self, __address(host, port), "bind(2) for #{host.inspect} port #{port}")
  def connect(host, port) = __connect(__address(host, port), "connect(2) for #{host.inspect} port #{port}")
  def send(message, flags, *target) = target.size == 2 ? super(message, flags, __address(*target)) : super

  private

  def __address(host, port) = Addrinfo.getaddrinfo(host, port || 0, Socket.__family(getsockname), :DGRAM)[0].to_sockaddr
  def __recvfrom_nonblock(*arguments) = __received_now(*arguments) { |text, sender| [text, __described(sender)] }
end

class UNIXSocket < BasicSocket
  class << self
    def pair(...) = Socket.__both_ends(self, :UNIX, ...)
    alias socketpair pair
  end

  def initialize(path) = __open_first([Addrinfo.unix(path)]) { |address| __connect(address.to_sockaddr, "connect(2) for #{path}") }
  def path = addr[1]
  def addr = __described(getsockname)
  def peeraddr = __described(getpeername)
  def send_io(*) = Perlite.unsupported("ancillary data on a socket")
  alias recv_io send_io

  def recvfrom(most, flags = 0, buffer = nil)
    __waiting(:wait_readable) { __received(most, flags, buffer) }.then { |text, sender| text && [text, __described(sender)] }
  end

  private def __described(address) = ["AF_UNIX", address.empty? ? "" : Addrinfo.new(address).unix_path]
end

class UNIXServer < UNIXSocket
  def initialize(path)
    __open_first([Addrinfo.unix(path)]) do |address|
      Socket.__bind(self, address.to_sockaddr, "connect(2) for #{path}")
      listen(Socket::SOMAXCONN)
    end
  end

  def listen(backlog) = Socket.__listen(self, backlog)
  def accept = UNIXSocket.for_fd(sysaccept)
  def sysaccept = __accepted[0]

  private def __accept_nonblock(exception) = __accepted_now(exception) { |number, _| UNIXSocket.for_fd(number) }
end

require "perlite/addresses"
