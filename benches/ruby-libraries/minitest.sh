prepare() {
    sh "$HERE"/inputs/load_path.sh ruby-minitest > path
}

run() {
    RUBYLIB=$(cat path) $RUBY "$HERE"/inputs/use_minitest.rb
}
