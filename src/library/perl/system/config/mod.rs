//! `%Config`: what programs ask about the interpreter and the system that it was built for.

mod constants;
mod folders;

use std::cell::LazyCell;
use std::ffi::{c_int, c_long, c_short};

use crate::library::perl::module_names;
use crate::runtime::perl::magic::{self, HashMagic};
use crate::runtime::perl::{convert, errors, signals};
use crate::runtime::{Flow, Host, Native, Unwind};
use crate::value::{Str, Value};

pub static CONFIG: &[Native] = &[Native::scalar("_machine_library", 0, |_, _| Ok(folders::machine_library().into()))];

fn signal_facts() -> [(&'static str, String); 6] {
    let synonyms = signals::SYNONYMS.iter().map(|(name, number)| (name.to_string(), *number));
    let (names, numbers): (Vec<_>, Vec<_>) = (0..signals::COUNT)
        .map(|number| (signals::name(number), number))
        .chain(synonyms)
        .map(|(name, number)| (name, number.to_string()))
        .unzip();
    [
        ("sig_name", names.join(" ") + " "),
        ("sig_num", numbers.join(" ") + " "),
        ("sig_name_init", format!("\"{}\", 0", names.join("\", \""))),
        ("sig_num_init", numbers.join(", ") + ", 0"),
        ("sig_count", signals::COUNT.to_string()),
        ("sig_size", names.len().to_string()),
    ]
}

fn machine_facts() -> [(&'static str, String); 12] {
    let system = std::env::consts::OS.replace("macos", "darwin");
    let architecture = format!("{}-{system}", std::env::consts::ARCH);
    let release = nix::sys::utsname::uname().map_or(String::new(), |names| names.release().display().to_string());
    let by_order = |little: &str, big: &str| if cfg!(target_endian = "little") { little } else { big }.to_owned();
    [
        ("myuname", format!("{system} localhost {release} {}", std::env::consts::ARCH)),
        ("myarchname", architecture.clone()),
        ("archname", architecture),
        ("osvers", release),
        ("osname", system),
        ("byteorder", by_order("12345678", "87654321")),
        ("doublekind", by_order("3", "4")),
        ("shortsize", size_of::<c_short>().to_string()),
        ("intsize", size_of::<c_int>().to_string()),
        ("longsize", size_of::<c_long>().to_string()),
        ("ptrsize", size_of::<usize>().to_string()),
        ("sizesize", size_of::<usize>().to_string()),
    ]
}

fn program_facts() -> [(&'static str, String); 5] {
    let program = std::env::current_exe().unwrap_or_default().display().to_string();
    let modules = module_names().map(|name| name.replace("::", "/")).collect::<Vec<_>>().join(" ");
    [
        ("startperl", format!("#!{program}")),
        ("perlpath", program),
        ("extensions", modules.clone()),
        ("known_extensions", modules.clone()),
        ("static_ext", modules),
    ]
}

/// Sorted by name.
fn all_facts() -> Vec<(Str, Value)> {
    let each = |names: &'static str, value: &'static str| names.split_whitespace().map(move |name| (name, value));
    let constant = (constants::FIXED.split_whitespace().filter_map(|fact| fact.split_once('=')))
        .chain(constants::PHRASES.iter().copied())
        .chain(constants::TOOLS.split_whitespace().map(|tool| (tool, tool)))
        .chain(each(constants::EMPTY, ""))
        .chain(each(constants::DEFINED, "define"))
        .chain(each(if cfg!(target_os = "linux") { constants::DEFINED_ON_LINUX } else { "" }, "define"));
    let computed = signal_facts().into_iter().chain(machine_facts()).chain(program_facts());
    let mut facts: Vec<(Str, Value)> = (constant.map(|(name, value)| (name.into(), value.into())))
        .chain(constants::UNDEFINED.split_whitespace().map(|name| (name.into(), Value::Undef)))
        .chain(computed.map(|(name, value)| (name.into(), value.into())))
        .chain(folders::facts().into_iter().map(|(name, folder)| (name.into(), folder.into())))
        .collect();
    facts.sort_by(|left, right| left.0.cmp(&right.0));
    facts
}

/// They are gathered at the first look, since many modules load `Config` and never use it.
struct Facts(LazyCell<Vec<(Str, Value)>>);

impl Facts {
    fn position(&self, key: &Value) -> Option<usize> {
        let key = convert::plain_text(key);
        self.0.binary_search_by(|(name, _)| name.cmp(&key)).ok()
    }

    fn find(&self, key: &Value) -> Option<&Value> {
        self.position(key).map(|index| &self.0[index].1)
    }
}

fn read_only(host: &mut dyn Host) -> Unwind {
    errors::error(host, "%Config::Config is read-only\n")
}

impl HashMagic for Facts {
    fn fetch(&self, _: &mut dyn Host, key: &Value) -> Flow<Value> {
        Ok(self.find(key).cloned().into())
    }

    fn exists(&self, _: &mut dyn Host, key: &Value) -> Flow<bool> {
        Ok(self.find(key).is_some())
    }

    fn next_key(&self, _: &mut dyn Host, previous: Option<&Value>) -> Flow<Option<Value>> {
        let index = previous.map_or(Some(0), |key| Some(self.position(key)? + 1));
        Ok(index.and_then(|index| self.0.get(index)).map(|(name, _)| name.into()))
    }

    fn store(&self, host: &mut dyn Host, _: &Value, _: Value) -> Flow<()> {
        Err(read_only(host))
    }

    fn delete(&self, host: &mut dyn Host, _: &Value) -> Flow<Value> {
        Err(read_only(host))
    }

    fn clear(&self, host: &mut dyn Host) -> Flow<()> {
        Err(read_only(host))
    }
}

pub fn prepare(host: &mut dyn Host) -> Flow<()> {
    magic::attach_to_hash(&host.symbols.global("Config::Config").hash(), Facts(LazyCell::new(all_facts)));
    Ok(())
}
