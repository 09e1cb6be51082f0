$RUBY - <<'RUBY'
count = 0
p trap("USR1") { |number| count += 1; puts Signal.signame(number) }
Process.kill(:USR1, $$)
sleep 0.01 until count == 1
p trap(:SIGUSR1, "IGNORE").class
Process.kill("USR1", $$)
p trap("USR1", "DEFAULT"), Signal.list.values_at("EXIT", "INT", "KILL")
trap("INT", "DEFAULT") # A test run in the background starts with it ignored.
begin
  Process.kill(:INT, $$)
  loop { }
rescue Interrupt => error
  p error.class, error.signo
end
trap("NONE") { } rescue p $!
trap("EXIT") { puts "leaving" }
trap("TERM") { exit 3 }
Process.kill(:TERM, $$)
sleep
RUBY
echo "status $?"
$PERL -e '$SIG{INT} = "DEFAULT"; system @ARGV; print "signal ", $? & 127, "\n"' -- $RUBY -e 'begin; Process.kill(:INT, $$); sleep; ensure; puts "ensured"; end' 2>/dev/null
