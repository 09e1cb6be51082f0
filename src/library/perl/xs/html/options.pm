package HTML::Parser;

use strict;
no strict 'refs';

for my $name (
    qw(
    strict_comment strict_names xml_mode unbroken_text marked_sections attr_encoded case_sensitive strict_end
    closing_plaintext utf8_mode empty_element_tags xml_pic backquote
    )
    )
{
    *$name = sub { _switch($_[0], uc $name, @_ > 1 ? !!$_[1] : ()) };
}

for my $name (qw(report_tags ignore_tags ignore_elements)) {
    *$name = sub {
        my $self = shift;
        die q{Can't report tag lists yet} if defined wantarray;
        _set_tags($self, $name,
            map { !ref ? $_ : ref eq 'ARRAY' ? @$_ : die 'Tag list must be plain scalars and arrays' } @_);
    };
}

sub HTML::Entities::UNICODE_SUPPORT () { 1 }

1;
