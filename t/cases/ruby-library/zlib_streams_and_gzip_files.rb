require "stringio"
require "zlib"

text = (1..30_000).map { "line #{it} é\n" }.join
p Zlib.inflate(Zlib.deflate(text)) == text.b, Zlib.crc32(text), Zlib.adler32("abc")

inflater, pieces = Zlib::Inflate.new, []
Zlib.deflate(text).each_char.each_slice(1000) { pieces << inflater.inflate(it.join) }
p pieces.join == text.b, inflater.finished?

Zlib::GzipWriter.open("text.gz") do |file|
  file.orig_name = "text"
  file.mtime = 86_400
  file.write(text)
end
Zlib::GzipReader.open("text.gz", external_encoding: "UTF-8") do |file|
  p file.orig_name, file.mtime.utc, file.gets, file.getc, file.read(4), file.readlines.size, file.eof?
end

p Zlib.gunzip(packed = Zlib.gzip("abc"))
[packed[..-3], packed.dup.tap { it.setbyte(-5, 0) }, "plain text, and long enough"].each do |damaged|
  Zlib::GzipReader.wrap(StringIO.new(damaged), &:read)
rescue Zlib::Error => error
  p error.class
end
p((Zlib.inflate("nonsense") rescue $!))
