# A class of error for each way in which a system call can fail.

module Errno
  @classes = {}

  Perlite.error_names.each do |name, number|
    const_set(name, @classes[number] ||= Class.new(SystemCallError) { const_set(:Errno, number) })
  end

  def self.__class_for(number) = @classes[number]
end
