source <($PERL --completions bash)
COMP_WORDS=(perlite --prof) COMP_CWORD=1
_perlite perlite --prof perlite
echo "${COMPREPLY[@]}"
$PERL --completions zsh | head -1
$PERL --completions fish | grep -e '-l trace'
$PERL --man | grep -A1 -e '^\.SH NAME' -e '-time\\-limit'
