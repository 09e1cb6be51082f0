package lib;

our @ORIG_INC = @INC;

# A folder stands also for those in it that an installer makes for this version of Perl.
sub _with_subfolders { ref $_[0] ? $_[0] : (grep(-d, "$_[0]/5.44.0"), $_[0]) }

sub import {
    shift;
    for my $folder (reverse @_) {
        my $complaint =
              $folder eq ''                                     ? 'Empty compile time value given to use lib'
            : !ref $folder && $folder !~ /\.par\z/i && -f $folder ? 'Parameter to use lib must be directory, not file'
            :                                                     undef;
        if ($complaint) { require Carp; Carp::carp($complaint) }
        unshift @INC, _with_subfolders($folder);
    }
    my %seen;
    @INC = grep !$seen{$_}++, @INC;
    return;
}

sub unimport {
    shift;
    my %unwanted = map { $_ => 1 } map _with_subfolders($_), @_;
    @INC = grep !$unwanted{$_}, @INC;
    return;
}

1;
