# Floats that lie on a tie, or within rounding error of one.
def show
  p yield
rescue StandardError => error
  p error
end

show do
  ["%.2f" % 2.675, "%.1f" % 0.25, "%.1f" % 0.35, "%.2f" % 1.005, "%.0f" % 2.5, "%5.1f%%" % 99.95, "%.2f" % 1234.565, "%.3e" % 1.2345, "%.2f" % 0.005, "%.2f" % 0.015, "%.2f" % 0.125, "%.2f" % 5.015, "%.2f" % 5.025, "%d" % 3.9, "%s" % 1.0, "%05.1f" % -2.55, "%x" % -255, "%b" % -5, "%10.4f" % 3r, "%.20f" % 0.1, "%e" % 0, "%g" % 123456789, "%-8s|" % :a, "%3d|%-3d|" % [1, 2], "%*d" % [4, 1], "%2$s %1$s" % %w[a b], "%c%c" % ["a", 233]]
end
show do
  (1..999).map { "%.2f" % (it / 200.0) }.join.sum.to_s + (1..3000).map { "%.1f" % (it * 0.05) }.join.sum.to_s + (1..3000).map { "%.2f" % (it * 1.075) }.join.sum.to_s + " " + (1..3000).sum { (it * 1.005).round(2) }.to_s
end
