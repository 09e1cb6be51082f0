package base;

# How `fields` marks each field in %fields::attr.
sub PUBLIC ()    { 1 }
sub PRIVATE ()   { 2 }
sub INHERITED () { 4 }
sub PROTECTED () { 8 }

sub import {
    my (undef, @bases) = @_;
    my $class = caller;
    my (@parents, $with_fields);
    for my $base (@bases) {
        warn "Class '$class' tried to inherit from itself\n" if $base eq $class;
        next if grep $_->isa($base), $class, @parents;
        _load($base);
        push @parents, $base;
        next unless $fields::attr{$base} && @{ $fields::attr{$base} } > 1;
        _croak("Can't multiply inherit fields") if $with_fields;
        $with_fields = $base;
    }
    inherit_fields($class, $with_fields) if $with_fields;
    push @{"${class}::ISA"}, @parents;
}

sub _croak { require Carp; goto &Carp::croak }

# A class with no file is fine, if something has already defined it.
sub _load {
    my ($base) = @_;
    my $file = join('/', split /::|'/, $base) . '.pm';
    my $hook;
    {
        local ($@, $SIG{__DIE__});
        unless (eval { require $file; 1 }) {
            die $@ if index($@, "Can't locate $file in \@INC") != 0 || $@ =~ /^Compilation failed in require/m;
            %{"${base}::"} or _croak(qq{Base class package "$base" is empty.\n}
                . "    (Perhaps you need to 'use' the module which defines that package first,\n"
                . "    or make that module available in \@INC (\@INC contains: @INC).\n");
        }
        $hook = $SIG{__DIE__};
    }
    $SIG{__DIE__} = $hook if $hook;
}

sub inherit_fields {
    my ($class, $base) = @_;
    my ($own, $inherited) = map { $fields::attr{$_} ||= [1] } $class, $base;
    warn("$class is inheriting from $base but already has its own fields!\n"
        . "This will cause problems.\nBe sure you use base BEFORE declaring fields.\n")
        if %{"${class}::FIELDS"};
    $own->[0] = @$inherited;
    while (my ($name, $index) = each %{"${base}::FIELDS"}) {
        next if $inherited->[$index] & PRIVATE;
        ${"${class}::FIELDS"}{$name} = $index;
        $own->[$index] = INHERITED | $inherited->[$index];
    }
    $own->[$_] //= INHERITED | PRIVATE for 1 .. $#$inherited;
}

1;
