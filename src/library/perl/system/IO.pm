package IO;

sub import {
    shift;
    require "IO/$_.pm" for @_ ? map s{::}{/}gr, @_ : qw(Handle Seekable File Pipe Socket Dir);
}

1;
