for program in 'puts "hello"' '[1, 2].each { |n| p n }' 'my $end = (1;' 'print 1 2'; do
    $PERL -e "$program" 2>&1 | grep -c -e --ruby
done
true
