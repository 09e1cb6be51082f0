for $\ ('!') { print "inside: $\|\n" }
$\ = ".\n";
for $\ (undef) { print 'kept' }
print 'after';
