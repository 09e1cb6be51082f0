# Addrinfo, and the methods of Socket that look up and pack addresses.

class Addrinfo
  SPECIAL_HOSTS = { "" => "0.0.0.0", "<any>" => "0.0.0.0", "<broadcast>" => "255.255.255.255" }.freeze
  NUMERICALLY = Socket::NI_NUMERICHOST | Socket::NI_NUMERICSERV
  private_constant :SPECIAL_HOSTS, :NUMERICALLY

  class << self
    def ip(host) = getaddrinfo(host, nil, nil, :STREAM)[0].then { |found| new(found.to_s, found.pfamily).__named(host, nil, nil) }
    def tcp(host, port) = getaddrinfo(host, port, nil, :STREAM, Socket::IPPROTO_TCP)[0]
    def udp(host, port) = getaddrinfo(host, port, nil, :DGRAM, Socket::IPPROTO_UDP)[0]
    def unix(path, type = :STREAM) = new(Socket.sockaddr_un(path), :UNIX, type)

    def getaddrinfo(host, service, family = nil, type = nil, protocol = nil, flags = nil, timeout: nil)
      name = host.nil? ? "" : Integer === host ? [host].pack("N").bytes.join(".") : SPECIAL_HOSTS.fetch(host, host)
      raise ArgumentError, "string contains null byte" if "#{name}#{service}".include?("\0")
      hints = [Socket.__number(family || 0, "AF_"), Socket.__number(type || 0, "SOCK_"), protocol || 0, flags || 0]
      Socket.__resolve(name, service.to_s, *hints).map { |*parts, canonical| new(*parts).__named(host, service, canonical) }
    end
  end

  attr_reader :pfamily, :socktype, :protocol, :canonname

  def initialize(address, family = nil, type = nil, protocol = nil)
    if Array === address
      family ||= address[0]
      address = address[0] == "AF_UNIX" ? Socket.sockaddr_un(address[1]) : Socket.sockaddr_in(address[1], address[3])
    end
    @__address = Perlite.string(address).b
    @pfamily, @socktype, @protocol = Socket.__number(family || 0, "PF_"), Socket.__number(type || 0, "SOCK_"), protocol || 0
  end

  def __named(host, service, canonical)
    @canonname = canonical
    @__name = "#{host}#{":#{service}" if String === service}" if String === host && host != ip_address
    self
  end

  # As `IPSocket#addr` gives it.
  def __described(looks_up)
    name = [true, :hostname].include?(looks_up) ? getnameinfo[0] : ip_address
    [ipv4? ? "AF_INET" : "AF_INET6", ip_port, name, ip_address]
  end

  def to_sockaddr = @__address.dup
  alias to_s to_sockaddr
  def afamily = Socket.__family(@__address)
  def ip? = ipv4? || ipv6?
  def ipv4? = afamily == Socket::AF_INET
  def ipv6? = afamily == Socket::AF_INET6
  def unix? = afamily == Socket::AF_UNIX
  def getnameinfo(flags = 0) = Socket.__names(@__address, (flags || 0) | (socktype == Socket::SOCK_DGRAM ? Socket::NI_DGRAM : 0))
  def ip_unpack = ip? ? getnameinfo(NUMERICALLY).then { |host, port| [host, port.to_i] } : raise(SocketError, "need IPv4 or IPv6 address")
  def ip_address = ip_unpack[0]
  def ip_port = ip_unpack[1]
  def unix_path = unix? ? @__address[2..].sub(/\0+\z/n, "") : raise(SocketError, "need AF_UNIX address")
  def marshal_dump = [@__address, pfamily, socktype, protocol]
  def marshal_load(parts) = initialize(*parts)

  def ipv4_loopback? = __ipv4?(8, 127)
  def ipv4_multicast? = __ipv4?(4, 14)
  def ipv4_private? = __ipv4?(8, 10) || __ipv4?(12, 0xAC1) || __ipv4?(16, 0xC0A8)
  def ipv6_unspecified? = __ipv6?(128, 0)
  def ipv6_loopback? = __ipv6?(128, 1)
  def ipv6_multicast? = __ipv6?(8, 0xFF)
  def ipv6_linklocal? = __ipv6?(10, 0x3FA)
  def ipv6_sitelocal? = __ipv6?(10, 0x3FB)
  def ipv6_unique_local? = __ipv6?(7, 0x7E)
  def ipv6_v4mapped? = __ipv6?(96, 0xFFFF)
  def ipv6_v4compat? = __ipv6?(96, 0) && !__ipv6?(127, 0)
  def ipv6_to_ipv4 = (Addrinfo.ip(@__address[20, 4].bytes.join(".")) if ipv6_v4mapped? || ipv6_v4compat?)

  { nodelocal: 1, linklocal: 2, sitelocal: 5, orglocal: 8, global: 14 }.each do |name, scope|
    define_method(:"ipv6_mc_#{name}?") { ipv6_multicast? && @__address.getbyte(9) & 15 == scope }
  end

  def inspect_sockaddr
    return unix_path.start_with?("/") ? unix_path : "UNIX #{unix_path}" if unix?
    return @__address.empty? ? "empty-sockaddr" : "UNSPEC" unless ip?
    ip_port == 0 ? ip_address : "#{ipv6? ? "[#{ip_address}]" : ip_address}:#{ip_port}"
  end

  def inspect
    type = { Socket::SOCK_STREAM => %w[TCP SOCK_STREAM], Socket::SOCK_DGRAM => %w[UDP SOCK_DGRAM] }[socktype]&.at(ip? ? 0 : 1)
    "#<Addrinfo: #{[inspect_sockaddr, type, canonname, ("(#{@__name})" if @__name)].compact.join(" ")}>"
  end

  private

  # Whether the first bits of the host are that number.
  def __ipv4?(bits, number) = ipv4? && @__address.unpack1("@4N") >> 32 - bits == number
  def __ipv6?(bits, number) = ipv6? && @__address.unpack1("@8H32").to_i(16) >> 128 - bits == number
end

class << Socket
  def sockaddr_in(port, host) = Addrinfo.getaddrinfo(host, port || 0, (:INET if host.nil? && port.nil?), :STREAM)[0].to_sockaddr
  alias pack_sockaddr_in sockaddr_in
  def ip_address_list = __interface_hosts.map { |host| Addrinfo.ip(host) }
  def getifaddrs = Perlite.unsupported("Socket.getifaddrs")
  def getservbyport(port, protocol = "tcp") = getnameinfo(sockaddr_in(port, ""), Socket::NI_NUMERICHOST | (protocol == "udp" ? Socket::NI_DGRAM : 0))[1]

  def sockaddr_un(path)
    address = __local_address(path = String === path ? path : File.path(path))
    raise ArgumentError, "too long unix socket path (#{path.bytesize} bytes given but 108 bytes max)" unless address
    path.start_with?("\0") ? address[0, 2 + path.bytesize] : address
  end
  alias pack_sockaddr_un sockaddr_un

  def unpack_sockaddr_in(address)
    address = Addrinfo.new(__packed(address))
    address.ip? ? address.ip_unpack.reverse : raise(ArgumentError, "not an AF_INET/AF_INET6 sockaddr")
  end

  def unpack_sockaddr_un(address)
    address = Addrinfo.new(__packed(address))
    address.unix? ? address.unix_path : raise(ArgumentError, "not an AF_UNIX sockaddr")
  end

  def getaddrinfo(host, service, family = nil, type = nil, protocol = nil, flags = nil, looks_up = nil)
    Addrinfo.getaddrinfo(host, service, family, type, protocol, flags).map do |found|
      found.__described(looks_up.nil? ? !do_not_reverse_lookup : looks_up) << found.afamily << found.socktype << found.protocol
    end
  end

  def getnameinfo(address, flags = 0)
    address = Addrinfo.getaddrinfo(address[3] || address[2], address[1], address[0])[0] if Array === address
    __names(__packed(address), flags || 0)
  end

  def getservbyname(service, protocol = "tcp")
    Addrinfo.getaddrinfo(nil, service, :INET, protocol == "udp" ? :DGRAM : :STREAM)[0].ip_port
  rescue SocketError
    raise SocketError, "no such service #{service}/#{protocol}"
  end
end
