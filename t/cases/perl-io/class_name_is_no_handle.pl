# A word that ends in `::` names a class, and is not a handle.
print Shop:: eq "Shop" ? "same\n" : "other\n";
