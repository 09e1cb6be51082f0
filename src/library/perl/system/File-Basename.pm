package File::Basename;

require Exporter;
our @ISA    = 'Exporter';
our @EXPORT = qw(fileparse fileparse_set_fstype basename dirname);

our $Fileparse_fstype  = 'Unix';
our $Fileparse_igncase = !!0;

# For each kind of system, a pattern that captures the folder and the name, and the folder of a path that has none.
my %SYNTAX = (
    Unix    => [ qr{\A(.*/)?(.*)}s,      './' ],
    MSWin32 => [ qr{\A(.*[:\\/])?(.*)}s, '.\\' ],
    MacOS   => [ qr{\A(.*:)?(.*)}s,      ':' ],
    AmigaOS => [ qr{\A(.*[:/])?(.*)}s,   './' ],
    VMS     => [ qr{\A(.*[:>\]])?(.*)}s, '' ],
);

sub fileparse_set_fstype {
    my $old = $Fileparse_fstype;
    return $old unless @_;
    my ($type) = grep $_[0] =~ /\A$_/i, qw(MacOS VMS AmigaOS OS2 RISCOS MSWin32 MSDOS DOS Epoc);
    $Fileparse_fstype  = $type // 'Unix';
    $Fileparse_igncase = defined $type;
    return $old;
}

sub _system {
    my $path = shift;
    return 'MSWin32' if $Fileparse_fstype =~ /DOS|OS2|Epoc/;
    return 'Unix'    if $Fileparse_fstype eq 'VMS' && $path =~ m{/} || !$SYNTAX{$Fileparse_fstype};
    return $Fileparse_fstype;
}

sub fileparse {
    my ($path, @suffixes) = @_;
    defined $path or require Carp and Carp::croak('fileparse(): need a valid pathname');
    my $system = $Fileparse_fstype eq 'Unix' ? 'Unix' : _system($path);
    my ($folder, $name) = $path =~ $SYNTAX{$system}[0];
    $folder .= $SYNTAX{$system}[1] if !defined $folder || $system eq 'MSWin32' && $folder =~ /:\z/;
    my $ending = '';
    for my $suffix (@suffixes) {
        $ending = $1 . $ending if $Fileparse_igncase ? $name =~ s/($suffix)$//is : $name =~ s/($suffix)$//s;
    }
    return wantarray ? ($name, $folder, $ending) : $name;
}

# A path without the separators that end it. The root keeps its own.
sub _trimmed {
    my $path = shift;
    return $path =~ s{(?<=.)/+\z}{}sr if $Fileparse_fstype eq 'Unix' || _system($path) !~ /MacOS|MSWin32/;
    return $Fileparse_fstype eq 'MacOS' ? $path =~ s/(?<=[^:]):\z//r : $path =~ s{(?<=[^:])[\\/]+\z}{}r;
}

sub basename {
    my ($name, $folder, $suffix) = fileparse(_trimmed(shift), map quotemeta, @_);
    return length $name ? $name : length $suffix ? $suffix : $folder;
}

sub dirname {
    my $path = shift;
    my ($name, $folder) = fileparse($path);
    my $system = $Fileparse_fstype eq 'Unix' ? 'Unix' : _system($path);
    return length $folder ? $folder : $ENV{DEFAULT} if $system eq 'VMS';
    local $Fileparse_fstype = 'Unix' if $system eq 'Unix';
    if ($system eq 'MacOS') {
        $folder = (fileparse(_trimmed($folder)))[1] if $name eq '' && $folder !~ /\A[^:]+:\z/;
        return $folder;
    }
    return $folder if $system eq 'AmigaOS' && $folder =~ /:\z/;
    return _trimmed(length $name ? $folder : (fileparse(_trimmed($folder)))[1]);
}

1;
