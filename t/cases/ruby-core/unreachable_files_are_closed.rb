# Files that nothing can reach are closed, even in a cycle, before the process runs out of descriptors.
Process.setrlimit(:NOFILE, 200)
2000.times { cycle = [File.open(__FILE__)]; cycle << cycle }
2000.times { cycle = [Dir.new(__dir__)]; cycle << cycle }
2000.times { cycle = IO.pipe; cycle << cycle }
2000.times { file = File.open(__FILE__); def file.own = self }
puts "done"
