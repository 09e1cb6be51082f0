use feature 'current_sub';
sub callers { join(' ', map { (caller $_)[3] // '-' } 1, 2) . "\n" }
sub inline { 'a' =~ /(?{ print callers(), __SUB__ == \&inline ? "same sub\n" : "another\n" })/ }
sub quoted { my $pattern = qr/(?{ print callers() })/; 'a' =~ $pattern }
inline();
quoted();
