# The constants that describe the running program.

TOPLEVEL_BINDING = Perlite.program_binding
RUBY_DESCRIPTION = "perlite #{Perlite::VERSION} (Ruby #{RUBY_VERSION}) [#{RUBY_PLATFORM}]".freeze
RUBY_PATCHLEVEL = 0
RUBY_COPYRIGHT = "perlite - Copyright (C) its authors".freeze
RUBY_RELEASE_DATE = "2025-12-25".freeze
RUBY_REVISION = Perlite::VERSION
