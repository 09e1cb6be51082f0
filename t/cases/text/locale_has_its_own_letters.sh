# A locale of its own, so that none need be installed: ASCII, and one more letter in both cases.
$PERL -e 'print "<code_set_name> ISO-8859-1\n<escape_char> /\nCHARMAP\n";
    printf "<U%04X> /x%02x\n", $_, $_ for 0 .. 255; print "END CHARMAP\n"' > charmap
cat > definition <<'END'
LC_CTYPE
upper <U0041>..<U005A>;<U00C4>
lower <U0061>..<U007A>;<U00E4>
toupper (<U0061>,<U0041>);(<U00E4>,<U00C4>)
tolower (<U0041>,<U0061>);(<U00C4>,<U00E4>)
END LC_CTYPE
END
localedef -c -f ./charmap -i ./definition ./own > log 2>&1
LOCPATH=$PWD $PERL -MPOSIX -e '
    use locale;
    no warnings;
    for my $name ("own", "C") {
        setlocale(LC_CTYPE, $name) or die "no locale $name";
        printf "%vx %vx %vx ", uc "a\xE4\xE9", lc "A\xC4", ucfirst "\xE4\xE4";
        print map({ $_ ? 1 : 0 } scalar("\xE4" =~ /\w/), scalar("\xE9" =~ /\w/), scalar("\xE4" =~ /\xC4/i),
            scalar("\xC4" =~ /[[:upper:]]/), scalar("\xE4\xC4" =~ /(.)\1/i), scalar("a\xE4" =~ /a\b/)), "\n";
    }
'
