//! What `\p{...}` stands for: a property that a sub defines, one that the engine knows, or else one from the
//! tables of an installed `Unicode::UCD`.

use std::cell::OnceCell;

use hashbrown::HashMap;

use super::modifiers::Charset;
use super::sets::{NamedClass, Set};
use crate::runtime::pcre::{Form, Program};
use crate::runtime::perl::convert;
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::text::character_names;
use crate::runtime::{Flow, Host, Want};
use crate::value::{Class, Code};

/// The long names of the general categories, each before the short one that the engine knows.
const CATEGORIES: &str = "letter l casedletter l& lc l& uppercaseletter lu lowercaseletter ll titlecaseletter lt \
    title lt titlecase lt modifierletter lm otherletter lo mark m combiningmark m nonspacingmark mn spacingmark mc \
    enclosingmark me number n decimalnumber nd letternumber nl othernumber no punctuation p punct p \
    connectorpunctuation pc dashpunctuation pd openpunctuation ps closepunctuation pe initialpunctuation pi \
    finalpunctuation pf otherpunctuation po symbol s mathsymbol sm currencysymbol sc modifiersymbol sk \
    othersymbol so separator z spaceseparator zs lineseparator zl paragraphseparator zp other c control cc \
    format cf surrogate cs privateuse co unassigned cn all any unicode any perlidstart xids perlidcont xidc";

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
    standard(name, ignore_case).map_or_else(|| from_tables(host, name), |set| Ok(Some(set)))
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
    let name = name.strip_suffix("L_").map_or(name.into(), |start| format!("{start}L&"));
    let loose = name.replace([' ', '\t', '_', '-'], "").replace(':', "=").to_ascii_lowercase();
    let loose = loose.strip_prefix("is").unwrap_or(&loose);
    match loose.split_once('=') {
        None => single(loose, ignore_case),
        Some(("gc" | "generalcategory" | "category", value)) => single(value, ignore_case),
        Some(("sc" | "script" | "scx" | "scriptextensions" | "bc" | "bidiclass", _)) => of_engine(loose),
        Some((name, "y" | "yes" | "t" | "true")) => single(name, ignore_case),
        Some((name, "n" | "no" | "f" | "false")) => single(name, ignore_case).map(Set::negated),
        Some(_) => None,
    }
}

fn single(name: &str, ignore_case: bool) -> Option<Set> {
    let words: Vec<&str> = CATEGORIES.split(' ').collect();
    let name = match words.chunks(2).find(|pair| pair[0] == name).map_or(name, |pair| pair[1]) {
        "lu" | "ll" | "lt" if ignore_case => "l&",
        "assigned" => return Some(Set::Property("cn".into()).negated()),
        "vertspace" => return Some(Set::vertical_space()),
        "latin1" | "inlatin1" | "inlatin1supplement" => return Some(Set::range(0x80, 0xFF)),
        "inbasiclatin" => "ascii",
        "horizspace" => "blank",
        "uppercase" => "upper",
        "lowercase" => "lower",
        "spaceperl" | "xperlspace" => "space",
        "perlspace" => "posixspace",
        "perlword" => "posixword",
        name => name,
    };
    let ascii = name.strip_prefix("posix").and_then(|name| NamedClass::find(name, ignore_case));
    let unicode = NamedClass::find(name.strip_prefix("xposix").unwrap_or(name), ignore_case);
    (ascii.map(NamedClass::in_ascii).or(unicode.map(|class| Set::Named(class, Charset::Unicode))))
        .or_else(|| of_engine(name))
}

fn of_engine(name: &str) -> Option<Set> {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"&=".contains(&byte));
    (is_plain && Program::compile(&format!("\\p{{{name}}}"), Form::Utf8).is_ok()).then(|| Set::Property(name.into()))
}

/// Blocks, ages, widths, line breaks and the like.
fn from_tables(host: &mut dyn Host, name: &str) -> Flow<Option<Set>> {
    if let Some(set) = super::unicode_files::find(host, name)? {
        return Ok(Some(set));
    }
    if let Err(unwind) = host.require(&"Unicode/UCD.pm".into()) {
        return unwind.into_exception().map(|_| None);
    }
    let Some(lookup) = host.symbols.global("Unicode::UCD::prop_invlist").code() else { return Ok(None) };
    let edges = host.call(&lookup, &[name.into(), "_perl_core_internal_ok".into()], Want::List)?;
    let edges: Vec<u32> = edges.iter().map(|edge| convert::plain_number(edge).clamped() as u32).collect();
    let ranges = edges.chunks(2).map(|pair| pair[0]..=pair.get(1).map_or(u32::MAX, |end| end.saturating_sub(1)));
    Ok((!edges.is_empty()).then(|| Set::Ranges(ranges.collect())))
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
