package JSON::XS;

JSON::XS::_Coder::define_methods(__PACKAGE__);
*encode        = \&JSON::XS::_Coder::encode;
*decode        = \&JSON::XS::_Coder::decode;
*decode_prefix = \&JSON::XS::_Coder::decode_prefix;

my @booleans = ($Types::Serialiser::false, $Types::Serialiser::true);

sub new {
    my %settings = (max_depth => 512, indent_length => 3, false => $booleans[0], true => $booleans[1]);
    return bless \(my $coder = JSON::XS::_Coder::new(0, \%settings)), ref $_[0] || $_[0];
}

sub boolean_values {
    my ($self, @values) = @_;
    @{ JSON::XS::_Coder::setting($self) }{qw(has_booleans false true)} =
        (scalar @values, @values ? @values : @booleans);
    return $self;
}

sub get_boolean_values {
    my $settings = JSON::XS::_Coder::setting(shift);
    return $settings->{has_booleans} ? @$settings{qw(false true)} : ();
}

my $standard = __PACKAGE__->new->utf8;
sub encode_json ($) { encode($standard, $_[0]) }
sub decode_json ($) { decode($standard, $_[0]) }

1;
