# Long text beyond ASCII is indexed from the last place found, which must follow changes to it.
text = "éĀa" * 100_000
p (0...text.size).sum { text[it].ord }
at = -1
found = 0
found += 1 while at = text.index("a", at + 1)
p found, text.rindex("é"), text[-2, 5], text[300_000, 1], text[300_001, 1], text[150_000..150_003]
text[150_000] = "xyz"
p text.size, text[149_999, 6]
text.setbyte(0, 255)
p text.size, text[2, 3], text.valid_encoding?
p text.b.size, text.b[5]
