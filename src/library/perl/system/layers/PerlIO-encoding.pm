package PerlIO::encoding;

use Encode ();

# What each layer that is pushed from now on does with data that it cannot convert.
our $fallback = Encode::PERLQQ | Encode::WARN_ON_ERR | Encode::ONLY_PRAGMA_WARNINGS;

1;
