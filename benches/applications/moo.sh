# Needs Debian's libmoo-perl, libtype-tiny-perl.
run() {
    $PERL "$HERE"/inputs/warehouse.pl
}
