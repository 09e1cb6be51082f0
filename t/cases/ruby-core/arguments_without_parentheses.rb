def Given(*arguments) = p(arguments)
def rule(*arguments) = p(arguments)
def list = [7]
module Steps
  def self.Login(**options) = p(options)
end

Given /^a step$/
Given :key, size: 40
Given [1]
Given (1 + 2) => nil
Steps.Login :user => 1
Steps::Login :user => 2
rule /.*?\n/, 1
rule /&/
rule:touching
p 1.kind_of?Integer
p({ key: 1 }.key?:key)
p list.first ? list.size : 0

p(list.map { _1 + 1 } [0], (list) [0], list() \
  [0])
p Hash[*
  [1, 2]
]
class Child <
      Array
end
p Child.superclass

require "rbconfig"
$stdout.flush
system RbConfig.ruby, "-e", "p [1].sum"
