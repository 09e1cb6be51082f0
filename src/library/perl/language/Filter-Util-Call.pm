# Source filters. A filter gets the whole rest of its file at once, before any of that is compiled. What it made of
# the text that the compiler does not reach is undone: after `no Filter`, and after `__DATA__`.
package Filter::Util::Call;

require Exporter;
our @ISA    = 'Exporter';
our @EXPORT = qw(filter_add filter_del filter_read filter_read_exact);

our ($unread, $is_active);

sub filter_add ($) {
    my ($filter) = @_;
    my $is_code = ref $filter eq 'CODE';
    $filter = bless ref $filter ? $filter : \(my $state = $filter), scalar caller unless $is_code || _is_object($filter);
    real_import($filter, scalar caller, $is_code);
}

sub real_import {
    my ($filter, undef, $is_code) = @_;

    # For each piece of the output: where it ends, and how much of the source had not been read by then.
    my ($source, $output, @pieces);
    my $apply = sub {
        local ($unread, $is_active) = (shift, 1);
        ($source, $output) = ($unread, '');
        while ($is_active) {
            local $_ = '';
            my $status = $is_code ? $filter->() : $filter->filter;
            $output .= $_ if $status >= 0;
            push @pieces, [length $output, length $unread];
            return $output if $status < 0 || $status == 0 && $_ eq '';
        }
        $output .= $unread;
    };
    my $undo = sub {
        my ($rest) = @_;
        my $reached = length($output) - length $rest;
        my ($piece) = grep $_->[0] >= $reached, @pieces or return $rest;
        my ($end, $left) = @$piece;
        substr($rest, 0, $end - $reached) . substr $source, length($source) - $left;
    };
    _add($apply, $undo);
}

sub _is_object { no warnings; builtin::blessed($_[0]) }

sub filter_read (;$) {
    my $length = $_[0] || 1 + index($unread, "\n") || length $unread;
    return 0 if $unread eq '';
    $_ .= substr $unread, 0, $length, '';
    length;
}

sub filter_read_exact ($) {
    $_[0] > 0 or do { require Carp; Carp::croak('filter_read_exact: size parameter must be > 0') };
    my $had = length;
    filter_read($_[0]);
    length() > $had ? 1 : 0;
}

sub filter_del () { $is_active ? ($is_active = 0) : _remove() }

sub unimport { filter_del }

1;
