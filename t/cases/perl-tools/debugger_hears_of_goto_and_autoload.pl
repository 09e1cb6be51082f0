package DB {
    sub sub  { print "call $DB::sub\n"; &$DB::sub }
    sub goto { print "goto $DB::sub\n" }
}
BEGIN { $^P = 0x81 }
sub target   { print "in target\n" }
sub jumper   { goto &target }
sub AUTOLOAD { print "in $AUTOLOAD\n" }
jumper();
absent();
