# Needs Debian's libyaml-pp-perl.
run() {
    $PERL "$HERE"/inputs/inventory.pl
}
