$^W = 5;         print "$^W\n";
{ local $^W;     print "$^W\n"; $^W = 'on'; print "$^W\n" }
reset "\cW";     print "$^W\n";
