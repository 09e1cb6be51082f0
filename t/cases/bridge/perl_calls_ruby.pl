use v5.36;
use Ruby;

say Ruby::eval('[3, 1, 2].sort.sum { it * 2 }');
Ruby::eval(<<'RUBY');
class Account
  attr_reader :balance
  def initialize(balance, limit: 0) = (@balance, @limit = balance, limit)
  def add(amount) = tap { @balance += amount }
  def each_digit(&) = @balance.digits.map(&)
  def overdrawn? = @balance < -@limit
  def to_s = "account of #@balance"
  private def secret = 1
end
def greet(name) = "hello, #{name}"
RUBY

say Ruby::call(greet => 'Perl');
my $account = Ruby::eval('Account')->new(120, Ruby::keywords(limit => 5));
say ref $account, ": $account, ", $account->add(3)->add(4)->balance;
say "@{ $account->each_digit(sub ($digit) { $digit * 10 }) }";
say Ruby::send($account, 'overdrawn?') ? 'overdrawn' : 'in credit';
say join ' ', map { $account->can($_) ? 'can' : 'cannot' } qw(add secret fly);
say $account->can('balance')->($account);
say eval { $account->secret } // $@->class;
say $account == $account->add(0) ? 'same' : 'another';
say Ruby::send([1 .. 4], inject => Ruby::symbol('*'));

my $twice = Ruby::eval('->(n) { n * 2 }');
say ref $twice, ' ', $twice->(21);
Ruby::require('set');
say "@{ Ruby::eval('Set')->new([1, 2, 1])->to_a }";

open my $file, '>', 'shout.rb' or die $!;
print $file 'def shout(text) = puts(text.upcase); at_exit { puts "Ruby ends" }';
close $file;
say Ruby::require('./shout') ? 'loaded' : 'known' for 1, 2;
Ruby::call(shout => 'in order');
END { say 'Perl ends: ', Ruby::call(greet => 'END') }
