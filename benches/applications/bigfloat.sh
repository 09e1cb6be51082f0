# Needs Debian's perl.
run() {
    $PERL "$HERE"/inputs/mortgage.pl
}
