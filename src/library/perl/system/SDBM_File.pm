package SDBM_File;

# The files are those of sdbm. NAME.pag is a row of pages, each holding pairs. NAME.dir is a binary tree, one bit for
# each node, that says which pages have been split; each level down uses one more bit of the key's hash.

use strict;
use Fcntl qw(O_ACCMODE O_RDONLY O_RDWR O_WRONLY);
require Carp;
require Exporter;

use constant { PAGFEXT => '.pag', DIRFEXT => '.dir', PAIRMAX => 1008 };
our @ISA       = 'Exporter';
our @EXPORT_OK = qw(PAGFEXT DIRFEXT PAIRMAX);

my ($PAGE, $DIRECTORY_BLOCK, $MOST_SPLITS) = (1024, 4096, 10);

sub TIEHASH {
    my ($class, $name, $flags, $permissions, $pages_name) = @_;
    $flags ^= O_WRONLY | O_RDWR if ($flags & O_ACCMODE) == O_WRONLY;
    sysopen my $pages,     $pages_name // $name . PAGFEXT,                $flags, $permissions or return undef;
    sysopen my $directory, defined $pages_name ? $name : $name . DIRFEXT, $flags, $permissions or return undef;
    binmode $_ for $pages, $directory;
    defined sysread $directory, my $tree, -s $directory or return undef;
    return bless { pages => $pages, directory => $directory, tree => $tree }, $class;
}

# The C library takes bytes as signed.
sub _hash {
    use integer;
    my $hash = 0;
    $hash = $_ + 65599 * $hash for unpack 'c*', shift;
    return $hash;
}

# The page for a key, with its node of the tree and the bit of the hash that would split it.
sub _locate {
    my ($self, $key) = @_;
    my ($hash, $node, $bit) = (_hash($key), 0, 1);
    while (vec $self->{tree}, $node, 1) {
        $node = 2 * $node + ($hash & $bit ? 2 : 1);
        $bit <<= 1;
    }
    return $hash & $bit - 1, $node, $bit;
}

# A page is a count and that many offsets, and from its end backwards the keys and values.
sub _read {
    my ($self, $number) = @_;
    sysseek $self->{pages}, $number * $PAGE, 0 and sysread $self->{pages}, my $page, $PAGE or return;
    my @edges = ($PAGE, unpack 's/s', $page);
    return map [substr($page, $edges[ $_ - 1 ], $edges[ $_ - 2 ] - $edges[ $_ - 1 ]),
                substr($page, $edges[$_], $edges[ $_ - 1 ] - $edges[$_])], grep $_ % 2 == 0, 2 .. $#edges;
}

sub _packed {
    my ($edge, @texts) = ($PAGE, map @$_, @_);
    my ($head, $tail) = (pack('s/s', map $edge -= length, @texts), join '', reverse @texts);
    my $room = $PAGE - length($head) - length $tail;
    return $room < 0 ? undef : $head . "\0" x $room . $tail;
}

sub _write {
    my ($file, $position, $block) = @_;
    no warnings 'io';
    return sysseek($file, $position, 0) && (syswrite($file, $block) // 0) == length $block;
}

sub _split {
    my ($self, $number, $node, $bit) = @_;
    my @halves = ([], []);
    push @{ $halves[ _hash($_->[0]) & $bit ? 1 : 0 ] }, $_ for $self->_read($number);
    vec($self->{tree}, $node, 1) = 1;
    $self->{tree} .= "\0" x (-length($self->{tree}) % $DIRECTORY_BLOCK);
    my $start = ($node >> 3) - ($node >> 3) % $DIRECTORY_BLOCK;
    # In this order, a write that fails loses nothing.
    return _write($self->{pages}, ($number | $bit) * $PAGE, _packed(@{ $halves[1] }))
        && _write($self->{directory}, $start, substr $self->{tree}, $start, $DIRECTORY_BLOCK)
        && _write($self->{pages}, $number * $PAGE, _packed(@{ $halves[0] }));
}

sub _filtered {
    my ($self, $kind, $text) = @_;
    if (my $filter = defined $text && $self->{$kind}) {
        Carp::croak('recursion detected in SDBM_File::filter') if $self->{is_filtering};
        local $self->{is_filtering} = 1;
        $filter->() for $text;
    }
    return $text if $kind =~ /\Afetch/;
    utf8::downgrade($text = "$text", 1) or Carp::croak('Wide character in subroutine entry');
    return $text;
}

for my $kind (qw(fetch_key fetch_value store_key store_value)) {
    no strict 'refs';
    *{"filter_$kind"} = sub { my $old = $_[0]{$kind}; $_[0]{$kind} = $_[1]; $old };
}

sub _find {
    my ($self, $key) = ($_[0], $_[0]->_filtered(store_key => $_[1]));
    return (grep $_->[0] eq $key, $self->_read(($self->_locate($key))[0]))[0];
}

sub FETCH  { $_[0]->_filtered(fetch_value => (&_find // [])->[1]) }
sub EXISTS { &_find ? 1 : 0 }

sub STORE {
    my ($self, $key, $value) = ($_[0], $_[0]->_filtered(store_key => $_[1]), $_[0]->_filtered(store_value => $_[2]));
    $! = 22;
    for (length($key . $value) > PAIRMAX ? () : 0 .. $MOST_SPLITS) {
        my ($number, @node) = $self->_locate($key);
        my $page = _packed(grep($_->[0] ne $key, $self->_read($number)), [$key, $value]);
        return 0 if defined $page && _write($self->{pages}, $number * $PAGE, $page);
        last     if defined $page || !$self->_split($number, @node);
    }
    Carp::croak($! == 9 ? 'No write permission to sdbm file' : 'sdbm store returned -1, errno ' . (0 + $!) . qq{, key "$key"});
}

sub DELETE {
    my ($self, $key) = ($_[0], $_[0]->_filtered(store_key => $_[1]));
    my ($number) = $self->_locate($key);
    my @pairs    = $self->_read($number);
    my @kept     = grep $_->[0] ne $key, @pairs;
    return @kept < @pairs && _write($self->{pages}, $number * $PAGE, _packed(@kept)) ? 0 : -1;
}

sub CLEAR {
    my $self = shift;
    truncate $_, 0 or Carp::croak("sdbm clear failed: $!") for @$self{qw(directory pages)};
    $self->{tree} = '';
}

sub FIRSTKEY { @{ $_[0] }{qw(next_page keys)} = (0, []); goto &NEXTKEY }

sub NEXTKEY {
    my $self = shift;
    until (@{ $self->{keys} } || $self->{next_page} * $PAGE >= -s $self->{pages}) {
        $self->{keys} = [map $_->[0], $self->_read($self->{next_page}++)];
    }
    return $self->_filtered(fetch_key => shift @{ $self->{keys} });
}

1;
