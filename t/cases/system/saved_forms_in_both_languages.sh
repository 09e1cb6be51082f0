# Each program and its library are saved in several ways, and must print the same as the clean ones.
cat > main.pl <<'PERL'
#!/usr/bin/perl -w
use FindBin;
require "$FindBin::Bin/library.pl";
print "warnings $^W\n", <<~ONE, <<'TWO';
    indented
    ONE
plain
TWO

=pod

=cut

our $size = length "two
lines";
format STDOUT =
@<< @>>
$size, greeting()
.
write;
sub main { print "line ", __LINE__, "\n" }
main
__END__
not a program
PERL
cat > library.pl <<'PERL'
sub greeting { <<END }
hi
END
1
PERL
cat > main.rb <<'RUBY'
# frozen_string_literal: true
require_relative "library"
p "a".frozen?, <<~ONE, "two
  indented
ONE
lines"
=begin
=end
p greeting, __LINE__, 1 + \
  2, DATA.read.split("\n")
__END__
data
RUBY
cat > library.rb <<'RUBY'
def greeting = <<END
hi
END
RUBY
clean() { cat; }
crlf() { sed 's/$/\r/'; }
bom() { printf '\xef\xbb\xbf'; cat; }
latin1() { LC_ALL=C sed $'s/^\\(use FindBin;\\|require_relative .*\\|1\\|def greeting.*\\)$/& # caf\xe9/'; }
unended() { head -c -1; }
utf16() { printf '\xff\xfe'; crlf | iconv -t UTF-16LE; }
run() { $PERL "$1/main.pl" 2>&1; $RUBY "$1/main.rb" 2>&1; }
run . | tee expected
for folder in "mes données" $'caf\xe9'; do
    mkdir "$folder"
    for form in clean crlf bom latin1 unended utf16; do
        for file in {main,library}.{pl,rb}; do $form < $file > "$folder/$file"; done
        run "$folder" | diff expected - || echo "$form differs"
    done
done
echo "-- the text of a CRLF file, given to eval"
crlf < library.pl > saved.pl
printf 'format =\r\n@<<\r\ngreeting()\r\n.\r\nwrite\r\n' > format.pl
$PERL -0777 -ne 'eval; print $@' saved.pl format.pl | od -An -c
echo "-- -x after a byte order mark"
printf '#!perl\nprint "found\\n"' | bom | $PERL -x
echo "-- the end of a program where a handle could be"
printf '$_ = "printed\\n"; print\n__END__\nnot a program' | $PERL
echo "-- Latin-1 names in Ruby"
printf 'caf\xe9, caf\xe8 = 1, 2; p [caf\xe9, caf\xe8]' | $RUBY
echo "-- binary data in Ruby"
printf 'p DATA.read\n__END__\n\r\n' > data.rb; $RUBY data.rb
