package Locale::gettext;

require POSIX;

sub gettext    { _translate(undef, POSIX::LC_MESSAGES(), $_[0]) }
sub dgettext   { _translate($_[0], POSIX::LC_MESSAGES(), $_[1]) }
sub dcgettext  { _translate(@_[ 0, 2, 1 ]) }
sub ngettext   { _translate(undef, POSIX::LC_MESSAGES(), @_[ 0 .. 2 ]) }
sub dngettext  { _translate($_[0], POSIX::LC_MESSAGES(), @_[ 1 .. 3 ]) }
sub dcngettext { _translate(@_[ 0, 4, 1, 2, 3 ]) }

# The Perl half imports every constant that there is from POSIX, and asks here about any other name.
sub constant { $! = POSIX::EINVAL(); 0 }

1;
