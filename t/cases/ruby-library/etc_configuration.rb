require "etc"
p Etc.confstr(Etc::CS_PATH).include?("/bin"), (Etc.confstr(-1) rescue $!.class)
IO.pipe { |_, writer| p writer.pathconf(Etc::PC_PIPE_BUF) >= 512, (writer.pathconf(-1) rescue $!.class) }
