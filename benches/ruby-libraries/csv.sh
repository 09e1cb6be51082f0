prepare() {
    sh "$HERE"/inputs/load_path.sh > path
}

run() {
    RUBYLIB=$(cat path) $RUBY "$HERE"/inputs/use_csv.rb
}
