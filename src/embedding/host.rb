# The methods through which Ruby calls a host's functions. A block is passed as the last argument.
class << Perlite
  def host_function(name, number)
    Object.define_method(name) { |*arguments, &block| Perlite.call_back(number, *arguments, *block) }
    Object.__send__(:private, name)
  end

  def host_method(class_name, name, number)
    host_class(class_name).define_method(name) { |*arguments, &block| Perlite.call_back(number, self, *arguments, *block) }
  end

  # Only the host can make its objects.
  def host_class(name)
    (@host_classes ||= {})[name] ||= Object.const_set(name, Class.new { private_class_method :new })
  end
end
