# Parsing lines into records, grouping them, and formatting a report.
random = Random.new(3)
regions = %w[north south east west]
products = Array.new(200) { |index| "item_#{index.to_s(36)}_#{%w[small large].fetch(index % 2)}" }
lines = Array.new(60_000) do |index|
  format("%05d, %s ,%s,%d,%.2f", index, regions[random.rand(4)], products[random.rand(200)], random.rand(1..20), random.rand(10_000) / 100.0)
end

checksum = 0
2.times do
  sales = lines.map do |line|
    id, region, product, count, price = line.split(",").map(&:strip)
    { id: id.to_i, region: region.to_sym, product:, count: Integer(count), price: price.to_f }
  end
  sales.group_by { |sale| sale[:region] }.sort.each do |region, all|
    totals = all.each_with_object(Hash.new(0)) { |sale, sums| sums[sale[:product]] += sale[:count] * sale[:price] }
    rows = totals.sort_by { |product, total| [-total, product] }.each_with_index.map do |(product, total), rank|
      title = product.split("_").map(&:capitalize).join(" ")
      "#{(rank + 1).to_s.rjust(3)} #{title.ljust(20, ".")} #{total.round.to_s.gsub(/(\d)(?=(\d{3})+\z)/, '\1,')}"
    end
    checksum += "#{region.upcase}\n#{rows.join("\n")}".each_char.sum(&:ord)
    checksum += all.map { |sale| sale.slice(:id, :count).merge(large: sale[:product].end_with?("large")) }.count { it[:large] }
  end
end
puts checksum
