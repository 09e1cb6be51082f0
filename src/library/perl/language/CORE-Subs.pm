# Built-in functions as subs, such as `\&CORE::lc`. Each is written out when a program first names it.
package CORE::Subs;

my %syntax = map { $_ => 1 } qw(and cmp default defer do dump else elsif eq eval for foreach format ge given goto grep gt if
    ADJUST all any class field method isa last le local lt m map my ne next no or our package print printf q qq qr qw qx redo require return s say
    sort state sub tr try catch finally unless until use when while x xor y __DATA__ __END__
    AUTOLOAD BEGIN CHECK CORE DESTROY END INIT UNITCHECK);

# One call for each number of arguments that the prototype allows.
sub _calls {
    my ($name, $prototype) = @_;
    my (@arguments, @calls, $is_optional);
    for my $slot ($prototype =~ /\\\[.*?\]|\\?./g) {
        my $index = @arguments;
        $is_optional = 1, next if $slot eq ';';
        return @calls, "\@_ >= $index ? CORE::$name(@{[ join ', ', @arguments, qq{\@_[$index .. \$#_]} ]})" if $slot eq '@';
        push @calls, "\@_ == $index ? CORE::$name(@{[ join ', ', @arguments ]})" if $is_optional || $slot eq '_';
        push @arguments, $slot =~ /\A\\\[?(.)/ ? "$1\{\$_[$index]}" : "\$_[$index]";
    }
    @calls, "\@_ == @{[ 0 + @arguments ]} ? CORE::$name(@{[ join ', ', @arguments ]})";
}

sub define {
    my (undef, $name) = @_;
    local ($@, $SIG{__DIE__});
    my $prototype = eval { prototype "CORE::$name" };
    return if $@ || $syntax{$name};
    return eval "sub CORE::$name () { CORE::Subs::_about_caller('$name') }" if $name =~ /\A(?:__[A-Z]+__|wantarray)\z/;
    my $body = defined $prototype
        ? join ' : ', _calls($name, $prototype), "_refuse((\@_ ? 'Too many' : 'Not enough') . ' arguments for $name')"
        : "_refuse('&CORE::$name cannot be called directly')";
    eval "sub CORE::$name " . (defined $prototype ? "($prototype)" : '') . " { $body }";
}

# These functions speak of the code that they are written in, which is here the caller of the sub.
sub _about_caller {
    my ($package, $file, $line) = caller 1;
    my %answers = (__PACKAGE__ => $package, __FILE__ => $file, __LINE__ => $line, wantarray => (caller 2)[5]);
    $_[0] eq '__SUB__' ? _running_sub(2) : $answers{ $_[0] };
}

sub _refuse { my (undef, $file, $line) = caller 1; die "$_[0] at $file line $line.\n" }

1;
