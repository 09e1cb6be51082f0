# RbConfig: perlite as the interpreter, with the folders of the installed Ruby whose library it uses.

module RbConfig
  Perlite.adopt(self)

  major, minor, teeny = RUBY_VERSION.split(".")
  cpu, system = RUBY_PLATFORM.split("-", 2)
  library = __standard_library || "/usr/local/lib/ruby/#{major}.#{minor}.0"
  root, version = File.split(library)
  command = File.basename(__executable)
  # Started by this spelling of its path, the command runs Ruby.
  commands = "#{File.dirname(__executable)}/./."

  TOPDIR = File.dirname(root, 2)
  DESTDIR = ""
  CONFIG = {
    "MAJOR" => major, "MINOR" => minor, "TEENY" => teeny, "PATCHLEVEL" => "0",
    "RUBY_PROGRAM_VERSION" => RUBY_VERSION, "RUBY_API_VERSION" => "#{major}.#{minor}", "ruby_version" => version,
    "RUBY_BASE_NAME" => "ruby", "RUBY_SO_NAME" => "ruby", "ruby_install_name" => command, "RUBY_INSTALL_NAME" => command,
    "arch" => RUBY_PLATFORM, "sitearch" => RUBY_PLATFORM,
    "prefix" => TOPDIR, "exec_prefix" => TOPDIR, "bindir" => commands, "libdir" => File.dirname(root),
    "datadir" => "#{TOPDIR}/share", "datarootdir" => "#{TOPDIR}/share", "mandir" => "#{TOPDIR}/share/man",
    "ridir" => "#{TOPDIR}/share/ri", "includedir" => "#{TOPDIR}/include", "sysconfdir" => "/etc", "localstatedir" => "/var",
    "rubylibprefix" => root, "rubylibdir" => library, "libdirname" => "libdir",
    "EXEEXT" => "", "EXECUTABLE_EXTS" => "", "DLEXT" => "so", "SOEXT" => "so", "LIBEXT" => "a", "OBJEXT" => "o",
    "PATH_SEPARATOR" => ":", "ENABLE_SHARED" => "no", "CROSS_COMPILING" => "no", "configure_args" => "",
    "program_transform_name" => "s,x,x,", "SHELL" => "/bin/sh", "DESTDIR" => DESTDIR
  }
  %w[archdir rubyarchdir topdir].each { |name| CONFIG[name] = "#{library}/#{RUBY_PLATFORM}" }
  %w[site vendor].each do |kind|
    CONFIG["#{kind}dir"] = "#{root}/#{kind}_ruby"
    CONFIG["#{kind}libdir"] = "#{root}/#{kind}_ruby/#{version}"
    CONFIG["#{kind}archdir"] = "#{root}/#{kind}_ruby/#{version}/#{RUBY_PLATFORM}"
  end
  %w[build host target].each do |role|
    CONFIG.update(role => "#{cpu}-pc-#{system}", "#{role}_cpu" => cpu, "#{role}_vendor" => "pc", "#{role}_os" => system)
  end
  MAKEFILE_CONFIG = CONFIG.transform_values(&:dup)

  def self.ruby = File.join(CONFIG["bindir"], CONFIG["ruby_install_name"])

  def self.expand(text, config = CONFIG)
    text.replace(text.gsub(/\$[({](\w+)[)}]/) { |whole| config.key?($1) ? expand(config[$1].dup, config.except($1)) : whole })
  end
end

CROSS_COMPILING = nil unless defined?(CROSS_COMPILING)
