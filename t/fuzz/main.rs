//! Feeds bytes to one of the parsers, which `FUZZ` names. It may refuse them, and must not panic, crash or hang.
//!
//! `t/fuzz/run` builds this with libFuzzer. Built plainly, it replays files: `FUZZ=ruby cargo run --example fuzz FILE`.
//!
//! Invariant: no input is ever run as code. Perl that could run while it is compiled is skipped.
#![cfg_attr(fuzzing, no_main)]

use std::cell::RefCell;

use perlite::{Data, Dump, Interpreter, Language, Program};

/// What makes Perl's compiler call a sub, besides `use` and `no`.
const HOOKS: [&str; 8] = ["BEGIN", "CHECK", "MODIFY_", "AUTOLOAD", "import", "Is", "In", "CORE::GLOBAL"];

const PERL_SUBS: &str = r#"
    use Storable 'thaw'; @INC = ();
    sub perl_regex { my $text = shift; qr/$text/; qr/$text/xi; utf8::decode($text); qr/$text/u; 1 }
    sub formats { my $text = sprintf $_[0], 1, -2.5, "text", "\x{100}", undef, 9**9**9, [], 3; 1 }
    sub packs { my @items = eval { unpack $_[0], "\x03abc\xff\x00" x 5 }; my $text = pack $_[0], 3, "text", -1.5, "\x{100}", 2; 1 }
    sub storable { thaw($_[0]); 1 }
"#;

const RUBY_METHODS: &str = r#"
    def ruby_regex(text) = (Regexp.new(text.dup.force_encoding("UTF-8"), text.size % 8); 1)
    def formats(text) = (format(text, 1, -2.5, "text", "é", nil, 2**70, :name, 3); 1)
"#;

thread_local! {
    static INTERPRETER: RefCell<Interpreter> = {
        let mut interpreter = Interpreter::new();
        interpreter.eval(Language::Perl, PERL_SUBS).and(interpreter.eval(Language::Ruby, RUBY_METHODS)).expect("the targets compile");
        RefCell::new(interpreter)
    };
}

fn could_run_while_compiling(source: &[u8]) -> bool {
    let is_import = |word: &[u8]| word == b"use" || word == b"no";
    source.split(|byte| !byte.is_ascii_alphabetic()).any(is_import)
        || HOOKS.iter().any(|hook| memchr::memmem::find(source, hook.as_bytes()).is_some())
}

/// Listing a program also takes it through threading and the verifier. Its length picks the options.
fn listing_for(source: &[u8]) -> Dump {
    Dump { fused: source.len() & 1 == 1, ..Dump::default() }
}

fn compile(language: Language, source: &[u8]) {
    let (mut program, dump) = (Program::default(), listing_for(source));
    (program.language, program.source, program.unfused, program.dump) =
        (language, source.to_vec(), !dump.fused, Some(dump));
    program.prelude =
        if source.len() & 2 == 2 { b"use feature ':all'; use utf8; use warnings;".to_vec() } else { Vec::new() };
    program.run();
}

fn call(language: Language, name: &str, input: &[u8]) {
    // A large count is a fair request for a large string, and not a fault.
    if !input.windows(6).any(|run| run.iter().all(u8::is_ascii_digit)) || name == "storable" {
        _ = INTERPRETER.with_borrow_mut(|interpreter| interpreter.call(language, name, &[Data::Bytes(input.to_vec())]));
    }
}

fn feed(input: &[u8]) {
    match std::env::var("FUZZ").unwrap_or_default().as_str() {
        "perl" if could_run_while_compiling(input) => {}
        "perl" => compile(Language::Perl, input),
        // Starting Ruby takes longer than compiling, and compiling changes nothing, so most inputs share an interpreter.
        "ruby" if let Ok(source) = str::from_utf8(input) => {
            _ = INTERPRETER
                .with_borrow_mut(|interpreter| interpreter.list_ops(Language::Ruby, source, &listing_for(input)))
        }
        "ruby" => compile(Language::Ruby, input),
        "perl-regex" => call(Language::Perl, "perl_regex", input),
        "ruby-regex" => call(Language::Ruby, "ruby_regex", input),
        "sprintf" => [Language::Perl, Language::Ruby].into_iter().for_each(|language| call(language, "formats", input)),
        "pack" => call(Language::Perl, "packs", input),
        "storable" => call(Language::Perl, "storable", input),
        other => panic!("FUZZ is {other:?}, and not perl, ruby, perl-regex, ruby-regex, sprintf, pack or storable"),
    }
}

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|input: &[u8]| feed(input));

#[cfg(not(fuzzing))]
fn main() -> std::io::Result<()> {
    std::env::args().skip(1).try_for_each(|file| std::fs::read(file).map(|input| feed(&input)))
}
