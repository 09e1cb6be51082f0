# Needs Debian's ack, perl-doc.
run() {
    $PERL /usr/bin/ack --noenv --nofilter --sort-files -i -C1 '\bsub\s+_\w+' /usr/share/perl/5.36/
}
