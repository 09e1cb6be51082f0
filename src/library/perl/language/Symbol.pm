package Symbol;

require Exporter;
our @ISA       = 'Exporter';
our @EXPORT    = qw(gensym ungensym qualify qualify_to_ref);
our @EXPORT_OK = qw(delete_package geniosym);

my $count     = 0;
my %IS_GLOBAL = map { $_ => 1 } qw(ARGV ARGVOUT ENV INC SIG STDERR STDIN STDOUT);

sub gensym () {
    my $name = 'GEN' . $count++;
    my $glob = \*{"Symbol::$name"};
    delete $Symbol::{$name};
    return $glob;
}

# Selecting a glob gives it a handle.
sub geniosym () {
    my $glob = gensym;
    select select $glob;
    return *$glob{IO};
}

sub ungensym ($) { }

sub qualify ($;$) {
    my ($name, $package) = (@_, scalar caller);
    return $name if ref $name || $name =~ /::|'/;
    return "${package}::$name" unless $name =~ /\A(?:[^a-z]|\^[a-z_]+)\z/i || $IS_GLOBAL{$name};
    return 'main::' . $name =~ s/\A\^([a-z])/chr(ord(uc $1) ^ 64)/ier;
}

sub qualify_to_ref ($;$) { \*{ qualify($_[0], @_ > 1 ? $_[1] : scalar caller) } }

sub delete_package ($) {
    my $stash = 'main::' . shift =~ s/\A(?:main)?:://r =~ s/(?:::)?\z/::/r;
    my ($parent, $leaf) = $stash =~ /\A(.*::)(\w+::)\z/ or return;
    return unless exists ${$parent}{$leaf};
    undef *{"$stash$_"} for keys %$stash;
    %$stash = ();
    delete ${$parent}{$leaf};
}

1;
