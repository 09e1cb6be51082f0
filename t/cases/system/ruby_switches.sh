lines() { printf 'a b\nc d\n\n\ne\n' > "$1"; }
lines one; lines two; chmod 640 one
echo "-- in place"; $RUBY -pi.bak -e '$_.upcase!' one two; head -qn1 one one.bak two; stat -c %a one
echo "-- records"; $RUBY -0777 -ne 'p $_' one.bak; $RUBY -00 -ne 'p $_.size' one.bak; $RUBY -F' ' -lane 'print $F[1] if $. == 2' one.bak
echo "-- own switches"; $RUBY -s -e 'p $flag, $some_text, ARGV' -- -flag -some-text=é rest
echo "-- folders"; mkdir sub; echo 'p :required' > sub/library.rb; $RUBY -C sub -I. -rlibrary -e 'p Dir["*"]'
echo "-- environment"; RUBYOPT='-w -rlibrary' RUBYLIB=sub $RUBY -e 'p $VERBOSE'
echo "-- embedded"; printf 'text\n#!ruby -l\nprint 1\n__END__\nmore' > letter; $RUBY -x letter
echo "-- accepted"; $RUBY --disable-gems -U -E utf-8 -W:no-deprecated -W0 -e 'p $VERBOSE'
