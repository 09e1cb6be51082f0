# --enable and --disable do what they say, and the arguments win over RUBYOPT.
mkdir -p home/specifications home/gems/tiny-1.0/lib lib
echo '# stub: tiny 1.0 ruby lib' > home/specifications/tiny-1.0.gemspec
echo 'puts "tiny"' > home/gems/tiny-1.0/lib/tiny.rb
echo 'p "required".frozen?' > lib/plain.rb
printf '# frozen_string_literal: false\np "own".frozen?\n' > lib/own.rb
export GEM_HOME="$PWD/home"

$RUBY -e 'require "tiny"'
for switch in --disable=gems --disable-gems --disable=all; do
    $RUBY $switch -e 'begin; require "tiny"; rescue LoadError; p [defined?(Gem), respond_to?(:gem, true)]; end'
done
$RUBY --enable=frozen-string-literal -Ilib -rplain -rown -e 'p "main".frozen?, "#{1}".frozen?, 1.to_s.frozen?'
RUBYOPT=--enable-frozen-string-literal $RUBY --disable=frozen_string_literal -e 'p "".frozen?'
RUBYOPT=-w $RUBY --disable=rubyopt -e 'p $VERBOSE'
$RUBY --enable=yjit -e 'p 1' 2>&1
$RUBY --enable=other -e 'p 1' 2>&1 | head -1
$RUBY -Ilib -e 'p %w[plain ./lib/own.rb etc none].map { $:.resolve_feature_path(it)&.then { |kind, path| [kind, File.basename(path)] } }
require "plain"; p $LOAD_PATH.resolve_feature_path("plain")[0]'
