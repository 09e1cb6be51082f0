# A half refuses a Perl half that may expect other subs of it.
require XSLoader;
eval { XSLoader::load('Text::CSV_XS', $_) } or print $@ =~ s/ at \S+ line.*//sr, "\n" for '0.10', '9.99';
