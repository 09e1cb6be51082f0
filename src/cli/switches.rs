//! The spelling of switches.
//!
//! perl's bundles, such as `-lane` and `-pi.bak`, follow rules that no argument parser has. So they are first
//! taken apart into one `-x=VALUE` for each switch, and clap reads those.

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint, value_parser};
use clap_complete::Shell;

use perlite::Language;

use super::{UsageError, refuse};

/// How much of what follows a switch's letter is its value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ValueSyntax {
    Nothing,
    /// An octal number, or `x` and a hexadecimal one.
    Number,
    /// Up to the next space.
    Word(&'static str),
    /// The rest of the argument.
    Rest(&'static str),
    /// The rest of the argument, or else the next one.
    Required(&'static str),
}

use ValueSyntax::{Nothing, Number, Required, Rest, Word};

/// A switch's name, value and help. A name of one letter is a short switch.
type Row = (&'static str, ValueSyntax, &'static str);

const PERL: &[Row] = &[
    ("e", Required("CODE"), "A line of the program; several make one program"),
    ("E", Required("CODE"), "As -e, with the features of Perl 5.44 on"),
    ("c", Nothing, "Check the syntax, and do not run"),
    ("n", Nothing, "Run the program for each line of input"),
    ("p", Nothing, "As -n, and print each line"),
    ("a", Nothing, "Split each line into @F; implies -n"),
    ("F", Word("PATTERN"), "Split on this pattern; implies -a"),
    ("l", Number, "Chomp each line read, and end each print with $/ or this character"),
    ("0", Number, "End records with this character: -0 NUL, -00 paragraphs, -0777 whole files"),
    ("g", Nothing, "Read whole files, as -0777"),
    ("i", Word("SUFFIX"), "Edit the files in place, with backups if there is a suffix"),
    ("I", Required("FOLDER"), "Look here first for modules"),
    ("M", Rest("MODULE"), "Use a module: -MName, -MName=a,b, or -M-Name for no"),
    ("m", Rest("MODULE"), "As -M, importing nothing"),
    ("s", Nothing, "Turn switches after the script's name into variables"),
    ("S", Nothing, "Look for the script in PATH"),
    ("x", Rest("FOLDER"), "Skip text before the #!perl line, and perhaps change folder"),
    ("C", Word("FLAGS"), "Take streams, files or arguments as UTF-8: letters of IOESioDAL, or a number"),
    ("w", Nothing, "Turn warnings on where no pragma says otherwise"),
    ("W", Nothing, "Turn all warnings on"),
    ("X", Nothing, "Turn all warnings off"),
    ("T", Nothing, "Refuse to use data from outside the program in dangerous ways"),
    ("t", Nothing, "As -T, with warnings in place of errors"),
    ("d", Rest(":MODULE"), "Run under the debugger, or under Devel::MODULE"),
    ("f", Nothing, "Accepted for perl's sake: no sitecustomize.pl is ever read"),
    ("U", Nothing, "With -T, warn of what would be refused"),
    ("v", Nothing, "Print the version, and that of the language"),
    ("V", Rest(":NAME"), "Print the configuration, or one value of it"),
];

const RUBY: &[Row] = &[
    ("e", Required("CODE"), "A line of the program; several make one program"),
    ("c", Nothing, "Check the syntax, and do not run"),
    ("n", Nothing, "Run the program for each line of input"),
    ("p", Nothing, "As -n, and print each line"),
    ("a", Nothing, "With -n or -p, split each line into $F"),
    ("F", Rest("PATTERN"), "Split on this pattern"),
    ("l", Nothing, "Chomp each line read, and end each print with a newline"),
    ("0", Number, "End records with this character: -0 NUL, -00 paragraphs, -0777 whole files"),
    ("i", Word("SUFFIX"), "Edit the files in place, with backups if there is a suffix"),
    ("s", Nothing, "Turn switches after the script's name into variables"),
    ("S", Nothing, "Look for the script in PATH"),
    ("x", Rest("FOLDER"), "Skip text before the #!ruby line, and perhaps change folder"),
    ("C", Required("FOLDER"), "Change to this folder first"),
    ("I", Required("FOLDER"), "Look here first for libraries"),
    ("r", Required("LIBRARY"), "Require this library first"),
    ("w", Nothing, "Turn warnings on"),
    ("verbose", Nothing, "As -w"),
    ("W", Number, "Set the level of warnings: 0 none, 1 some, 2 all"),
    ("v", Nothing, "Print the version, and turn warnings on"),
    ("d", Nothing, "Set $DEBUG"),
    ("E", Required("EXTERNAL[:INTERNAL]"), "Set the default encodings"),
    ("U", Nothing, "Set the default internal encoding to UTF-8"),
    ("enable", Required("FEATURES"), "Turn on gems, frozen-string-literal, rubyopt, or all"),
    ("disable", Required("FEATURES"), "Turn them off"),
    ("disable-gems", Nothing, "As --disable=gems"),
    ("enable-gems", Nothing, "As --enable=gems"),
    ("disable-rubyopt", Nothing, "As --disable=rubyopt"),
    ("disable-all", Nothing, "As --disable=all"),
    ("enable-frozen-string-literal", Nothing, "As --enable=frozen-string-literal"),
    ("disable-frozen-string-literal", Nothing, "As --disable=frozen-string-literal"),
    ("jit", Nothing, "Compile hot code to machine code, which is the default"),
    ("yjit", Nothing, "Warn that perlite does not have YJIT, and go on"),
    ("ast", Nothing, "Print the node tree, and do not run"),
    ("dump", Required("KIND"), "With insns, as --concise -exec; with parsetree, as --ast; with syntax, as -c"),
];

const SHARED: &[Row] = &[
    ("ruby", Nothing, "Take the program as Ruby, with ruby's switches: see --ruby --help"),
    ("concise", Nothing, "List the op tree, and do not run; -exec, -tree, -src, -fused or -dot may follow"),
    ("terse", Nothing, "As --concise, in the layout of B::Terse"),
    ("exec", Nothing, "List ops in the order in which they run"),
    ("tree", Nothing, "Draw the op tree sideways"),
    ("src", Nothing, "List each statement's source before its ops"),
    ("fused", Nothing, "List the lowered instructions, which are what runs by default"),
    ("dot", Nothing, "Write the op tree and its thread as a graph for Graphviz"),
    ("sub", Required("NAME"), "List this sub instead of the main program, or trace or dump only this sub"),
    ("stash", Required("PACKAGE"), "List every sub of this Perl package"),
    ("main", Nothing, "List the main program as well as the subs that are named"),
    ("deparse", Nothing, "Write a Perl program back from its op tree, and do not run"),
    ("no-fuse", Nothing, "Run the op tree as it stands"),
    ("no-jit", Nothing, "Interpret everything, and compile nothing to machine code"),
    ("jit-eager", Nothing, "Compile all code to machine code as soon as it runs; for tests"),
    ("jit-log", Nothing, "Say what is compiled to machine code, and why anything is not"),
    ("jit-dump", Nothing, "List the Cranelift IR and the machine code of each sub as it is compiled"),
    ("trace", Nothing, "Show each op as it runs, with the stack after it; implies --no-fuse"),
    ("profile", Nothing, "After the run, report time and calls by sub, and the hottest lines"),
    ("profile-stacks", Required("FILE"), "As --profile, and write folded stacks for flame-graph tools"),
    ("point", Nothing, "Underline the source of an uncaught error, even if standard error is no terminal"),
    ("no-point", Nothing, "Never underline the source of an error"),
    ("repl", Nothing, "Read and evaluate statements one by one; the default with no script on a terminal"),
    ("time-limit", Required("SECONDS"), "Stop the program after this long, with exit status 124"),
];

const DESCRIPTION: &str = "\
Runs Perl 5 and Ruby programs. A script is Ruby if its name ends in .rb, if its #! line names ruby, or after --ruby. \
With no script, the program is read from standard input, or on a terminal the REPL starts.

Perl programs follow PERL5LIB, PERL5OPT, PERL_UNICODE and PERLIO, and Ruby programs RUBYLIB and RUBYOPT. NO_COLOR \
removes the colour from errors.

The exit status is the program's, or 2 if the command line is refused, or 124 at the time limit.";

pub struct Switch {
    pub name: &'static str,
    /// Empty if there is none.
    pub value: Vec<u8>,
}

fn rows(language: Language) -> impl Iterator<Item = &'static Row> {
    let own = match language {
        Language::Perl => PERL,
        Language::Ruby => RUBY,
    };
    own.iter().chain(SHARED)
}

fn command(language: Language) -> Command {
    command_of(rows(language))
}

fn command_of(rows: impl Iterator<Item = &'static Row>) -> Command {
    let arguments = rows.map(|&(name, takes, help)| {
        let argument = Arg::new(name).help(help).action(ArgAction::Append).value_parser(value_parser!(OsString));
        let argument = match name.as_bytes() {
            [letter] => argument.short(char::from(*letter)),
            _ => argument.long(name),
        };
        match takes {
            Nothing => argument.num_args(0).default_missing_value(""),
            Number => argument.value_name("OCTAL").num_args(0..=1).default_missing_value(""),
            Word(value) | Rest(value) => argument.value_name(value).num_args(0..=1).default_missing_value(""),
            Required(value @ "FOLDER") => argument.value_name(value).value_hint(ValueHint::DirPath),
            Required(value @ "FILE") => argument.value_name(value).value_hint(ValueHint::FilePath),
            Required(value) => argument.value_name(value),
        }
    });
    let completions = Arg::new("completions").long("completions").value_name("SHELL");
    Command::new("perlite")
        .version(env!("CARGO_PKG_VERSION"))
        .about("Runs Perl 5 and Ruby programs")
        .long_about(DESCRIPTION)
        .override_usage("perlite [SWITCHES] [--] [SCRIPT] [ARGUMENTS]")
        .after_help("Switches bundle as perl's do, and a value in brackets follows with no space: -lane, -pi.bak, -F:")
        .no_binary_name(true)
        .disable_version_flag(true)
        .args(arguments)
        .arg(completions.value_parser(value_parser!(Shell)).help("Print the script that completes switches in a shell"))
        .arg(Arg::new("man").long("man").action(ArgAction::SetTrue).help("Print the manual page, in roff"))
        .arg(Arg::new("version").long("version").action(ArgAction::Version).help("Print version"))
}

/// Exits after `--completions` or `--man`.
fn print_any_manual(language: Language, matches: &ArgMatches) {
    let mut text = Vec::new();
    match matches.get_one::<Shell>("completions") {
        Some(shell) => {
            // One completion serves both languages, and offers files for the script and its arguments.
            let long_ruby_switches = RUBY.iter().filter(|(name, ..)| name.len() > 1);
            let files = Arg::new("SCRIPT").num_args(0..).value_hint(ValueHint::FilePath);
            let mut command = command_of(rows(Language::Perl).chain(long_ruby_switches)).arg(files);
            clap_complete::generate(*shell, &mut command, "perlite", &mut text)
        }
        None if matches.get_flag("man") => drop(clap_mangen::Man::new(command(language)).render(&mut text)),
        None => return,
    }
    std::process::exit(i32::from(std::io::stdout().write_all(&text).is_err()));
}

/// A command line whose bundles have been taken apart.
pub struct Separated {
    language: Language,
    switches: Vec<Vec<u8>>,
    /// The words after the switches.
    pub arguments: Vec<OsString>,
}

impl Separated {
    pub fn has(&self, switch: &str) -> bool {
        self.switches.iter().any(|word| word.starts_with(switch.as_bytes()))
    }

    /// The switches in their order. Exits for an unknown long switch, and for one such as `--help` that only prints.
    pub fn read(&self) -> Vec<Switch> {
        if self.switches.is_empty() {
            return Vec::new();
        }
        // Defining a switch takes time, and only `-h` and the long switches need to know of the others.
        let needs_all = self.has("--") || self.has("-h");
        let rows = || {
            rows(self.language)
                .filter(|(name, ..)| needs_all || self.switches.iter().any(|word| word[1..2] == *name.as_bytes()))
        };
        let matches = command_of(rows()).get_matches_from(self.switches.iter().cloned().map(OsString::from_vec));
        print_any_manual(self.language, &matches);
        let occurrences = |&(name, ..): &Row| {
            let values = matches.get_raw(name).into_iter().flatten();
            let switches = values.map(move |value| Switch { name, value: value.as_bytes().to_vec() });
            matches.indices_of(name).into_iter().flatten().zip(switches)
        };
        let mut switches: Vec<(usize, Switch)> = rows().flat_map(occurrences).collect();
        switches.sort_by_key(|(position, _)| *position);
        switches.into_iter().map(|(_, switch)| switch).collect()
    }
}

pub fn separate(language: Language, words: &[OsString]) -> Result<Separated, UsageError> {
    let (mut words, mut separate) = (words.iter().cloned().map(OsString::into_vec).peekable(), Vec::<Vec<u8>>::new());
    while let Some(word) = words.next_if(|word| word.len() > 1 && word[0] == b'-') {
        let is_listing = separate.iter().any(|earlier| matches!(&earlier[..], b"--concise" | b"--terse"));
        match &word[..] {
            b"--" => break,
            b"-main" | b"-exec" | b"-tree" | b"-src" | b"-fused" | b"-dot" if is_listing => {
                separate.push([b"-", &word[..]].concat())
            }
            [b'-', b'-', name @ ..] if needs_next_word(name) => {
                separate.extend(std::iter::once(word).chain(words.next()))
            }
            [b'-', b'-', ..] => separate.push(word),
            _ => unbundle(language, &word[1..], &mut words, &mut separate)?,
        }
    }
    Ok(Separated { language, switches: separate, arguments: words.map(OsString::from_vec).collect() })
}

fn needs_next_word(long_switch: &[u8]) -> bool {
    long_switch == b"completions"
        || SHARED.iter().any(|row| matches!(row, (name, Required(_), _) if name.as_bytes() == long_switch))
}

/// Switches that are written on one line, as after `#!perl`.
pub fn parse_line(language: Language, line: &[u8]) -> Result<Vec<Switch>, UsageError> {
    let words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    // Emacs keeps its own settings between two of these.
    let words = words.take_while(|word| !word.starts_with(b"-*"));
    Ok(separate(language, &words.map(|word| OsString::from_vec(word.to_vec())).collect::<Vec<_>>())?.read())
}

fn unbundle(
    language: Language,
    mut bundle: &[u8],
    later: &mut impl Iterator<Item = Vec<u8>>,
    separate: &mut Vec<Vec<u8>>,
) -> Result<(), UsageError> {
    while let [letter, rest @ ..] = bundle {
        let takes = match (letter, rows(language).find(|(name, ..)| name.as_bytes() == [*letter])) {
            (_, Some((_, takes, _))) => *takes,
            (b'h', None) => Nothing,
            (b' ', None) => {
                bundle = rest.trim_ascii_start().strip_prefix(b"-").unwrap_or_default();
                continue;
            }
            _ if language == Language::Ruby => {
                return refuse(format!(
                    "perlite: invalid option -{}  (-h will show valid options)",
                    letter.escape_ascii()
                ));
            }
            (b'D', None) => return refuse("perlite does not support -D: --trace shows each op as it runs."),
            _ => {
                return refuse(format!(
                    "Unrecognized switch: -{}  (-h will show valid options).",
                    bundle.escape_ascii()
                ));
            }
        };
        let value;
        (value, bundle) = rest.split_at(value_length(*letter, takes, rest));
        separate.push(match (takes, value) {
            (Required(_), []) => match (later.next(), letter) {
                (Some(value), _) => [&[b'-', *letter, b'='], &value[..]].concat(),
                (None, b'I' | b'C') => return refuse(format!("No directory specified for -{}", char::from(*letter))),
                (None, _) => return refuse(format!("No code specified for -{}.", char::from(*letter))),
            },
            (Rest(_), [])
                if matches!(letter, b'M' | b'm')
                    && let Some(module) = later.next() =>
            {
                [&[b'-', *letter, b'='], &module[..]].concat()
            }
            (_, []) => vec![b'-', *letter],
            _ => [&[b'-', *letter, b'='], value].concat(),
        });
    }
    Ok(())
}

fn value_length(letter: u8, takes: ValueSyntax, text: &[u8]) -> usize {
    let count = |accepts: fn(&u8) -> bool| text.iter().take_while(|byte| accepts(byte)).count();
    match (takes, text) {
        (Nothing, _) => 0,
        (Number, [b'x', digits @ ..])
            if letter == b'0' && !digits.is_empty() && digits.iter().all(u8::is_ascii_hexdigit) =>
        {
            text.len()
        }
        (Number, [b':', ..]) if letter == b'W' => text.len(),
        (Number, _) => {
            count(|byte| matches!(byte, b'0'..=b'7')).min(3 + usize::from(letter == b'l' && text.starts_with(b"0")))
        }
        // In `-de0` and `-dw`, what follows is the next switch.
        (Rest(_), [b't']) if letter == b'd' => 1,
        (Rest(_), _) if letter == b'd' && !matches!(text, [b':' | b'=', ..] | [b't', b':' | b'=', ..]) => 0,
        (Word(_), _) => count(|byte| !byte.is_ascii_whitespace()),
        (Rest(_) | Required(_), _) => text.len(),
    }
}
