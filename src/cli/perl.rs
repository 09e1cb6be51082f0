//! The meaning of perl's switches. Most become Perl code around the program, as `perlrun` describes them.
//!
//! They come from three places, and take effect in this order: the arguments, `PERL5OPT`, the `#!` line.

use perlite::Taint;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use perlite::{Language, Program};

use super::script::{self, Origin};
use super::shared::{Invocation, Repetition, literal, number, take_own_switch};
use super::switches::{self, Separated, Switch};
use super::{UsageError, refuse};

/// The program that a command line asks for, unless its `#!` line turns out to name ruby.
pub fn prepare(line: &Separated) -> Result<Invocation, UsageError> {
    let mut options = Options::default();
    options.invocation.program.arguments = line.arguments.clone();
    options.apply(line.read())?;
    if is_set_id() {
        options.invocation.program.taint = Some(Taint::Fatal);
    }
    if let Some(text) = options.trusted_variable("PERL5OPT") {
        options.apply(switches::parse_line(Language::Perl, text.as_bytes())?)?;
    }
    if !options.reports.is_empty() {
        options.origin = Origin::default();
        options.origin.add_code(format!("BEGIN {{ {} exit }}", options.reports).as_bytes());
    }
    script::load(&mut options.invocation, &options.origin)?;
    if script::names_ruby(&options.invocation.program.source) {
        options.invocation.program.language = Language::Ruby;
        return Ok(options.invocation);
    }
    options.apply_shebang()?;
    options.into_invocation()
}

/// Whether the process has more rights than whoever started it.
fn is_set_id() -> bool {
    use nix::unistd::{getegid, geteuid, getgid, getuid};
    !getuid().is_root() && (getuid() != geteuid() || getgid() != getegid())
}

#[derive(Default)]
struct Options {
    invocation: Invocation,
    origin: Origin,
    /// Statements that set variables, before anything else is compiled.
    settings: String,
    /// Statements that print something about perlite, in place of the program.
    reports: String,
    /// `use` statements.
    modules: Vec<u8>,
    repetition: Repetition,
    chomps: bool,
    /// What each line is split on, as Perl code.
    field_pattern: Option<Vec<u8>>,
    edits_in_place: bool,
    allows_unsafe: bool,
    /// The statement that loads the debugger.
    debugger: Vec<u8>,
    reads_own_switches: bool,
    unicode: Option<Vec<u8>>,
}

impl Options {
    fn apply(&mut self, switches: Vec<Switch>) -> Result<(), UsageError> {
        switches.into_iter().try_for_each(|switch| self.apply_one(switch))
    }

    fn apply_one(&mut self, Switch { name, value }: Switch) -> Result<(), UsageError> {
        match name {
            "e" => self.origin.add_code(&value),
            "E" => {
                self.modules.extend(b"use feature ':5.44'; use builtin ':5.44';");
                self.origin.add_code(&value);
            }
            "n" => self.repeat(Repetition::EachLine),
            "p" => self.repeat(Repetition::EachLinePrinted),
            "a" => self.split_on(self.field_pattern.clone().unwrap_or(b"' '".into())),
            "F" => self.split_on(field_pattern(value)),
            "l" => {
                self.chomps = true;
                let like_input = r#"defined $/ && $/ eq "" ? "\n\n" : $/"#.to_owned();
                self.set("\\", if value.is_empty() { like_input } else { literal(&[number(&value, 8) as u8]) });
            }
            "0" => self.set("/", record_separator(&value)),
            "g" => self.set("/", "undef"),
            "i" => {
                self.edits_in_place = true;
                self.set("^I", literal(&value));
            }
            "M" | "m" => self.use_module(name, &value)?,
            "s" => self.reads_own_switches = true,
            "S" => self.origin.searches_path = true,
            "x" => self.origin.embedded = Some(OsString::from_vec(value)),
            "C" => self.unicode = Some(value),
            "w" => self.set("^W", "1"),
            "W" | "X" => {
                self.invocation.program.forced_warnings = Some(name == "W");
                self.set("^W", u8::from(name == "W").to_string());
            }
            "v" => self.report(&format!(
                r#"printf "\nThis is perlite {}, which runs perl 5, version 44, subversion 0 (v5.44.0)\n\nThe Perl language is the design of Larry Wall.\n\n""#,
                env!("CARGO_PKG_VERSION")
            )),
            "V" => self.report(&match value.strip_prefix(b":") {
                Some(name) => format!("use Config; Config::config_vars({})", literal(name)),
                None => r#"use Config; print Config::myconfig(), "  \@INC:\n", map "    $_\n", @INC"#.into(),
            }),
            "T" => self.invocation.program.taint = Some(Taint::Fatal),
            "t" => _ = self.invocation.program.taint.get_or_insert(Taint::Warning),
            "U" => self.allows_unsafe = true,
            "d" => self.load_debugger(value.strip_prefix(b"t").unwrap_or(&value))?,
            "f" => {}
            _ => self.invocation.apply(name, &value)?,
        }
        Ok(())
    }

    fn apply_shebang(&mut self) -> Result<(), UsageError> {
        let Some(line) = script::first_line(&self.invocation.program.source) else { return Ok(()) };
        let Some(text) = script::switches_after(line, "perl") else {
            return script::hand_over(line, &self.invocation.program);
        };
        let switches = switches::parse_line(Language::Perl, text)?;
        if let Some(late) = switches.iter().find(|switch| matches!(switch.name, "M" | "m" | "e" | "E" | "x" | "S")) {
            let (switch, file) =
                (format!("-{}{}", late.name, late.value.escape_ascii()), self.invocation.program.name.display());
            return refuse(format!("Too late for \"{switch}\" option at {file} line 1."));
        }
        let taint_switch = switches.iter().map(|switch| switch.name).find(|name| matches!(*name, "T" | "t"));
        if let Some(name) = taint_switch
            && self.invocation.program.taint.is_none()
        {
            let file = self.invocation.program.name.display();
            return refuse(format!(
                "\"-{name}\" is on the #! line, it must also be used on the command line at {file} line 1."
            ));
        }
        let earlier = self.invocation.program.include.len();
        self.apply(switches)?;
        // On this line, each `-I` puts its folder before all the others.
        let include = &mut self.invocation.program.include;
        include[earlier..].reverse();
        include.rotate_left(earlier);
        Ok(())
    }

    /// A variable of the environment that adds code to the program, which taint checks forbid.
    fn trusted_variable(&self, name: &str) -> Option<OsString> {
        if self.invocation.program.taint.is_none() { std::env::var_os(name) } else { None }
    }

    /// `-d`, or `-d:Module=ARGUMENTS`
    fn load_debugger(&mut self, text: &[u8]) -> Result<(), UsageError> {
        self.invocation.program.debugs = true;
        if let [_, module @ ..] = text {
            let (sign, module) = module.split_at(usize::from(module.starts_with(b"-")));
            let others = std::mem::take(&mut self.modules);
            self.use_module("M", &[sign, b"Devel::", module].concat())?;
            self.debugger = std::mem::replace(&mut self.modules, others);
        } else {
            let code = std::env::var_os("PERL5DB").map_or(b"BEGIN { require 'perl5db.pl' }".into(), OsString::into_vec);
            self.debugger = [&code[..], b";"].concat();
        }
        Ok(())
    }

    /// For a switch that only prints something.
    fn report(&mut self, code: &str) {
        self.reports += &format!("{code};");
    }

    fn set(&mut self, variable: &str, value: impl AsRef<str>) {
        self.settings += &format!("${variable} = {};", value.as_ref());
    }

    fn repeat(&mut self, repetition: Repetition) {
        self.repetition = self.repetition.max(repetition);
    }

    fn split_on(&mut self, pattern: Vec<u8>) {
        self.field_pattern = Some(pattern);
        self.repeat(Repetition::EachLine);
    }

    fn use_module(&mut self, switch: &str, text: &[u8]) -> Result<(), UsageError> {
        let (verb, text) = text.strip_prefix(b"-").map_or((&b"use "[..], text), |text| (b"no ", text));
        let length = text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_:".contains(byte)).count();
        let (module, rest) = text.split_at(length);
        let list = match (rest, switch) {
            _ if text.is_empty() => return refuse(format!("Missing argument to -{switch}.")),
            _ if module.is_empty() => return refuse(format!("Module name required with -{switch} option.")),
            ([b'=', list @ ..], _) if module == b"O" => return self.use_backend(&String::from_utf8_lossy(list)),
            ([b'=', list @ ..], _) => format!(" split(/,/, {})", literal(list)).into_bytes(),
            ([], "m") => b" ()".into(),
            ([first, ..], "m") => return refuse(format!("Can't use '{}' after -mname.", first.escape_ascii())),
            _ => rest.to_vec(),
        };
        self.modules.extend([verb, module, &list, b";"].concat());
        Ok(())
    }

    /// `-MO=Concise,-exec,NAME`
    fn use_backend(&mut self, list: &str) -> Result<(), UsageError> {
        for (index, item) in list.split(',').skip_while(|item| matches!(*item, "-q" | "-qq")).enumerate() {
            match (index, item) {
                (0, "Concise" | "Terse" | "Deparse") => self.invocation.apply(&item.to_lowercase(), b"")?,
                (0, _) => {
                    return refuse(format!("perlite does not support -MO={item}: it has Concise, Terse and Deparse."));
                }
                _ if let Some(dump) =
                    self.invocation.program.dump.as_mut().filter(|dump| dump.style == perlite::Style::Deparse) =>
                {
                    dump.deparse_options.push(item.into())
                }
                _ if let Some(package) = item.strip_prefix("-stash=") => {
                    self.invocation.apply("stash", package.as_bytes())?
                }
                (_, "-main" | "-exec" | "-tree" | "-src" | "-fused" | "-dot" | "-terse" | "-concise") => {
                    self.invocation.apply(&item[1..], b"")?
                }
                (_, "exec") => self.invocation.apply(item, b"")?,
                // Each of these is how listings are anyway.
                (_, "-basic" | "-base36" | "-bigendian" | "-ascii" | "-banner" | "-loose") => {}
                _ if item.starts_with('-') => {
                    return refuse(format!("perlite does not support the listing option {item}."));
                }
                _ => self.invocation.apply("sub", item.as_bytes())?,
            }
        }
        Ok(())
    }

    /// `-s`: `-name` sets `$name` to 1, and `-name=text` to that text.
    fn take_own_switches(&mut self) {
        while let Some((name, value)) = take_own_switch(&mut self.invocation.program.arguments) {
            self.set(&format!("{{{}}}", literal(&name)), value.as_deref().map_or("1".into(), literal));
        }
    }

    fn wrap_in_loop(&mut self) {
        let Program { prelude, postlude, .. } = &mut self.invocation.program;
        prelude.extend(b"LINE: while (defined($_ = readline ARGV)) {");
        if self.chomps {
            prelude.extend(b"chomp;");
        }
        if let Some(pattern) = &self.field_pattern {
            prelude.extend([b"our @F = split(", &pattern[..], b");"].concat());
        }
        postlude.extend(match self.repetition {
            Repetition::EachLinePrinted => &b";} continue { print or die \"-p destination: $!\\n\" }\n"[..],
            _ => b";}\n",
        });
    }

    fn into_invocation(mut self) -> Result<Invocation, UsageError> {
        if self.reads_own_switches {
            self.take_own_switches();
        }
        if self.edits_in_place && self.invocation.program.arguments.is_empty() {
            super::print_error("-i used with no filenames on the command line, reading from STDIN.");
        }
        if let Some(flags) = self.unicode.take().or_else(|| std::env::var_os("PERL_UNICODE").map(OsString::into_vec)) {
            self.invocation.program.unicode = unicode_flags(&flags)?;
        }
        let listed = self.trusted_variable("PERL5LIB").or_else(|| self.trusted_variable("PERLLIB")).unwrap_or_default();
        self.invocation
            .program
            .include
            .extend(std::env::split_paths(&listed).map(OsString::from).filter(|folder| !folder.is_empty()));
        if self.allows_unsafe && self.invocation.program.taint.is_some() {
            self.invocation.program.taint = Some(Taint::Warning);
        }
        self.invocation.program.setup.append(&mut self.debugger);
        if self.trusted_variable("PERL_USE_UNSAFE_INC").is_some_and(|setting| setting == "1") {
            self.settings += "push @INC, '.';";
        }
        if !self.settings.is_empty() {
            self.invocation.program.setup.extend(format!("BEGIN {{ {} }}", self.settings).bytes());
        }
        self.invocation.program.setup.append(&mut self.modules);
        if self.repetition != Repetition::Once {
            self.wrap_in_loop();
        }
        Ok(self.invocation)
    }
}

/// A pattern that is in slashes or quotes already is Perl code.
fn field_pattern(text: Vec<u8>) -> Vec<u8> {
    match &text[..] {
        [first @ (b'/' | b'\'' | b'"'), rest @ ..] if rest.contains(first) => text,
        _ => literal(&text).into_bytes(),
    }
}

fn record_separator(digits: &[u8]) -> String {
    match (digits, number(digits, 8)) {
        ([b'x', hexadecimal @ ..], _) => format!("chr {}", number(hexadecimal, 16)),
        ([_, ..], 0) => literal(b""),
        (_, code) => u8::try_from(code).map_or("undef".into(), |byte| literal(&[byte])),
    }
}

fn unicode_flags(text: &[u8]) -> Result<u32, UsageError> {
    const LETTERS: &[(u8, u32)] = &[
        (b'I', 1),
        (b'O', 2),
        (b'E', 4),
        (b'S', 7),
        (b'i', 8),
        (b'o', 16),
        (b'D', 24),
        (b'A', 32),
        (b'L', 64),
        (b'a', 256),
    ];
    if text.first().is_some_and(u8::is_ascii_digit) {
        return Ok(number(text, 10));
    }
    if text.is_empty() { b"SDL" } else { text }.iter().try_fold(0, |flags, letter| {
        match LETTERS.iter().find(|(known, _)| known == letter) {
            Some((_, flag)) => Ok(flags | flag),
            None => refuse(format!("Unknown Unicode option letter '{}'.", letter.escape_ascii())),
        }
    })
}
