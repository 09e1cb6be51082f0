# Source filters. The compiler asks the newest filter of a file for one line at a time, and each reads from the one
# before it. The first reads the file.
package Filter::Util::Call;

require Exporter;
our @ISA    = 'Exporter';
our @EXPORT = qw(filter_add filter_del filter_read filter_read_exact);

# The stage whose filter is being called.
our $running;

sub filter_add ($) {
    my ($filter) = @_;
    my $is_code = ref $filter eq 'CODE';
    $filter = bless ref $filter ? $filter : \(my $state = $filter), scalar caller unless $is_code || _is_object($filter);
    real_import($filter, scalar caller, $is_code);
}

sub real_import {
    my ($filter, undef, $is_code) = @_;
    my $call = $is_code ? $filter : sub { $filter->filter };

    # The compiler gives back the text that it has not reached, and the stage that this came from, if any.
    _add(sub {
        my ($unread, $input) = @_;
        $input //= bless { output => '' }, 'Filter::Util::Call::Stage';
        substr $input->{output}, 0, 0, $unread;
        bless { output => '', input => $input, filter => $call }, 'Filter::Util::Call::Stage';
    });
}

sub _is_object { no warnings; builtin::blessed($_[0]) }

sub filter_read (;$) {
    my $text = $running ? $running->{input}->take($_[0]) : '';
    return 0 if $text eq '';
    $_ .= $text;
    length;
}

sub filter_read_exact ($) {
    my ($wanted) = @_;
    $wanted > 0 or do { require Carp; Carp::croak('filter_read_exact: size parameter must be > 0') };
    my $had = length;
    1 while length() - $had < $wanted && filter_read($wanted - (length() - $had));
    length() > $had ? 1 : 0;
}

sub filter_del () { $running ? delete $running->{filter} : _remove(); return }

sub unimport { filter_del }

package Filter::Util::Call::Stage;

# The next line, or up to a number of bytes. It is empty at the end.
sub take {
    my ($stage, $length) = @_;
    while ($length ? $stage->{output} eq '' : index($stage->{output}, "\n") < 0) {
        $stage->refill or last;
    }
    substr $stage->{output}, 0, $length || 1 + index($stage->{output}, "\n") || length $stage->{output}, '';
}

# Adds to the output, unless the text has ended. A stage whose filter is gone passes its input on.
sub refill {
    my ($stage) = @_;
    return 0 if $stage->{has_ended} || !$stage->{input};
    local ($running, $_) = ($stage, '');
    my $filter = $stage->{filter};
    my $status = $filter ? $filter->() : Filter::Util::Call::filter_read();
    $stage->{has_ended} = $status < 0 || $status == 0 && $_ eq '';
    return 0 if $stage->{has_ended};
    $stage->{output} .= $_;
    1;
}

sub remove_newest {
    my ($stage) = @_;
    $stage = $stage->{input} while $stage->{input} && !$stage->{filter};
    delete $stage->{filter};
}

# What no filter has read of the file.
sub unread {
    my ($stage) = @_;
    $stage = $stage->{input} while $stage->{input};
    $stage->{output};
}

1;
