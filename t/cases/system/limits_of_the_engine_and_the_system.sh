echo "-- a \\K that a lookaround reaches through a call"
$PERL -e 'for (1 .. 50) { eval { @parts = split /(?=(?1))(?(DEFINE)(ab\K))/, "ab" } } print $@'
$PERL -e 'eval { ($_ = "aaa") =~ s/(?<=(?1))(?(DEFINE)(\Ka))/x/g }; print $@'
$RUBY -e 'begin; "aaa".gsub(/(?<=\g<1>)(\Ka){0}/, "x"); rescue RegexpError; p $!.class; end'
echo "-- only the start of a huge pattern is quoted"
$PERL -e '$pattern = "(a?)" x 70_000; eval { "a" =~ $pattern }; print $@'
echo "-- close reports the system's refusal"
$PERL -MPOSIX -le 'open my $file, "<", "/dev/null"; POSIX::close(fileno $file); print close($file) ? "closed" : $!'
echo "-- a child gets the setting for huge pages that perlite got"
grep THP /proc/self/status > ours
$PERL -e 'system "grep THP /proc/self/status"' | diff ours -
$PERL -e 'exec "grep THP /proc/self/status"' | diff ours -
$RUBY -e 'print `grep THP /proc/self/status`' | diff ours -
echo "-- Ruby handles a signal while it waits for a child"
$RUBY -e 'trap("USR1") { File.write("handled", "") }
    print `n=0; until [ -e handled ] || [ $((n += 1)) -gt 300 ]; do kill -USR1 #{$$}; sleep 0.05; done; ls handled`'
