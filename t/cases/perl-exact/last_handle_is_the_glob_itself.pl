tell *NEVER;
print ${^LAST_FH} == \*NEVER ? "same\n" : "differs\n";
