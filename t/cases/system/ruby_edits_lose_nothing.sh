printf 'one\ntwo\n' > file
$RUBY -pi -e '$_.upcase!; raise "stop" if $. == 2' file 2>&1
echo "status $?"; cat file; ls
$RUBY -E latin1 -e 1 2>&1; echo "status $?"
