package IO::Handle;

use Carp;
use Symbol;
require Exporter;
our @ISA       = 'Exporter';
our @EXPORT_OK = qw(autoflush output_field_separator output_record_separator input_record_separator input_line_number
    format_page_number format_lines_per_page format_lines_left format_name format_top_name format_line_break_characters
    format_formfeed format_write print printf say getline getlines printflush flush SEEK_SET SEEK_CUR SEEK_END _IOFBF
    _IOLBF _IONBF);

sub new {
    my $class = shift // __PACKAGE__;
    croak("usage: $class->new()") if @_;
    return bless gensym, ref $class || $class;
}

sub new_from_fd {
    my $class = shift;
    croak("usage: $class->new_from_fd(FD, MODE)") unless @_ == 2;
    my $handle = IO::Handle::new($class);
    return fdopen($handle, @_) ? $handle : undef;
}

sub DESTROY { }

sub constant { $_[0] =~ /\A(?:_IO[FLN]BF|SEEK_(?:SET|CUR|END))\z/ ? &{ $_[0] }() : undef }

# A mode may be spelt as in C.
sub _open_mode_string {
    my $mode = shift;
    return $mode if $mode =~ /\A\+?(?:<|>>?)\z/;
    my ($letter, $updates) = $mode =~ /\A([rwa])(\+?)\z/ or croak("IO::Handle: bad open mode: $mode");
    return $updates . { r => '<', w => '>', a => '>>' }->{$letter};
}

sub fdopen {
    croak('usage: $io->fdopen(FD, MODE)') unless @_ == 3;
    my ($handle, $source, $mode) = @_;
    my $sharing = $source =~ /\A\d+\z/ ? '&=' : '&';
    return CORE::open($handle, _open_mode_string($mode) . $sharing, $source) ? $handle : undef;
}

sub opened   { defined CORE::fileno($_[0]) }
sub close    { CORE::close($_[0]) }
sub fileno   { CORE::fileno($_[0]) }
sub getc     { CORE::getc($_[0]) }
sub eof      { CORE::eof($_[0]) }
sub stat     { CORE::stat($_[0]) }
sub truncate { CORE::truncate($_[0], $_[1]) }
sub fcntl    { CORE::fcntl($_[0], $_[1], $_[2]) }
sub ioctl    { CORE::ioctl($_[0], $_[1], $_[2]) }
sub read     { CORE::read($_[0], $_[1], $_[2], $_[3] || 0) }
sub sysread  { CORE::sysread($_[0], $_[1], $_[2], $_[3] || 0) }
sub syswrite { defined $_[2] ? CORE::syswrite($_[0], $_[1], $_[2], $_[3] || 0) : CORE::syswrite($_[0], $_[1]) }

# What the program writes deserves the warnings that are on by default, such as that of a wide character.
BEGIN { ${^WARNING_BITS} = undef }

sub print    { my $handle = shift; CORE::print {$handle} @_ }
sub printf   { my $handle = shift; CORE::printf {$handle} @_ }
sub say      { my $handle = shift; CORE::say {$handle} @_ }

sub write {
    my ($handle, $text, $length, $offset) = @_;
    local $\ = '';
    return CORE::print {$handle} substr $text, $offset || 0, $length // length $text;
}

sub printflush {
    my $handle = shift;
    my $was    = autoflush($handle);
    my $result = CORE::print {$handle} @_;
    autoflush($handle, $was);
    return $result;
}

BEGIN { ${^WARNING_BITS} = "\0" }

# Returns a variable's value, and perhaps sets it, with the handle selected.
sub _setting {
    my ($variable, $handle, @new) = @_;
    my $selected = ref $handle ? select $handle : undef;
    my $old      = $$variable;
    ($$variable) = @new if @new;
    select $selected if defined $selected;
    return $old;
}

sub _shared_setting {
    my ($name, $variable, $handle, @new) = @_;
    carp("$name is not supported on a per-handle basis") if ref $handle;
    return _setting($variable, undef, @new);
}

sub _format_setting {
    my ($variable, $handle, @new) = @_;
    my $package = caller 1;
    return _setting($variable, $handle, map /::/ ? $_ : "${package}::$_", @new);
}

sub autoflush             { _setting(\$|, ref $_[0] ? $_[0] : \*{ $_[0] }, @_ > 1 ? $_[1] : 1) }
sub format_page_number    { _setting(\$%, @_) }
sub format_lines_per_page { _setting(\$=, @_) }
sub format_lines_left     { _setting(\$-, @_) }
sub format_name           { _format_setting(\$~, @_) }
sub format_top_name       { _format_setting(\$^, @_) }

sub output_field_separator       { _shared_setting(output_field_separator       => \$,,  @_) }
sub output_record_separator      { _shared_setting(output_record_separator      => \$\,  @_) }
sub input_record_separator       { _shared_setting(input_record_separator       => \$/,  @_) }
sub format_line_break_characters { _shared_setting(format_line_break_characters => \$:,  @_) }
sub format_formfeed              { _shared_setting(format_formfeed              => \$^L, @_) }

sub input_line_number {
    my ($handle, @new) = @_;
    local $.;
    CORE::tell($handle) if ref $handle;
    return _setting(\$., undef, @new);
}

sub formline {
    my ($handle, $picture, @values) = @_;
    local ($^A, $\) = ('', '');
    CORE::formline($picture, @values);
    return CORE::print {$handle} $^A;
}

sub format_write {
    my ($handle, $name) = @_;
    return CORE::write($handle) unless defined $name;
    my $old = _format_setting(\$~, $handle, $name);
    CORE::write($handle);
    return _setting(\$~, $handle, $old);
}

1;
