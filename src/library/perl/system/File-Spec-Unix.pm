package File::Spec::Unix;

use strict;

sub curdir ()        { '.' }
sub updir ()         { '..' }
sub rootdir ()       { '/' }
sub devnull ()       { '/dev/null' }
sub case_tolerant () { 0 }

sub join                  { shift->catfile(@_) }
sub no_upwards            { shift; grep { $_ ne '.' && $_ ne '..' } @_ }
sub file_name_is_absolute { substr($_[1], 0, 1) eq '/' }
sub splitdir              { split m{/}, $_[1], -1 }
sub path                  { map { length ? $_ : '.' } split /:/, $ENV{PATH} // '' }
sub tmpdir                { shift->_tmpdir($ENV{TMPDIR}, '/tmp') }

sub splitpath {
    my (undef, $path, $is_folder) = @_;
    return '', $path, '' if $is_folder || $path =~ m{/\.\.?\z};
    my $cut = 1 + rindex $path, '/';
    return '', substr($path, 0, $cut), substr $path, $cut;
}

sub catpath {
    my (undef, undef, $folder, $file) = @_;
    my $needs_slash = length $folder && length $file && $folder !~ m{/\z} && $file !~ m{\A/};
    return $folder . ($needs_slash ? '/' : '') . $file;
}

sub rel2abs {
    my ($self, $path, $base) = @_;
    return $self->canonpath($path) if $self->file_name_is_absolute($path);
    require Cwd;
    return $self->catdir(length $base ? $self->rel2abs($base) : Cwd::getcwd(), $path);
}

sub abs2rel {
    my ($self, $path, $base) = @_;
    ($path, $base) = map $self->rel2abs($_ // ''), $path, $base;
    my ($there, $here) = map [$self->splitpath($_, 1)], $path, $base;
    # On another system, no relative path leads to another volume.
    return $path unless $self->_same($there->[0], $here->[0]);
    my ($to, $from) = map [grep length, $self->splitdir($_->[1])], $there, $here;
    my @shared;
    while (@$to && @$from && $self->_same($to->[0], $from->[0])) {
        push @shared, shift @$to;
        shift @$from;
    }
    my @steps;
    for my $part (@$from) {
        if    ($part ne '..')               { unshift @steps, '..'; push @shared, $part }
        elsif (@steps && $steps[0] eq '..') { shift @steps; pop @shared }
        elsif (@shared)                     { unshift @steps, pop @shared }
    }
    return @steps || @$to ? $self->catdir(@steps, @$to) : $self->curdir;
}

# The classes for other systems inherit these.
sub _same          { $_[1] eq $_[2] }
sub _cached_tmpdir { undef }
sub _cache_tmpdir  { $_[1] }

sub _tmpdir {
    my $self = shift;
    my ($folder) = grep { defined && -d && -w _ } @_;
    return $self->rel2abs($folder // $self->curdir);
}

1;
