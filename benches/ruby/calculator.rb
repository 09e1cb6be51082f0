# A tokenizer, a parser and an evaluator: strings, case/when, records, pattern matching and exceptions.
Token = Struct.new(:kind, :text)
Binary = Data.define(:operator, :left, :right)

class Lexer
  def self.tokens(source)
    source.scan(/\d+|[a-z]+|\S/).map do |text|
      kind = case text
             when /\A\d/ then :number
             when /\A[a-z]/ then :name
             else :sign
             end
      Token.new(kind, text)
    end
  end
end

class Parser
  POWERS = { "+" => 1, "-" => 1, "*" => 2, "/" => 2, "%" => 2 }.freeze

  def initialize(tokens) = @tokens = tokens

  def expression(floor: 0)
    left = term
    while (power = POWERS[@tokens.first&.text]) && power > floor
      left = Binary.new(@tokens.shift.text.to_sym, left, expression(floor: power))
    end
    left
  end

  private

  def term
    token = @tokens.shift
    case token.kind
    when :number then token.text.to_i
    when :name then token.text.to_sym
    else expression.tap { @tokens.shift }
    end
  end
end

def evaluate(node, variables)
  case node
  in Integer then node
  in Symbol then variables.fetch(node)
  in Binary[operator:, left:, right:] then evaluate(left, variables).send(operator, evaluate(right, variables))
  end
end

def formula(random, depth)
  return %w[x y z 1 2 7 40].sample(random:) if depth.zero?
  "(#{formula(random, depth - 1)} #{%w[+ - * / %][random.rand(5)]} #{formula(random, random.rand(depth))})"
end

random = Random.new(7)
total = failures = 0
4_000.times do |round|
  tree = Parser.new(Lexer.tokens(formula(random, 5))).expression
  6.times do |x|
    total += evaluate(tree, { x:, y: round, z: 3 }) % 1_000
  rescue ZeroDivisionError
    failures += 1
  end
end
puts "#{total} #{failures}"
