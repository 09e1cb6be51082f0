package DynaLoader;

# Libraries can be looked for, as installers do, but never loaded.

our $dl_debug //= $ENV{PERL_DL_DEBUG} || 0;
our ($dl_dlext, $dl_so, $dlsrc) = @Config::Config{qw(dlext so dlsrc)};
our @dl_library_path = (split(' ', $Config::Config{libpth}), split /:/, $ENV{ $Config::Config{ldlibpthname} } // '');
our (@dl_require_symbols, @dl_resolve_using, @dl_librefs, @dl_modules, @dl_shared_objects);

my $last_error;

sub croak { require Carp; goto &Carp::croak }

sub _fail {
    $last_error = "$_[0]: perlite cannot load C code";
    return undef;
}

sub dl_error         { $last_error }
sub dl_load_flags    { 0 }
sub dl_undef_symbols { () }
sub dl_expandspec    { -f $_[0] ? $_[0] : undef }
sub dl_load_file     { 1 <= @_ <= 2 ? _fail($_[0]) : croak('Usage: DynaLoader::dl_load_file(filename, flags=0)') }
sub dl_unload_file   { @_ == 1 ? _fail($_[0]) // 0 : croak('Usage: DynaLoader::dl_unload_file(libref)') }

sub dl_find_symbol {
    croak('Usage: DynaLoader::dl_find_symbol(libhandle, symbolname, ign_err=0)') unless 2 <= @_ <= 3;
    return _fail($_[1]);
}

sub dl_find_symbol_anywhere { _fail($_[0]) }

sub dl_install_xsub {
    croak('Usage: DynaLoader::dl_install_xsub(perl_name, symref, filename="DynaLoader")') unless 2 <= @_ <= 3;
    croak("Can't install $_[0]: perlite cannot load C code");
}

# Takes what a linker does: files, folders, -Lfolder and -lname.
sub dl_findfile {
    my (@folders, @found);
    for my $word (@_) {
        if ($word =~ m{/} && -f $word) {
            push @found, $word;
        }
        elsif ($word =~ /\A-L(.*)/s || $word =~ m{(.*/.*)}s && -d $word) {
            push @folders, $1;
        }
        else {
            my $name  = $word =~ s/\A-l//r;
            my @names = $name ne $word ? ("lib$name.$dl_so", "lib$name.a") : ("$name.$dl_so", "lib$name.$dl_so", $name);
            my @paths = map { my $folder = $_; map "$folder/$_", @names } @folders, @dl_library_path;
            push @found, (grep -f, @paths)[0] // ();
        }
    }
    return wantarray ? @found : $found[0];
}

1;
