# Needs Debian's perltidy.
run() {
    $PERL /usr/bin/perltidy -npro -st -se /usr/share/perl/5.36/Getopt/Long.pm
}
