# Each loop runs in rounds, until one adds less than 40 bytes a pass. Caches fill up, but a leak shows in every round.
in_perl() {
    $PERL -MScalar::Util=weaken -e '
        sub resident { open my $status, "<", "/proc/self/status" or die $!; (map /^RssAnon:\s*(\d+)/, <$status>)[0] // die }
        sub Thing::DESTROY { $destroyed++ }
        for my $round (1 .. 10) {
            my $before = resident;
            for my $count ($round * 2500 + 1 .. $round * 2500 + 2500) { '"$2"' }
            exit if $round > 1 && resident() - $before < 100;
        }
        exit 1' && echo "steady in Perl: $1"
}
in_ruby() {
    $RUBY -e '
        def resident = Integer(File.read("/proc/self/status")[/^RssAnon:\s*(\d+)/, 1])
        class Family < Hash; attr_accessor :head; end
        exit((1..10).any? do |round|
          before = resident
          (round * 2500).upto(round * 2500 + 2499) { |count| '"$2"' }
          GC.start
          round > 1 && resident - before < 100
        end)' && echo "steady in Ruby: $1"
}
in_perl "a cycle, which must not be" 'my $cycle = []; push @$cycle, $cycle'
in_perl closures 'my $own = $count; sub { $own++ }->()'
in_perl objects 'my $thing = bless { items => [$count] }, "Thing"; weaken($thing->{self} = $thing)'
in_perl exceptions 'eval { die { code => $count } }; eval { my $none; $none->method }'
in_perl evals 'eval "my \$x = $count; sub { \$x }"'
in_perl patterns '"a$count" =~ /(?<letter>a)$count/ and (my $text = "a b") =~ s/(\w)/$1 . $count/ge'
in_perl locals 'local ($scalar, @array) = (1, $count); local $hash{$count} = 1; local $SIG{__DIE__} = sub { }'
in_perl sorts 'my @sorted = sort { lc $a cmp lc $b } "b", $count; eval { @sorted = sort { die "no\n" } 1, 2 }'
in_ruby blocks 'down = ->(left) { left > 0 ? down.(left - 1) : count }; down.(2)'
in_ruby cycles 'list = [count]; list << { list: list }'
in_ruby "cycles through variables" 'family = Family.new; family.head = [family, count]'
in_ruby exceptions 'catch(:out) { (raise "number #{count}" rescue throw :out, $!) }'
in_ruby patterns '"a#{count}".gsub(/(?<letter>a)#{count}/) { $& * 2 }'
in_ruby evals 'eval("-> { #{count} }").()'
in_ruby fibers 'Fiber.new { Fiber.yield(count) }.tap(&:resume).resume'
