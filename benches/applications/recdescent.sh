# Needs Debian's libparse-recdescent-perl.
run() {
    $PERL "$HERE"/inputs/settings_language.pl
}
