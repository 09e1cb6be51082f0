package DB {
    sub DB {
        print 'depth ', $depth + 0, ', line ', (caller)[2], "\n";
        return if $depth;
        local $depth = 1;
        main::asked();
        $^D |= 1 << 30;
        main::asked();
        $single = 0;
    }
}
BEGIN { $^P = 0x02 }
sub asked { 1 }
$DB::single = 1;
print "done $^D\n";
