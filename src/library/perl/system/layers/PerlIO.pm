package PerlIO;

sub F_UTF8 () { 0x8000 }

# `use PerlIO 'name'` loads the module of a layer.
sub import {
    shift;
    eval { require "PerlIO/$_.pm" } or warn $@ for map s{::}{/}gr, @_;
}

1;
