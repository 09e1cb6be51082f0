require "digest"

[Digest::MD5, Digest::RMD160, Digest::SHA1, Digest::SHA256, Digest::SHA384, Digest::SHA512].each do |kind|
  digest = kind.new << "a"
  copy = digest.dup << "bc"
  p [kind, digest.hexdigest[0, 16], copy == kind.hexdigest("abc"), copy.digest_length, copy.block_length]
end
p Digest::SHA2.new(384).update("abc").base64digest[0, 20], Digest(:MD5).new
File.write("note", "text")
p Digest::SHA1.file("note").hexdigest
