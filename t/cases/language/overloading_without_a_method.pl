# What stands in for an operator that a class does not overload.
package Sum  { use overload '+' => sub { 1 } }
package Any  { use overload nomethod => sub { print "nomethod $_[3]\n"; 7 }, '=' => sub { print "copy\n"; bless [] } }
package Text { use overload '""' => sub { 'text' }, fallback => 0 }

for my $class (qw(Sum Any Text)) {
    for my $code ('"$object"', '!$object', '$object . 1', '$object += 1', 'atan2 $object, 1', 'ref $object--') {
        my $object = my $shared = bless [], $class;
        my $result = eval $code // $@ =~ s/,.*//sr;
        print "$class $code: $result\n";
    }
}
