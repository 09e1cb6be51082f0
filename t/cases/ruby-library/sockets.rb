require "socket.so"

server = TCPServer.new("127.0.0.1", 0)
echo = Thread.new do
  client = server.accept
  client.each_line { client.write(it.upcase) }
  client.close
end
socket = TCPSocket.new("127.0.0.1", server.addr[1])
socket.setsockopt(:TCP, :NODELAY, true)
socket.puts "one", "two"
socket.close_write
p socket.read, socket.getsockopt(:TCP, :NODELAY).bool, socket.local_address.ipv4_loopback?
echo.join

port = server.addr[1]
server.close
p((TCPSocket.new("127.0.0.1", port) rescue $!.class))

receiver = UDPSocket.new
receiver.bind("127.0.0.1", 0)
UDPSocket.new.send("datagram", 0, "127.0.0.1", receiver.addr[1])
p receiver.recvfrom(100).then { |text, sender| [text, sender[3]] }

near, far = UNIXSocket.pair
near.send("local", 0)
p far.recv(10), Addrinfo.tcp("10.1.2.3", 80), Socket.unpack_sockaddr_in(Socket.sockaddr_in(22, "10.0.0.1"))
