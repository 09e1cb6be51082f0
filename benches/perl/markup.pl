# Turning marked-up text into HTML with substitutions, filling a template, and wrapping lines.
use strict;
use warnings;
use utf8;
use Text::Wrap qw(wrap);

my %entity = ('&' => '&amp;', '<' => '&lt;', '>' => '&gt;', '"' => '&quot;');

sub inline {
    local $_ = shift;
    s/([&<>"])/$entity{$1}/g;
    s/\*\*(.+?)\*\*/<b>$1<\/b>/g;
    s/`([^`]+)`/<code>$1<\/code>/g;
    s{\[([^\]]+)\]\((\S+)\)}{'<a href="' . escaped($2) . "\">$1</a>"}ge;
    s/^\s+|\s+$//g;
    return $_;
}

sub escaped { $_[0] =~ s/([^\w\/:.])/sprintf '%%%02X', ord $1/ger }

sub block {
    my ($text) = @_;
    return sprintf '<h%d>%s</h%1$d>', length $1, inline(ucfirst lc $2) if $text =~ /\A(#+)\s*(.*)/;
    return '<ul>' . join('', map { '<li>' . inline($_) . '</li>' } $text =~ /^- (.*)$/mg) . '</ul>' if $text =~ /\A- /;
    return '<p>' . wrap('', '  ', inline($text =~ tr/\n/ /r)) . '</p>';
}

my $page = <<'END';
# {{title}} FOR {{name}}

Dear {{name}}, your order of **{{count}} crêpes** & `jam <{{count}}>` has left the café. See
[the parcel](/track?id={{count}}&by={{name}}) or write to us. It should be there within {{count}} days, "weather permitting".

- first **item**
- second `item`
- third [item](/a+b)
END

my $size = 0;
for my $count (1 .. 5_000) {
    my %field = (title => 'Good news', name => $count % 4 ? "Reader$count" : "Zoë$count", count => $count);
    (my $text = $page) =~ s/\{\{(\w+)\}\}/$field{$1}/g;
    $size += length join "\n", map { block($_) } split /\n{2,}/, $text;
}
print "$size\n";
