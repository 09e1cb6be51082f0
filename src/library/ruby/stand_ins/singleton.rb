# Singleton: a class with one instance.

module Singleton
  def self.included(host)
    host.private_class_method :new, :allocate
    host.define_singleton_method(:instance) { @__instance ||= new }
  end

  def clone = raise(TypeError, "can't clone instance of singleton #{self.class}")
  def dup = raise(TypeError, "can't dup instance of singleton #{self.class}")
end
