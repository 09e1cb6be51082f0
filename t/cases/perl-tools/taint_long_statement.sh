# A statement of more ops than run without returning to the loop.
$PERL -T -e "my @list = ($(seq -s, 300)); print scalar @list, qq(\n)"
