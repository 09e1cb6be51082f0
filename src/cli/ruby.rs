//! The meaning of ruby's switches. Most become Ruby code around the program.
//!
//! They come from three places, and take effect in this order: the arguments, `RUBYOPT`, the `#!` line.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use perlite::{JitMode, Language, Program};

use super::script::{self, Origin};
use super::shared::{Invocation, Repetition, literal, number, take_own_switch};
use super::switches::{self, Separated, Switch};
use super::{UsageError, refuse};

/// Whether the command's path is spelt as `RbConfig.ruby` spells it, since programs start that with no switch for Ruby.
pub fn is_started_by_ruby(command: &std::ffi::OsStr) -> bool {
    command.to_string_lossy().rsplit_once('/').is_some_and(|(folder, _)| folder.ends_with("/./."))
}

/// Whether the words alone say that the program is Ruby.
pub fn is_asked_for(line: &Separated) -> bool {
    line.has("--ruby") || script_name(line).is_some_and(|name| name.as_bytes().ends_with(b".rb"))
}

/// Whether the script is a file, which can be read twice, whose `#!` line names ruby.
pub fn is_named_by_script(line: &Separated) -> bool {
    let file = script_name(line).filter(|name| Path::new(name).is_file());
    file.and_then(|name| std::fs::read(name).ok()).is_some_and(|source| script::names_ruby(&source))
}

pub fn script_name(line: &Separated) -> Option<&OsString> {
    if line.has("-e") { None } else { line.arguments.first() }
}

/// `loaded` is the program, if it has been read already.
pub fn prepare(line: &Separated, loaded: Option<Program>) -> Result<Invocation, UsageError> {
    let mut options = Options::default();
    options.invocation.program.language = Language::Ruby;
    options.invocation.program.arguments = line.arguments.clone();
    options.apply(line.read())?;
    if !options.ignores_rubyopt
        && let Some(text) = std::env::var_os("RUBYOPT")
    {
        options.apply(switches::parse_line(Language::Ruby, text.as_bytes())?)?;
    }
    match (loaded, &mut options.invocation.program) {
        (Some(loaded), program) => {
            (program.name, program.source, program.arguments) = (loaded.name, loaded.source, loaded.arguments)
        }
        // `-v` alone only prints.
        (None, _) if line.has("-v") && !line.has("-e") && line.arguments.is_empty() => {}
        (None, _) => script::load(&mut options.invocation, &options.origin)?,
    }
    let first_line = script::first_line(&options.invocation.program.source);
    if let Some(text) = first_line.and_then(|line| script::switches_after(line, "ruby")) {
        options.apply(switches::parse_line(Language::Ruby, text)?)?;
    }
    Ok(options.into_invocation())
}

#[derive(Default)]
struct Options {
    invocation: Invocation,
    origin: Origin,
    /// Statements that set variables, before any library is required.
    settings: Vec<String>,
    requires: Vec<String>,
    repetition: Repetition,
    chomps: bool,
    splits: bool,
    reads_own_switches: bool,
    ignores_rubyopt: bool,
    /// The first source that names a feature decides, so that the arguments win over `RUBYOPT`.
    gems: Option<Setting>,
    jit: Option<Setting>,
    frozen_string_literal: Option<Setting>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Setting {
    Enabled,
    Disabled,
}

impl Options {
    fn apply(&mut self, switches: Vec<Switch>) -> Result<(), UsageError> {
        let (gems, jit, frozen_string_literal) = (self.gems, self.jit, self.frozen_string_literal);
        switches.into_iter().try_for_each(|switch| self.apply_one(switch))?;
        self.gems = gems.or(self.gems);
        self.jit = jit.or(self.jit);
        self.frozen_string_literal = frozen_string_literal.or(self.frozen_string_literal);
        Ok(())
    }

    fn set_features(&mut self, names: &str, setting: Setting) -> Result<(), UsageError> {
        for name in names.replace('_', "-").split(',') {
            match name {
                "all" => self.set_features("gems,frozen-string-literal,rubyopt", setting)?,
                "gem" | "gems" => self.gems = Some(setting),
                "frozen-string-literal" => self.frozen_string_literal = Some(setting),
                "rubyopt" => self.ignores_rubyopt = setting == Setting::Disabled,
                "jit" => self.jit = Some(setting),
                // No result depends on these, so a program runs without them, as it does in a CRuby that lacks one.
                "did-you-mean" | "error-highlight" | "syntax-suggest" | "yjit" | "zjit" => {
                    if setting == Setting::Enabled {
                        self.settings.push(format!("warn 'perlite: warning: perlite does not support {name}'"));
                    }
                }
                _ => return refuse(format!("perlite does not support the feature {name}.")),
            }
        }
        Ok(())
    }

    fn apply_one(&mut self, Switch { name, value }: Switch) -> Result<(), UsageError> {
        match (name, &value[..]) {
            ("e", _) => self.origin.add_code(&value),
            ("n", _) => self.repetition = self.repetition.max(Repetition::EachLine),
            ("p", _) => self.repetition = Repetition::EachLinePrinted,
            ("a", _) => self.splits = true,
            ("F", _) => self.set("$;", format!("Regexp.new({})", literal(&value))),
            ("l", _) => {
                self.chomps = true;
                self.set("$\\", "$/");
            }
            ("0", _) => self.set("$/", record_separator(&value)),
            ("i", _) => self.set("ARGF.inplace_mode", literal(&value)),
            ("r", _) => self.requires.push(format!("require {}", literal(&value))),
            ("s", _) => self.reads_own_switches = true,
            ("S", _) => self.origin.searches_path = true,
            ("x", _) => self.origin.embedded = Some(OsString::from_vec(value)),
            ("C", _) => script::change_folder(&OsString::from_vec(value))?,
            ("d", _) => self.set("$DEBUG", "true"),
            ("W", b"0") => self.set("$VERBOSE", "nil"),
            ("W", b"1") => self.set("$VERBOSE", "false"),
            // No warning here belongs to a category.
            ("W", [b':', ..]) => {}
            ("w" | "W" | "verbose", _) => self.set("$VERBOSE", "true"),
            ("v", _) => {
                self.settings.push(
                    "printf 'perlite %s (ruby %s) [%s]%c', Perlite::VERSION, RUBY_VERSION, RUBY_PLATFORM, 10".into(),
                );
                self.set("$VERBOSE", "true");
            }
            ("ast", _) | ("dump", b"parsetree") => self.invocation.program.lists_nodes = true,
            ("dump", b"insns") => ["concise", "exec"].iter().try_for_each(|name| self.invocation.apply(name, b""))?,
            ("dump", b"syntax") => self.invocation.apply("c", b"")?,
            ("dump", _) => {
                return refuse(format!("--dump takes insns, parsetree or syntax, not {}.", value.escape_ascii()));
            }
            ("E", _) => {
                let names =
                    value.split(|byte| *byte == b':').zip(["Encoding.default_external", "Encoding.default_internal"]);
                names.filter(|(name, _)| !name.is_empty()).for_each(|(name, default)| self.set(default, literal(name)));
            }
            ("U", _) => self.set("Encoding.default_internal", literal(b"UTF-8")),
            ("enable", _) => self.set_features(&String::from_utf8_lossy(&value), Setting::Enabled)?,
            ("disable", _) => self.set_features(&String::from_utf8_lossy(&value), Setting::Disabled)?,
            ("jit" | "yjit", _) => self.set_features(name, Setting::Enabled)?,
            _ if let Some(feature) = name.strip_prefix("enable-") => self.set_features(feature, Setting::Enabled)?,
            _ if let Some(feature) = name.strip_prefix("disable-") => self.set_features(feature, Setting::Disabled)?,
            _ => self.invocation.apply(name, &value)?,
        }
        Ok(())
    }

    fn set(&mut self, variable: &str, value: impl AsRef<str>) {
        self.settings.push(format!("{variable} = {}", value.as_ref()));
    }

    fn into_invocation(mut self) -> Invocation {
        while self.reads_own_switches
            && let Some((name, value)) = take_own_switch(&mut self.invocation.program.arguments)
        {
            let name = String::from_utf8_lossy(&name).replace(|next: char| !next.is_alphanumeric(), "_");
            self.set(&format!("${name}"), value.as_deref().map_or("true".into(), literal));
        }
        if self.jit == Some(Setting::Disabled) {
            self.invocation.program.jit.mode = JitMode::Never;
        }
        if self.gems == Some(Setting::Disabled) {
            self.settings.push("Perlite.disable_gems".into());
        }
        if self.frozen_string_literal == Some(Setting::Enabled) {
            self.settings.push("Perlite.freeze_string_literals".into());
        }
        let Program { setup, prelude, postlude, include, .. } = &mut self.invocation.program;
        let listed = std::env::var_os("RUBYLIB").unwrap_or_default();
        include.extend(std::env::split_paths(&listed).map(OsString::from).filter(|folder| !folder.is_empty()));
        if self.repetition != Repetition::Once {
            self.settings.push("ARGF; Perlite.define_line_functions".into());
            let split = if self.splits { "$F = $_.split($;)" } else { "" };
            // Naming `$_` gives the program's frame the variable, which `sub` and `chomp` work on.
            prelude.extend(format!("while $_ = gets(chomp: {}); {split}", self.chomps).bytes());
            postlude.extend(if self.repetition == Repetition::EachLine { &b"end\n"[..] } else { b"print($_); end\n" });
        }
        *setup = [self.settings, self.requires].concat().join("\n").into();
        self.invocation
    }
}

fn record_separator(digits: &[u8]) -> String {
    match (digits, number(digits, 8)) {
        ([_, ..], 0) => literal(b""),
        (_, code) => u8::try_from(code).map_or("nil".into(), |byte| literal(&[byte])),
    }
}
