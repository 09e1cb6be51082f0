prepare() {
    sh "$HERE"/inputs/load_path.sh ruby-kramdown > path
}

run() {
    RUBYLIB=$(cat path) $RUBY "$HERE"/inputs/use_kramdown.rb
}
