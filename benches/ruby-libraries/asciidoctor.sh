prepare() {
    sh "$HERE"/inputs/load_path.sh ruby-asciidoctor > path
}

run() {
    RUBYLIB=$(cat path) $RUBY "$HERE"/inputs/use_asciidoctor.rb
}
