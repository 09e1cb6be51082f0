# Needs Debian's perl-doc.
run() {
    $PERL /usr/bin/pod2man -d today -r any /usr/share/perl/5.36/pod/perlfunc.pod
}
