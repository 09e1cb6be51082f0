package File::Basename;

require Exporter;
our @ISA    = 'Exporter';
our @EXPORT = qw(fileparse fileparse_set_fstype basename dirname);

our $Fileparse_fstype = 'Unix';

sub fileparse_set_fstype {
    my $old = $Fileparse_fstype;
    return $old unless @_;
    my $type = $_[0] =~ /\A(?:MSWin32|DOS|MSDOS|OS2)/i ? 'MSWin32' : $_[0];
    _refuse("perlite does not support the file names of $type") if $type =~ /\A(?:VMS|MacOS|AmigaOS|RISCOS)/i;
    $Fileparse_fstype = $type eq 'MSWin32' ? $type : 'Unix';
    return $old;
}

sub _refuse { require Carp; Carp::croak(@_) }

sub _is_windows { $Fileparse_fstype eq 'MSWin32' }

sub fileparse {
    my ($path, @suffixes) = @_;
    _refuse('fileparse(): need a valid pathname') unless defined $path;
    my ($folder, $name) = _is_windows() ? $path =~ m{\A(.*[:\\/])?(.*)}s : $path =~ m{\A(.*/)?(.*)}s;
    $folder //= '';
    $folder .= _is_windows() ? '.\\' : './' unless $folder =~ m{[\\/]\z};
    my $ending = '';
    for my $suffix (@suffixes) {
        $ending = $1 . $ending if _is_windows() ? $name =~ s/($suffix)$//is : $name =~ s/($suffix)$//s;
    }
    return wantarray ? ($name, $folder, $ending) : $name;
}

# The root keeps its slash.
sub _trimmed { _is_windows() ? $_[0] =~ s{(?<=[^:])[\\/]+\z}{}r : $_[0] =~ s{(?<=.)/+\z}{}sr }

sub basename {
    my ($name, $folder, $suffix) = fileparse(_trimmed(shift), map quotemeta, @_);
    return length $name ? $name : length $suffix ? $suffix : $folder;
}

sub dirname {
    my $path = shift;
    return _trimmed((fileparse(defined $path ? _trimmed($path) : $path))[1]);
}

1;
