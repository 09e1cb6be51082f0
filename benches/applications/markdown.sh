# Needs Debian's markdown, perl-doc.
prepare() {
    pod2text /usr/share/perl/5.36/pod/perlop.pod | sed 's/^    //; s/\S*@\S*//g' > manual.md
}

run() {
    $PERL /usr/bin/markdown manual.md
}
