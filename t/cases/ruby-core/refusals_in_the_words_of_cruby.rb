def refusal
  yield
rescue StandardError => error
  puts "#{error.class}: #{error.message}"
end

class Safe
  private def code = 1
end

refusal { Safe.new.public_method(:code) }
refusal { Safe.public_instance_method(:code) }
refusal { Safe.include(String) }
refusal { "a" =~ "a" }
refusal { Complex(1, 2).to_f }
refusal { [1] * -1 }
