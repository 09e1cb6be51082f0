BEGIN { *CORE::GLOBAL::require = sub { print "require $_[0]\n" } }
use 5.012;
say 'the features come all the same';
