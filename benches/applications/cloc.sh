# Needs Debian's cloc.
run() {
    $PERL /usr/bin/cloc --quiet --hide-rate /usr/share/perl/5.36/Test2 /usr/share/perl/5.36/TAP /usr/share/perl/5.36/ExtUtils
}
