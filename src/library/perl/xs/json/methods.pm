package JSON::XS::_Coder;

# The methods that JSON::XS and Cpanel::JSON::XS have in common.

use strict;
no warnings 'redefine';

sub define_methods {
    my ($class, @more_flags) = @_;
    my %methods = (
        pretty    => sub { switch($_[0], $_, @_ < 2 || !!$_[1]) for qw(INDENT SPACE_BEFORE SPACE_AFTER); $_[0] },
        max_depth => sub { setting($_[0])->{max_depth} = 0 + ($_[1] // 0x8000_0000); $_[0] },
        max_size  => sub { setting($_[0])->{max_size}  = 0 + ($_[1] // 0);           $_[0] },
        get_max_depth      => sub { setting($_[0])->{max_depth} },
        get_max_size       => sub { setting($_[0])->{max_size} // 0 },
        filter_json_object => sub { setting($_[0])->{filter} = $_[1]; $_[0] },
        filter_json_single_key_object => sub {
            my ($self, $key, $filter) = @_;
            my $filters = setting($self)->{key_filters} //= {};
            defined $filter ? $filters->{$key} = $filter : delete $filters->{$key};
            return $self;
        },
        incr_text => sub : lvalue { ${ buffer($_[0]) } },
        map { $_ => __PACKAGE__->can($_) } qw(incr_parse incr_skip incr_reset),
    );
    for my $name (@more_flags, qw(
        ascii latin1 utf8 indent canonical space_before space_after allow_nonref shrink allow_blessed convert_blessed
        relaxed allow_unknown allow_tags
    )) {
        my $flag = uc $name;
        $methods{$name}       = sub { switch($_[0], $flag, @_ < 2 || !!$_[1]); $_[0] };
        $methods{"get_$name"} = sub { switch($_[0], $flag) };
    }
    no strict 'refs';
    *{"${class}::$_"} = $methods{$_} for grep !defined &{"${class}::$_"}, keys %methods;
}

