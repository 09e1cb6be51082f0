require "pathname"

path = Pathname("/usr/./lib//ruby/../x.tar.gz")
p path.cleanpath, path.cleanpath(true), path.basename(".gz"), path.sub_ext(".bz2"), path.cleanpath.ascend.to_a
p Pathname("a/b") + "../../../c", Pathname("/") + "..", Pathname("a").join("b", "/c", "d"), Pathname(".").parent
p Pathname("a/b/c").relative_path_from("a/d"), (Pathname("/a").relative_path_from("b") rescue $!.class)

folder = Pathname("one/two").mkpath
(folder / "note").write("text")
p folder.children, folder.glob("n*").map(&:read), folder.empty?, Pathname("one").directory?
