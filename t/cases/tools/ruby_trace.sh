$RUBY --trace -e 'n = 5' -e '1 < n < 10' 2>&1
echo "-- one method, with its blocks; no inspect runs"
$RUBY --trace --sub walk 2>&1 - <<'RUBY'
class Loud
  def initialize = (@name, @self = "x" * 50, self)
  def inspect = raise("inspected")
  def walk(list) = list.each { |item| [item, self] }
end
Loud.new.walk([{ key: 1..2, "other" => nil }])
RUBY
echo "-- a redefined operator is still traced"
$RUBY --trace -e 'n = 1; class Integer; def -(_) = 7; end; p n - 1' 2>&1 | grep -e opt_minus -e '^7$'
