# needs: HTML::Parser
use strict; use warnings; use HTML::Parser; use HTML::Entities;
binmode STDOUT, ':encoding(UTF-8)';
my $html = qq{<!DOCTYPE html><TITLE>R&amp;D</TITLE>\n<script>if (a<b) x="</p>"</script><a HREF='/?a=1&amp;b' hidden>caf&eacute; < 2</a><!-- c --><?pi?><br/><p};

sub events {
    my ($size, @options) = @_;
    my $parser = HTML::Parser->new(default_h => [ \my @events, 'event, line, column, tagname, dtext, @attr' ], unbroken_text => 1, @options);
    $parser->parse($_) for unpack "(a$size)*", $html;
    $parser->eof;
    return join '', map { join('|', map $_ // '', @$_) . "\n" } @events;
}
print events(1000);
print 'chunks of any size agree: ', (grep { events($_) ne events(1000) } 1 .. 12) ? 'no' : 'yes', "\n";
print events(1000, ignore_elements => [qw(script title)], report_tags => ['a']);

my $parser = HTML::Parser->new(start_h => [ sub { $_[0]->parse('<b>') }, 'self' ]);
print eval { $parser->parse('<a>') } // $@ =~ s/ at .*//sr, "\n";
print decode_entities('&lt;&euro;&#x20AC;&#55357;&#56832;&bogus;&#99999999999;'), ' ', encode_entities("<\x{e9}>"), "\n";
