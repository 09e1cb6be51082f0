package SelectSaver;

sub new {
    Carp::croak('usage: SelectSaver->new( [FILEHANDLE] )') unless 1 <= @_ <= 2;
    my ($class, @handle) = @_;
    my $selected = select;
    select Symbol::qualify($handle[0], scalar caller) if @handle;
    return bless \$selected, $class;
}

sub DESTROY { select ${ $_[0] } }

1;
