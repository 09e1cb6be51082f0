point() { $RUBY --point "$@" 2>&1; echo "-- status $?"; }
point -e 'sizes = { none: 0 }; puts "é", 1 + 8 / sizes[:none]'
point -e 'def pick(list) = list.fetch(3)' -e 'pick([1])'
point -e 'p 1 <=> 2 == 3'
point -e 'p [1, 2'
point -e 'first = (raise "kept" rescue $!); (1 / 0 rescue nil); raise first'
point -ne 'p 1 / $_.to_i' <<< 0
point -e 'exit 3'
printf 'def run\r\n\tundefined_method(1)\r\nend' > broken.rb
point -I. -rbroken -e run | sed "s|$PWD/||"
echo "-- not a terminal"; $RUBY -e '1 / 0' 2>&1; true
