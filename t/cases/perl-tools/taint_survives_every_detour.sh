cat > detours.pl <<'END'
use v5.36;
use Scalar::Util 'tainted';
use List::Util qw(first max);
use Data::Dumper;
package Text { use overload '""' => sub { $_[0][0] }, fallback => 1 }
package Tied { sub TIESCALAR { bless [ $_[1] ] } sub FETCH { $_[0][0] } sub STORE { $_[0][0] = $_[1] } }
my ($word, $number) = @ARGV;
my %tainted = (
    append    => sub { my $s = 'a'; $s .= $word; $s .= 'b'; $s },
    chomp     => sub { chomp(my $s = "$word\n"); $s },
    increment => sub { my $s = $word; $s++; $s },
    sum       => sub { my $n = 1; $n += $number; $n },
    substr    => sub { my $s = 'abc'; substr($s, 0, 1) = $word; $s },
    part      => sub { (sub { $_[0] })->(substr $word, 0, 1) },
    replace   => sub { (my $s = 'abc') =~ s/b/$word/; $s },
    edit      => sub { (my $s = $word) =~ s/o/0/; $s =~ tr/a-z/A-Z/; $s },
    split     => sub { (split //, $word)[0] },
    sprintf   => sub { sprintf '%5s', $word },
    pack      => sub { unpack 'a*', pack 'a*', $word },
    pattern   => sub { my $re = qr/($word)/; 'box' =~ $re; $1 },
    kept      => sub { use re 'taint'; $word =~ /(.)/; "$1" },
    overload  => sub { my $o = bless [$word], 'Text'; "<$o>" },
    tied      => sub { tie my $s, 'Tied', 'a'; $s .= $word; $s },
    native    => sub { Dumper({ deep => [$word] }) },
    chosen    => sub { max(1, $number) },
    in_place  => sub { my $s = $word; utf8::encode($s); $s },
    error     => sub { eval { die "bad $word" }; $@ },
    env       => sub { local $ENV{OWN} = $word; $ENV{OWN} },
    read      => sub { open my $in, '<', $0 or die; read $in, my $s, 3; $s },
);
my %clean = (
    capture => sub { $word =~ /(.*)/; $1 },
    key     => sub { (keys %{ { $word => 1 } })[0] },
    element => sub { { box => 'lid' }->{$word} },
    branch  => sub { $word ? 'yes' : 'no' },
    truth   => sub { $number > 1 },
    fresh   => sub { my $s = $word; $s = 'new'; $s },
    data    => sub { scalar <DATA> },
);
say 'lost: ',  join ' ', grep !tainted($tainted{$_}->()), sort keys %tainted;
say 'stuck: ', join ' ', grep tainted($clean{$_}->()),    sort keys %clean;
say join ' ', $number | 8, $word . $number, -$number, eval { no warnings; join('', $word), kill 0; 1 } ? 'unseen' : 'seen';
for my $attempt (sub { require $word }, sub { local @INC = $word; require Absent }, sub { sprintf $word }, sub { rmdir bless [$word], 'Text' },
    sub { local @ARGV = "$word |"; <> }, sub { use re 'eval'; '' =~ /$word(?{ 1 })/; my $code = "(?{1})$word"; '' =~ $code }) {
    say eval { $attempt->(); 1 } ? 'allowed' : $@ =~ s/ (?:while|at) .*//sr;
}
__DATA__
own
END
$PERL -T detours.pl box 5
$PERL -t -e '$SIG{__WARN__} = sub { print @_ }; rmdir shift; print "${^TAINT}\n"' absent
