p Perl.eval("join '-', map { $_ * 2 } 1 .. 3")
Perl.require "List::Util"
p Perl.call("List::Util::sum", 1, 2, 3), Perl.call_list("List::Util::uniq", 1, 2, 1)
Perl.eval(<<~'PERL')
  package Stack {
      use overload '""' => sub { "stack of $_[0]{name}" };
      sub new     { my ($class, %options) = @_; bless { items => [], %options }, $class }
      sub push    { my $self = shift; push @{ $self->{items} }, @_; $self }
      sub items   { @{ $_[0]{items} } }
      sub visit   { my ($self, $visit) = @_; [map $visit->($_), $self->items] }
      sub clone   { 'cloned in Perl' }
      sub DESTROY { print "destroyed $_[0]{name}\n" }
  }
  sub invoke { my ($object, $method) = @_; $object->$method }
PERL

stack = Perl.package("Stack").new(name: "plates")
p stack.class, stack.push(1, 2).push(3) == stack
puts "#{stack}, #{stack.items}, #{Perl.call_method_list(stack, :items)}"
offset = 10
keeper = -> { offset }
p stack.visit { offset += it }, keeper.call, offset
p stack.respond_to?(:push), stack.respond_to?(:pop), stack.clone
p Perl.call("invoke", 1..4, "sum")
p [1, 2].map(&Perl.eval("sub { $_[0] + 1 }"))
p stack.visit { break :left_early }

Perl.package("Stack").new(name: "cups")
Perl.eval('print "after the next call\n"')
begin
  Fiber.new { Perl.eval("1") }.resume
rescue NotImplementedError => error
  puts error.message
end

class Perl
  def self.own = "a program may have its own Perl"
end
puts Perl.own, Kernel::Perl.eval("6 * 7")
