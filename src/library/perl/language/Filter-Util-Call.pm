# Source filters. A filter gets the whole rest of its file at once, before any of that is compiled.
package Filter::Util::Call;

require Exporter;
our @ISA    = 'Exporter';
our @EXPORT = qw(filter_add filter_del filter_read filter_read_exact);

our ($unread, $is_active);

# The output of the latest filter, and for the end of each piece of it, the text that had not been read by then.
my ($output, @pieces);

sub filter_add ($) {
    my ($filter) = @_;
    my $is_code = ref $filter eq 'CODE';
    $filter = bless ref $filter ? $filter : \(my $state = $filter), scalar caller unless $is_code || _is_object($filter);
    _add(sub {
        local ($unread, $is_active) = (shift, 1);
        my $source = $unread;
        ($output, @pieces) = '';
        while ($is_active) {
            local $_ = '';
            my $status = $is_code ? $filter->() : $filter->filter;
            $output .= $_ if $status >= 0;
            push @pieces, [length $output, \$source, length $unread];
            return $output if $status < 0 || $status == 0 && $_ eq '';
        }
        $output .= $unread;
    });
}

sub _is_object { no warnings; builtin::blessed($_[0]) }

sub filter_read (;$) {
    my $length = $_[0] || 1 + index($unread, "\n") || length $unread;
    return 0 if $unread eq '';
    $_ .= substr $unread, 0, $length, '';
    length;
}

sub filter_read_exact ($) {
    $_[0] > 0 or do { require Carp; Carp::croak('Filter::Util::Call::filter_read_exact: size parameter must be > 0') };
    filter_read($_[0]) && 1;
}

# From outside, a filter ends with the piece that the compiler has reached, and what it made of the rest is undone.
sub filter_del () {
    return $is_active = 0 if $is_active;
    _add(sub {
        my ($rest) = @_;
        my $reached = length($output) - length $rest;
        my ($piece) = grep $_->[0] >= $reached, splice @pieces or return $rest;
        my ($end, $source, $left) = @$piece;
        substr($rest, 0, $end - $reached) . substr $$source, length($$source) - $left;
    }) if @pieces;
}

sub unimport { filter_del }

1;
