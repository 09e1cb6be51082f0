# A built-in method names its parameters only where CRuby's does.
methods = [[].method(:pack), [].method(:first), [].method(:push), [].method(:at), method(:Integer), Time.method(:at),
           Dir.method(:glob), Pathname.new("a").method(:read), Thread::Queue.new.method(:shift), proc {}.method(:clone),
           Struct.new(:a).new.method(:a=), Class.new { attr_writer :a }.new.method(:a=), "".method(:size)]
methods.each { |method| p [method.name, method.arity, method.parameters] }
