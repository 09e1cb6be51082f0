# needs: Term::ReadLine
cat > prices.pl <<'END'
my @prices = (3, 4);
sub total {
    my $sum = 0;
    $sum += $_ for @_;
    return $sum;
}
print "total ", total(@prices), "\n";
END
printf '%s\n' 'b total' c T 'p "@_"' n n 'p $sum' 'x \@prices' r c q > commands
printf '&parse_options("TTY=commands,said ReadLine=0");\n' > .perldb
chmod 600 .perldb
touch said
$PERL -d prices.pl
grep -E '^ *(DB<[0-9]+> )?(main::|@ = |3 4|7$|[01]  [34]|list context|0  7)' said | sed -E 's/^ *(DB<[0-9]+> )*//'
