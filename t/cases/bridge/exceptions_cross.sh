$PERL -MRuby -l - <<'PERL'
eval { Ruby::eval('raise KeyError, "no key"') };
print ref $@, ' ', $@->class, ' ', $@->message, ": $@" =~ s/\n//r;
eval { Ruby::eval('1 +') };
print $@->class;
my $error = bless { code => 7 }, 'Failure';
eval { Ruby::send([1], each => sub { die $error }) };
print $@ == $error ? 'the same object' : "not $@";
Ruby::eval('def guard; yield; rescue Perl::Error => error; "#{error.message} #{error.value.class}"; ensure puts "ensured"; end');
print Ruby::call(guard => sub { local $_ = 1; die "from Perl\n" });
eval { Ruby::eval('Integer("x") rescue 0'); print "\$@ is '$@'" };
local $SIG{__DIE__} = sub { print 'hook: ', $_[0]->message };
eval { Ruby::eval('raise "seen"') };
PERL
$RUBY - <<'RUBY'
Perl.eval('sub run { $_[0]->() } sub guard { eval { $_[0]->() }; "Perl caught " . $@->message }')
Perl.eval('die { code => 7 }') rescue p $!.class, $!.value
Perl.call("missing") rescue puts $!.message
error = IOError.new("mine")
Perl.call("run") { raise error } rescue p $!.equal?(error)
puts Perl.call("guard") { raise error }
p catch(:done) { Perl.call("run") { throw :done, 5 } }
RUBY
ending() { "$@" 2>&1; echo "status $?"; }
ending $PERL -MRuby -e '$! = 0; Ruby::eval("1 / 0")'
ending $PERL -MRuby -e 'END { print "END\n" } eval { Ruby::eval("exit 3") }; print "not here"'
ending $RUBY -e 'Perl.eval(%(die "stop"))'
ending $RUBY -e 'begin; Perl.eval(%(END { print "END\n" } exit 4)); ensure puts "ensured"; end'
echo "-- a Perl handler interrupts Ruby"
$RUBY -e 'kept = 1; keep = -> { kept }; Perl.eval("$SIG{ALRM} = sub { print qq(rang\\n) }; require Time::HiRes; Time::HiRes::alarm(0.05)"); sleep 0.3; p kept + keep.call'
