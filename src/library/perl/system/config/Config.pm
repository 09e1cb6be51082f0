package Config;

require Exporter;
our @ISA       = 'Exporter';
our @EXPORT    = '%Config';
our @EXPORT_OK = qw(myconfig config_sh config_vars config_re bincompat_options non_bincompat_options local_patches
    header_files compile_date);

# Installers check that this file is in $Config{archlib}, where the one that it stands in for is.
# This is also the rest of that one, which servers load ahead of time.
@INC{qw(Config.pm Config_heavy.pl)} = ("$_/Config.pm", "$_/Config_heavy.pl") for _machine_library() // ();

sub _value { exists $Config{ $_[0] } ? $Config{ $_[0] } // 'undef' : 'UNKNOWN' }

sub config_re {
    my $pattern = shift;
    return map "$_='" . _value($_) . "'", grep eval { /\A(?:$pattern)\z/ }, keys %Config;
}

sub config_sh { join '', map "$_\n", config_re('.*') }

# A colon before the name leaves the name out, and one after it the line's end.
sub config_vars {
    for my $query (@_) {
        my ($is_bare, $name, $runs_on) = $query =~ /\A(:?)(.*?)(:?)\z/s;
        my @lines = $name =~ /\W/ ? config_re($name) : "$name='" . _value($name) . "'";
        @lines = "$name: not found" unless @lines;
        print $is_bare ? s/\A\w+=//r : $_, $runs_on ? ' ' : ";\n" for @lines;
    }
}

sub myconfig {
    return join '', "Summary of my perl5 (revision 5 version 44 subversion 0) configuration:\n",
        map "    $_=" . _value($_) . "\n",
        qw(osname archname useithreads use64bitint uselongdouble intsize longsize ptrsize ivsize nvsize byteorder);
}

sub bincompat_options     { qw(PERLIO_LAYERS USE_64_BIT_ALL USE_64_BIT_INT USE_LARGE_FILES USE_PERLIO) }
sub non_bincompat_options { () }
sub local_patches         { () }
sub header_files          { () }
sub compile_date          { undef }

1;
