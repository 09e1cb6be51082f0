package if;

sub _dispatch {
    my ($method, undef, $condition, $module, @arguments) = @_;
    my $keyword = $method eq 'import' ? 'use' : 'no';
    die "Too few arguments to '$keyword if' (some code returning an empty list in list context?)" if @_ < 4;
    return unless $condition;
    require($module =~ s{::}{/}gr . '.pm');
    my $code = $module->can($method) or return;
    @_ = ($module, @arguments);
    goto &$code;
}

sub import   { unshift @_, 'import';   goto &_dispatch }
sub unimport { unshift @_, 'unimport'; goto &_dispatch }

1;
