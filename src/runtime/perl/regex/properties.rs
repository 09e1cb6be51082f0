//! What `\p{...}` stands for: a property that a sub defines, or else one of Unicode's.

use std::cell::OnceCell;

use hashbrown::HashMap;

use super::modifiers::Charset;
use super::sets::{NamedClass, Set};

use crate::runtime::perl::convert;
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::text::{character_names, unicode};
use crate::runtime::{Flow, Host};
use crate::value::{Class, Code};

/// A name that starts with `Is` or `In`. It is looked up at the first match, when its sub may have been defined.
pub struct Deferred {
    pub name: String,
    pub package: Class,
    pub ignore_case: bool,
    pub set: OnceCell<Set>,
}

impl Deferred {
    pub fn resolve(&self, host: &mut dyn Host) -> Flow<()> {
        if self.set.get().is_none() {
            let Some(set) = find(host, &self.name, &self.package, self.ignore_case)? else {
                let package = if self.name.contains("::") { String::new() } else { format!("{}::", self.package.name) };
                fail!(host, "Unknown user-defined property name \\p{{{package}{}}}", self.name)
            };
            _ = self.set.set(set);
        }
        Ok(())
    }
}

pub fn may_be_user_defined(name: &str) -> bool {
    let short = name.rsplit("::").next().unwrap_or(name);
    (short.starts_with("Is") || short.starts_with("In"))
        && name.split("::").all(|part| part.chars().all(|letter| letter == '_' || letter.is_alphanumeric()))
}

pub fn find(host: &mut dyn Host, name: &str, package: &Class, ignore_case: bool) -> Flow<Option<Set>> {
    if let Some(code) = defining_sub(host, name, package) {
        return user_defined(host, &code, ignore_case).map(Some);
    }
    let name = name.strip_prefix("utf8::").unwrap_or(name);
    Ok(standard(name, ignore_case))
}

/// Whether a sub defines the property, and gives it some characters.
pub fn is_defined_yet(host: &mut dyn Host, name: &str, package: &Class, ignore_case: bool) -> Flow<bool> {
    let Some(code) = defining_sub(host, name, package) else { return Ok(false) };
    user_defined(host, &code, ignore_case).map(|set| !set.is_nothing())
}

fn defining_sub(host: &mut dyn Host, name: &str, package: &Class) -> Option<Code> {
    let packages = may_be_user_defined(name).then(|| [package.clone(), host.symbols.main.clone()])?;
    packages.iter().find_map(|package| host.symbols.find_glob(&name.into(), package)?.code().filter(Code::is_defined))
}

fn standard(name: &str, ignore_case: bool) -> Option<Set> {
    if let Some((property, value)) = name.split_once(['=', ':'])
        && ["na", "name"].contains(&property.trim().to_lowercase().as_str())
    {
        return character_names::character(value).map(|code| Set::range(code, code));
    }
    let key = unicode::key(name);
    let key = if ignore_case { caseless(&key) } else { &key };
    match NamedClass::find(key.strip_prefix("xposix").unwrap_or(key)) {
        // Only this one of the short names means other than its class does: it lacks the symbols of ASCII.
        Some(class) if key != "punct" => Some(Set::Named(class, Charset::Unicode)),
        _ => unicode::find(key).map(Set::Ranges),
    }
}

/// What stands for a property when case is ignored.
fn caseless(key: &str) -> &str {
    const CATEGORIES: [&str; 6] = ["ll", "lt", "lu", "lowercaseletter", "titlecaseletter", "uppercaseletter"];
    match key.split_once('=').unwrap_or((key, "y")) {
        ("gc", category) | (category, "y") if CATEGORIES.contains(&category) => "lc",
        ("lower" | "upper", "n" | "no" | "f" | "false") => "cased=n",
        ("lower" | "upper" | "title" | "lowercase" | "uppercase" | "titlecase", "y" | "yes" | "t" | "true") => "cased",
        ("xposixlower" | "xposixupper", "y") => "cased",
        ("posixlower" | "posixupper", "y") => "posixalpha",
        _ => key,
    }
}

/// What each sub has answered, by its name and whether case is ignored. One that is still answering has `None`.
#[derive(Default)]
struct Definitions(HashMap<(String, bool), Option<Set>>);

fn user_defined(host: &mut dyn Host, code: &Code, ignore_case: bool) -> Flow<Set> {
    let key = (code.label().full_name().to_string(), ignore_case);
    match host.extension::<Definitions>().0.get(&key).cloned() {
        Some(Some(set)) => return Ok(set),
        Some(None) => fail!(host, "Infinite recursion in user-defined property \"{}\"", code.label().name),
        None => _ = host.extension::<Definitions>().0.insert(key.clone(), None),
    }
    let set = read_definition(host, code, ignore_case);
    let definitions = &mut host.extension::<Definitions>().0;
    match &set {
        Ok(set) if !set.is_nothing() => definitions.insert(key, Some(set.clone())),
        _ => definitions.remove(&key),
    };
    set
}

/// A sub lists ranges and other properties, one to a line. See "User-Defined Character Properties" in perlunicode.
fn read_definition(host: &mut dyn Host, code: &Code, ignore_case: bool) -> Flow<Set> {
    if crate::runtime::perl::taint::is_noted() {
        let name = code.label().name.clone();
        return Err(crate::runtime::perl::errors::error(
            host,
            format_args!("Insecure user-defined property \"{name}\" in regex"),
        ));
    }
    let (label, definition) = (code.label(), host.call_scalar(code, &[i64::from(ignore_case).into()])?);
    let (definition, package) = (convert::text(host, &definition)?.to_string(), host.symbols.class(&label.package));
    let mut set = Set::Union(Vec::new());
    for line in definition.lines() {
        let content = line.split('#').next().unwrap_or(line).trim();
        let member = content.trim_start_matches(['+', '-', '!', '&']);
        let bounds: Result<Vec<u32>, _> =
            member.split_whitespace().map(|bound| u32::from_str_radix(bound, 16)).collect();
        let listed = match bounds.as_deref() {
            Ok([]) => continue,
            Ok(&[only]) => Set::range(only, only),
            Ok(&[first, last]) if first <= last => Set::range(first, last),
            Ok([_, _]) => fail!(host, "Illegal range in \"{line}\" in expansion of {}", label.name),
            _ => match find(host, member, &package, ignore_case)? {
                Some(listed) => listed,
                None => {
                    fail!(host, "Can't find Unicode property definition \"{member}\" in expansion of {}", label.name)
                }
            },
        };
        set = match content.as_bytes()[0] {
            b'!' => set.or(listed.negated()),
            b'-' => set.and(listed.negated()),
            b'&' => set.and(listed),
            _ => set.or(listed),
        };
    }
    Ok(set)
}
