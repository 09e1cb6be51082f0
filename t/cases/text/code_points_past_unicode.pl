no warnings;
for my $code (0x110000, 0x7FFFFFFF) {
    my $text = 'a' . chr($code) . "\x{50000}b" . chr $code;
    my @patterns = (qr/a./, qr/\W\W/, qr/a\p{Any}/, qr/a\p{All}/, qr/\p{Unassigned}+/, qr/\x{110000}/,
        qr/[\x{200000}-\x{7FFFFFFF}]/, qr/(.).*\1/, qr/(?<=b).$/, qr/\x{50000}/, qr/\x{40000}/, qr/\bb\b/);
    print join(' ', map { $text =~ $_ ? "$-[0]-$+[0]" : 'no' } @patterns), "\n";
    printf "%vx\n", $text =~ s/(\W)/<$1>/gr;
    $text =~ /b.(?{ print pos, "\n" })/;
}
