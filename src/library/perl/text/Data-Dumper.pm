package Data::Dumper;

no warnings;

require Exporter;
our @ISA       = 'Exporter';
our @EXPORT    = 'Dumper';
our @EXPORT_OK = 'DumperX';

my %DEFAULTS = (
    Indent => 2, Pad => '', Varname => 'VAR', Freezer => '', Toaster => '', Quotekeys => 1, Bless => 'bless',
    Pair => ' => ', Maxrecurse => 1000,
    map { $_ => 0 } qw(Trailingcomma Purity Useqq Terse Deepcopy Maxdepth Useperl Sortkeys Deparse Sparseseen),
);

for my $setting (keys %DEFAULTS) {
    $$setting //= $DEFAULTS{$setting};
    *$setting = sub { @_ < 2 ? $_[0]{ lc $setting } : do { $_[0]{ lc $setting } = $_[1]; $_[0] } };
}

sub new {
    my ($class, $values, $names) = @_;
    Carp::croak('Usage:  PACKAGE->new(ARRAYREF, [ARRAYREF])') unless ref $values eq 'ARRAY';
    my %settings = map { lc($_) => $$_ } keys %DEFAULTS;
    return bless { %settings, todump => $values, names => ref $names eq 'ARRAY' ? $names : [], seen => {} }, $class;
}

sub Dump { _dump(ref $_[0] ? $_[0] : shift->new(@_)) }
sub Dumpxs   { _dump_as(0, @_) }
sub Dumpperl { _dump_as(1, @_) }
sub DumperX  { Data::Dumper->Dumpxs([@_], []) }
sub DESTROY  { }

# Dumps as the implementation in Perl would, or as that in C.
sub _dump_as {
    my ($is_like_perl, $self, @arguments) = @_;
    $self = $self->new(@arguments) unless ref $self;
    local $self->{useperl} = $is_like_perl;
    return _dump($self);
}

sub _list {
    my ($self, $field, $method, $items) = @_;
    return @{ $self->{$field} } unless defined $items;
    Carp::croak("Argument to $method, if provided, must be array ref") unless ref $items eq 'ARRAY';
    $self->{$field} = [@$items];
    return $self;
}

sub Values { _list($_[0], todump => Values => $_[1]) }
sub Names  { _list($_[0], names  => Names  => $_[1]) }
sub Reset  { $_[0]{seen} = {}; $_[0] }

sub Seen {
    my ($self, $known) = @_;
    return map {@$_} values %{ $self->{seen} } unless ref $known eq 'HASH';
    while (my ($name, $reference) = each %$known) {
        if (!ref $reference) {
            Carp::carp(defined $reference ? "Only refs supported, ignoring non-ref item \$$name"
                : 'Value of ref must be defined; ignoring undefined item $' . $name);
            next;
        }
        my $sigil = { ARRAY => '\@', HASH => '\%', CODE => '\&' }->{ ref $reference } // '$';
        $self->{seen}{ builtin::refaddr($reference) } = [ $name =~ s/\A\*/$sigil/r =~ s/\A(?![\$\\])/\$/r, $reference ];
    }
    return $self;
}

sub qquote {
    my ($text, $high) = (@_, '');
    my %letter = ("\a" => 'a', "\b" => 'b', "\t" => 't', "\n" => 'n', "\f" => 'f', "\r" => 'r', "\e" => 'e');
    $text =~ s/([\\"\@\$])/\\$1/g;
    $text =~ s/([^\0-\x7f])/sprintf '\x{%x}', ord $1/ge if utf8::is_utf8($text);
    my $escaped = $high eq 'iso8859' ? qr/[\0-\x1f\x7f-\x9f]/ : $high =~ /utf8|8bit/ ? qr/[\0-\x1f\x7f]/ : qr/[^ -~]/;
    $text =~ s{($escaped)(?=(\d?))}{'\\' . ($letter{$1} // sprintf length $2 ? '%03o' : '%o', ord $1)}ge;
    return qq("$text");
}

1;
