require "bigdecimal"
require "bigdecimal/util"

price = BigDecimal("19.99")
p price * 3, price + 0.01.to_d, price / 7, price.divmod(4), price % -3, 1 - price, price**2, BigDecimal(2).sqrt(12)
p %i[up down half_up half_down half_even ceiling floor].map { BigDecimal("-2.345").round(2, it).to_s("F") }
p price.round, price.to_i, price.to_r, price.to_f, BigDecimal("1234567.891").to_s("3F"), price.split
p BigDecimal("1.50") == 1.5, BigDecimal("1e-30") > 0, { price => 1 }[BigDecimal("19.990")], "3.5 kg".to_d
p BigDecimal("NaN") + 1, -BigDecimal("Infinity") * 0, (BigDecimal("1,5") rescue $!), BigDecimal("x", exception: false)
p BigMath.log(price, 15), BigMath.exp(BigDecimal(1), 15), Marshal.load(Marshal.dump(price))
