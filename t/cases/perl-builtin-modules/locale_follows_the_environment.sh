# The C library must see a change to %ENV, and the locale at the start must not.
LC_ALL=C $PERL -e '
    $ENV{LC_ALL} = "C.UTF-8";
    require POSIX;
    print POSIX::setlocale(POSIX::LC_COLLATE()), " ", POSIX::setlocale(POSIX::LC_COLLATE(), ""), "\n";
    use locale;
    print join(" ", sort qw(b a B)), "\n";
'
