prepare() {
    sh "$HERE"/inputs/load_path.sh rake > path
}

run() {
    RUBYLIB=$(cat path) $RUBY "$HERE"/inputs/use_rake.rb
}
