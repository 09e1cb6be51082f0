prepare() {
    sh "$HERE"/inputs/load_path.sh ruby-liquid > path
}

run() {
    RUBYLIB=$(cat path) $RUBY "$HERE"/inputs/use_liquid.rb
}
