# needs: Text::CSV_XS
use strict; use warnings; use Text::CSV_XS 'csv';
binmode STDOUT, ':encoding(UTF-8)';
sub show { print join('|', map $_ // 'undef', @_), "\n" }

my $csv = Text::CSV_XS->new({ binary => 1, eol => "\r\n" });
open my $out, '>:encoding(UTF-8)', 'rows.csv' or die $!;
$csv->print($out, $_) for [qw(id note)], [ 1, qq{two\nlines, "quoted"} ], [ 2, "Zo\x{eb} \x{141}" ], [ 3, undef ];
close $out;
show(@$_{qw(id note)}) for @{ csv(in => 'rows.csv', headers => 'auto', encoding => 'UTF-8') };

for my $text ("a,b\rc,d\r", "a,b\r\nc,d", "sep=;\na;b\n", "#note\n\na,b\n") {
    open my $in, '<', \$text or die $!;
    show(@$_) for @{ Text::CSV_XS->new({ comment_str => '#', skip_empty_rows => 1 })->getline_all($in) };
}

my $strict = Text::CSV_XS->new({ blank_is_undef => 1, allow_whitespace => 1 });
show($strict->parse($_) ? $strict->fields : ($strict->error_diag)[ 0 .. 2, 4 ]) for 'a , "b c",,""', '1,"open', '1,b"c', '"a"b', "a\x01";

$csv = Text::CSV_XS->new;
$csv->bind_columns(\my ($first, $second));
open my $in, '<', \"1,2\n3,4,5\n" or die $!;
show($first, $second) while $csv->getline($in);
show(($csv->error_diag)[0]);

my $careful = Text::CSV_XS->new({ formula => 'empty', sep => '::', escape_char => '\\' });
$careful->parse('=cmd()::"a\\"b"');
show($careful->fields);
