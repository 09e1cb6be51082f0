package PerlIO::utf8_strict::Driver;

use parent 'PerlIO::Driver';

sub new {
    my ($class, $options, $mode, $below) = @_;
    my %allowed;
    for (split /,/, $options) {
        /\A(?:allow_(surrogates|noncharacters|nonshortest)|(loose)|strict)\z/
            or die "Unknown argument to :utf8_strict: $_";
        $allowed{$_} = 1 for $2 ? qw(surrogates noncharacters nonshortest) : $1 // ();
    }
    return bless { allowed => \%allowed, mode => $mode, below => $below, held => '' }, $class;
}

sub begin {
    $_[0]->SUPER::begin;
    binmode $_[0]{below}, ':bytes';
    return 1;
}

# A pipe or a terminal is read by lines, so that a reader never waits for more than it has asked for.
sub _more {
    my $below = $_[0]{below};
    local ($/, $., $_) = ($_[0]{is_file} //= -f $below) ? \8192 : "\n";
    return scalar readline $below;
}

sub fill {
    my $self = shift;
    while (1) {
        my $more = $self->_more;
        my ($length, $complaint) = _check($self->{held} .= $more // '', $self->{allowed}, !defined $more);
        die $complaint if $complaint;
        return substr $self->{held}, 0, $length, '' if $length;
        return undef unless defined $more;
    }
}

sub write { $_[0]->write_below($_[1]) }
sub tell  { CORE::tell($_[0]{below}) - length($_[1]) - length $_[0]{held} }

sub seek {
    my ($self, $unread, $offset, $whence) = @_;
    ($offset, $whence) = ($self->tell($unread) + $offset, 0) if $whence == 1;
    $self->{held} = '';
    return CORE::seek($self->{below}, $offset, $whence);
}

sub pop {
    my ($self, $unread) = @_;
    $self->{below}->ungetc($_) for reverse unpack 'C*', ($unread // '') . $self->{held};
    return $self->SUPER::pop;
}

1;
