# Needs Debian's libtemplate-perl.
run() {
    $PERL "$HERE"/inputs/invoices.pl
}
