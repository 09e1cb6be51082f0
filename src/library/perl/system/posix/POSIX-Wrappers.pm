package POSIX;

# The functions that Perl has in another form, and advice on those that make no sense in Perl. POSIX's AUTOLOAD loads
# this, and compiles each function when it is first called.

# For each, its parameters and its body. The body of one that has a namesake among Perl's functions is left out.
my %WRAPPERS = (
    (map { $_ => [''] } qw(fork getlogin getpgrp getppid time wait)),
    (map { $_ => ['x'] } qw(abs cos exp log sin sqrt)),
    (map { $_ => ['dirhandle'] } qw(closedir readdir rewinddir)),
    (map { $_ => ['filename'] } qw(stat unlink)),
    (map { $_ => ['name'] } qw(getgrnam getpwnam)),
    (map { $_ => ['oldfilename, newfilename'] } qw(link rename)),
    (map { $_ => ['time'] } qw(gmtime localtime)),
    alarm     => ['seconds'],
    assert    => [ 'expr', '$_[0] or croak("Assertion failed")' ],
    atan2     => ['x, y'],
    chdir     => ['directory'],
    chmod     => ['mode, filename'],
    chown     => ['uid, gid, filename'],
    creat     => [ 'filename, mode', 'POSIX::open($_[0], O_WRONLY | O_CREAT | O_TRUNC, $_[1])' ],
    exit      => ['status'],
    fcntl     => ['filehandle, cmd, arg'],
    getc      => ['handle'],
    getchar   => [ '', 'CORE::getc(STDIN)' ],
    getegid   => [ '', '0 + $)' ],
    getenv    => [ 'name', '$ENV{ $_[0] }' ],
    geteuid   => [ '', '0 + $>' ],
    getgid    => [ '', '0 + $(' ],
    getgrgid  => ['gid'],
    getgroups => [ '', 'my %seen; grep !$seen{$_}++, split " ", $)' ],
    getpid    => [ '', '$$' ],
    getpwuid  => ['uid'],
    gets      => [ '', 'scalar <STDIN>' ],
    getuid    => [ '', '0 + $<' ],
    isatty    => [ 'filehandle', '-t $_[0]' ],
    kill      => [ 'pid, sig', 'CORE::kill($_[1], $_[0])' ],
    mkdir     => ['directoryname, mode'],
    opendir   => [ 'directory', 'CORE::opendir(my $folder, $_[0]) or return undef; $folder' ],
    raise     => [ 'sig', 'CORE::kill($_[0], $$)' ],
    remove    => [ 'filename', '-d $_[0] ? CORE::rmdir($_[0]) : CORE::unlink($_[0])' ],
    rewind    => [ 'filehandle', 'CORE::seek($_[0], 0, 0)' ],
    rmdir     => ['directoryname'],
    strstr    => [ 'big, little', 'CORE::index($_[0], $_[1])' ],
    system    => ['command'],
    umask     => ['mask'],
    utime     => [ 'filename, atime, mtime', 'CORE::utime($_[1], $_[2], $_[0])' ],
    waitpid   => ['pid, options'],
);

my %METHODS_FOR = (
    'IO::Handle' => {
        fclose => 'close', fdopen => 'new_from_fd', feof => 'eof', ferror => 'error', fflush => 'flush',
        fgetc => 'getc', fgets => 'gets', fsync => 'sync', map { $_ => $_ } qw(clearerr fileno setbuf setvbuf ungetc),
    },
    'IO::File'     => { fopen => 'open', tmpfile => 'new_tmpfile' },
    'IO::Seekable' => { map { ("f$_" => $_) } qw(getpos seek setpos tell) },
);

my %FUNCTIONS_LIKE = (
    'END {}' => 'atexit', '/, % and int' => 'div ldiv', printf => 'fprintf', read => 'fread', open => 'freopen',
    print => 'fputc fputs fwrite putc putchar puts', '<> and regular expressions' => 'fscanf scanf', abs => 'labs',
    die => 'longjmp siglongjmp', 'index()' => 'memchr strchr', eq => 'memcmp strcmp strncmp', x => 'memset',
    '=' => 'memcpy memmove strcpy strncpy', sort => 'qsort', 'eval {}' => 'setjmp sigsetjmp', length => 'strlen',
    'regular expressions' => 'sscanf strcspn', '.=' => 'strcat strncat', 'rindex()' => 'strrchr',
);

my %ADVICE = (
    bsearch => 'not supplied',
    rand    => "non-portable, use Perl's rand instead",
    srand   => "not supplied; refer to Perl's srand documentation",
    tmpnam  => 'use File::Temp instead',
    map { $_ => 'C-specific, stopped' } qw(L_tmpnam atof atoi atol calloc execl execle execlp execv execve execvp free
        malloc offsetof realloc strpbrk strspn strtok vfprintf vprintf vsprintf),
);
while (my ($class, $methods) = each %METHODS_FOR) {
    $ADVICE{$_} = "Use method ${class}::$methods->{$_}() instead" for keys %$methods;
}
while (my ($equivalent, $functions) = each %FUNCTIONS_LIKE) {
    $ADVICE{$_} = "C-specific: use $equivalent instead" for split ' ', $functions;
}

# Defines the function, or says why there is none.
sub _supply {
    my $name = shift;
    my ($parameters, $body) = @{ $WRAPPERS{$name} // _refuse($name) };
    my @arguments = map "\$_[$_]", keys @{ [ split ' ', $parameters ] };
    $body //= "CORE::$name(" . join(', ', @arguments) . ')';
    local ($@, $!);
    eval "sub $name { usage('$name($parameters)') if \@_ != ${\scalar @arguments}; $body } 1" or die $@;
}

sub _refuse {
    my $name = shift;
    croak("Unimplemented: POSIX::$name(): $ADVICE{$name}") if $ADVICE{$name};
    croak("$name is not a valid POSIX macro") unless grep $_ eq $name, @EXPORT, @EXPORT_OK;
    croak($name =~ /\A[A-Z]/ ? "Your vendor has not defined POSIX macro $name, used" : "Unimplemented: POSIX::$name()");
}

1;
