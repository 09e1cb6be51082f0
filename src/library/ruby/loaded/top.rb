# The constants that describe the running program.

TOPLEVEL_BINDING = Perlite.program_binding
RUBY_DESCRIPTION = "#{RUBY_ENGINE} #{RUBY_ENGINE_VERSION} (Ruby #{RUBY_VERSION}) [#{RUBY_PLATFORM}]".freeze
