//! The statements that put a package and pragmas in force.

use super::constants::string_literal;
use super::{Deparser, Extent};
use crate::runtime::perl::warnings::Category;
use crate::runtime::perl::warnings::WarningBits;
use crate::runtime::perl::{convert, scalars};
use crate::runtime::{Features, Hints, Pragmas, Site};

/// The pragmas that are one bit of `$^H`, each with its list, and the word that sets the bit.
const SWITCHES: [(Hints, &str, [&str; 2]); 5] = [
    (Hints::INTEGER, "integer", ["no", "use"]),
    (Hints::BYTES, "bytes", ["no", "use"]),
    (Hints::LOCALE, "locale", ["no", "use"]),
    (Hints::NO_OVERLOADING, "overloading", ["use", "no"]),
    (Hints::FILE_TESTS_ASK_SYSTEM, "re 'eval'", ["no", "use"]),
];

fn warnings(old: &Pragmas, new: &Pragmas) -> Option<String> {
    let is_all = |bits: &WarningBits, byte| bits.0.bytes().iter().all(|each| *each == byte);
    Some(match &new.warnings {
        same if *same == old.warnings => return None,
        None => "BEGIN {${^WARNING_BITS} = undef}".into(),
        Some(bits) if is_all(bits, 0x55) => "use warnings;".into(),
        Some(bits) if is_all(bits, 0) => "no warnings;".into(),
        Some(bits) => {
            let bytes: String = shown_mask(bits, new).iter().map(|byte| format!("\\x{byte:02x}")).collect();
            format!("BEGIN {{${{^WARNING_BITS}} = \"{bytes}\"}}")
        }
    })
}

/// The mask as perl 5.36 has it, unless the code uses something newer that could be warned of.
fn shown_mask(bits: &WarningBits, pragmas: &Pragmas) -> Vec<u8> {
    let (mut bytes, last) = (bits.0.bytes().to_vec(), Category::Scalar as usize / 4);
    let newer = Features::CLASS | Features::KEYWORD_ANY | Features::KEYWORD_ALL;
    if pragmas.version <= 36 && !pragmas.features.intersects(newer) && bytes.len() > last {
        bytes.truncate(last + 1);
        bytes[last] = (bytes[last] & 3) | ((bytes[0] & 3) * 0x54);
    }
    bytes
}

/// `use NAME LIST;` or `no NAME LIST;`, unless the list is empty.
fn with_list(verb: &str, name: &str, list: Vec<String>) -> Option<String> {
    (!list.is_empty()).then(|| format!("{verb} {name} '{}';", list.join("', '")))
}

fn strictures(verb: &str, changed: Hints) -> Option<String> {
    let tags: Vec<String> =
        Hints::STRICTURES.iter().filter(|row| changed.contains(row.1)).map(|row| row.0.into()).collect();
    if tags.len() == Hints::STRICTURES.len() {
        Some(format!("{verb} strict;"))
    } else {
        with_list(verb, "strict", tags)
    }
}

fn features(verb: &str, changed: Features) -> Option<String> {
    let mut names: Vec<String> = changed.iter_names().map(|(name, _)| name.to_lowercase()).collect();
    names.sort();
    with_list(verb, "feature", names)
}

/// What modules have put in `%^H`.
fn hint_entries(old: &Pragmas, new: &Pragmas) -> Vec<String> {
    let entries = |pragmas: &Pragmas| {
        let pairs = pragmas.hint_hash.iter().flat_map(|pairs| pairs.iter());
        let plain = pairs.filter(|(key, value)| !key.bytes().starts_with(b"feature_") && !value.is_reference());
        plain.map(|(key, value)| (string_literal(key), string_literal(&convert::plain_text(value)))).collect::<Vec<_>>()
    };
    let (old, new) = (entries(old), entries(new));
    let gone = old.iter().filter(|(key, _)| new.iter().all(|entry| entry.0 != *key));
    let set = new.iter().filter(|entry| !old.contains(entry));
    let gone = gone.map(|(key, _)| format!("BEGIN {{delete $^H{{{key}}}}}"));
    gone.chain(set.map(|(key, value)| format!("BEGIN {{$^H{{{key}}} = {value}}}"))).collect()
}

impl Deparser<'_> {
    /// Adds the lines that lead from the last statement's settings to those of `site`.
    pub(super) fn enter_site(&mut self, site: &Site, lines: &mut Vec<String>) {
        let (old, new) = (std::mem::replace(&mut self.pragmas, site.pragmas.clone()), &site.pragmas);
        if old.package.name != new.package.name {
            lines.push(format!("package {};", new.package.name));
        }
        if self.extent == Extent::Sub && !std::rc::Rc::ptr_eq(&old, new) {
            lines.extend(warnings(&old, new));
            lines.extend(
                [strictures("use", new.hints - old.hints), strictures("no", old.hints - new.hints)]
                    .into_iter()
                    .flatten(),
            );
            let switched =
                SWITCHES.iter().filter(|(bits, ..)| new.hints.intersects(*bits) != old.hints.intersects(*bits));
            lines
                .extend(switched.map(|(bits, name, verbs)| format!("{} {name};", verbs[usize::from(site.has(*bits))])));
            lines.extend(
                [features("use", new.features - old.features), features("no", old.features - new.features)]
                    .into_iter()
                    .flatten(),
            );
            lines.extend(hint_entries(&old, new));
        }
    }

    pub(super) fn line_directive(&self, site: &Site) -> Option<String> {
        self.options.numbers_lines.then(|| format!("#line {} \"{}\"", site.line.get(), site.pragmas.file))
    }

    /// The `BEGIN` blocks that stand for `-i`, `-w`, `-l` and `-0`.
    pub(super) fn switches(&mut self) -> Vec<String> {
        let [backup, warns, input, output] = ["\x09", "\x17", "/", "\\"].map(|name| {
            let variable = self.host.symbols.global(name).scalar();
            scalars::get(self.host, &variable).unwrap_or_default()
        });
        let mut quoted = |value| match value {
            crate::value::Value::Str(text) => {
                format!("\"{}\"", super::strings::protected(&super::strings::escaped(&text), '"'))
            }
            other => self.literal(&other, 0),
        };
        let mut lines = Vec::from_iter(backup.is_defined().then(|| format!("BEGIN {{ $^I = {}; }}", quoted(backup))));
        lines.extend(convert::plain_truth(&warns).then(|| "BEGIN { $^W = 1; }".into()));
        if output.is_defined() || convert::plain_text(&input) != *"\n" {
            lines.push(format!("BEGIN {{ $/ = {}; $\\ = {}; }}", quoted(input), quoted(output)));
        }
        lines
    }
}
