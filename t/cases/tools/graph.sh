$PERL --concise -dot --sub pick -e 'sub pick { $x && "a\"b" }' 2>&1
