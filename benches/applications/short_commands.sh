# Needs Debian's libimage-exiftool-perl, perltidy, cloc, ack.
run() {
    for n in 1 2 3; do
      $PERL /usr/bin/exiftool -ver
      echo 'print  1+2;' | $PERL /usr/bin/perltidy -npro -st
      $PERL /usr/bin/cloc --version
      $PERL /usr/bin/ack --noenv --nofilter use "$HERE"/inputs/invoices.pl
      $PERL -MTest::More -e 'is 1 + 1, 2; done_testing'
    done
}
