# needs: JSON::XS Cpanel::JSON::XS
use strict; use warnings; use JSON::XS (); use Cpanel::JSON::XS (); use Cpanel::JSON::XS::Type;
sub Point::TO_JSON { [ @{ $_[0] }{qw(x y)} ] }
sub Point::FREEZE  { @{ $_[0] }{qw(x y)} }
sub Point::THAW    { "point at $_[2] $_[3]" }

for my $class (qw(JSON::XS Cpanel::JSON::XS)) {
    my $data = { text => "caf\x{e9} \x{1F600}\n", zip => '007', count => 7, ratio => 0.5, ok => \1, none => undef, at => bless { x => 1, y => 2 }, 'Point' };
    print $class->new->canonical->convert_blessed->$_->encode($data), "\n" for qw(ascii utf8);
    print $class->new->canonical->pretty->encode({ a => [], b => [ 1, {} ] });
    my $tags = $class->new->allow_tags;
    print $tags->decode($tags->encode([ $data->{at} ]))->[0], "\n";
    for my $bad ('{"a":}', '[1,2', '[01]', '[1.]', '["\ud800"]', qq(["\xff"]), '[1] x', '[' x 600) {
        eval { $class->new->utf8->decode($bad) };
        print $@ =~ /\A(.*?offset \d+)/, "\n";
    }
    my $stream = $class->new->relaxed;
    print $stream->encode($_), "\n" for map $stream->incr_parse($_), '[1,', '2,] # note', qq(\n{"k"), ':"]"}[';
    my $loop = [];
    push @$loop, $loop;
    print eval { $class->new->encode($loop) } // $@ =~ s/ at .*//sr, "\n";
}
print Cpanel::JSON::XS->new->encode([ '1', 2, 3, 'yes' ], [ JSON_TYPE_INT, JSON_TYPE_STRING, JSON_TYPE_FLOAT, JSON_TYPE_BOOL ]), "\n";
print eval { Cpanel::JSON::XS::decode_json('{"a":1,"a":2}') } // $@ =~ s/,.*//sr, "\n";
