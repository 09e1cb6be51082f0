//! The parameters that built-in methods report.
//!
//! CRuby gives names only for the methods that it writes in Ruby, and for the rest a count or a bare splat. Most follow
//! from the way the method is written here. `signatures.txt` has the others, a line each: the method, and then `name` or
//! `?` for a required parameter, `name=` for an optional one, `name:` for a keyword, and `*`, `**` or `&` before a name.

use crate::runtime::ruby::{ParameterKind, Ruby, Signature};
use crate::value::Value;
use crate::value::ruby::{Method, Symbol};

static LISTED: &str = include_str!("signatures.txt");

/// `count` is how many arguments the method takes, if that is fixed.
pub fn of_built_in(ruby: &Ruby, method: &Method, count: Option<usize>) -> Signature {
    let home = method.context.method.map_or(method.owner, |(home, _)| home);
    let (owner, separator) = home.attached().and_then(Value::as_module).map_or((home, '#'), |owner| (owner, '.'));
    let name = format!("{}{separator}{}", ruby.module_name(owner), method.name);
    let mut lines = LISTED.lines().filter(|line| line.starts_with(&name)).map(|line| line.split(' '));
    let words = match lines.find_map(|mut words| (words.next() == Some(&name)).then_some(words)) {
        Some(words) => words.collect(),
        None => count.map_or(vec!["*"], |count| vec!["?"; count]),
    };
    let mut signature = Signature::default();
    for (kind, name) in words.into_iter().map(parameter) {
        signature.add(kind, (!name.is_empty()).then(|| Symbol::new(name)));
    }
    signature
}

fn parameter(word: &str) -> (ParameterKind, &str) {
    match word {
        "?" => (ParameterKind::Required, ""),
        "**" => (ParameterKind::Rest, "*"),
        _ if let Some(name) = word.strip_prefix("**") => (ParameterKind::KeywordRest, name),
        _ if let Some(name) = word.strip_prefix('*') => (ParameterKind::Rest, name),
        _ if let Some(name) = word.strip_prefix('&') => (ParameterKind::Block, name),
        _ if let Some(name) = word.strip_suffix('=') => (ParameterKind::Optional, name),
        _ if let Some(name) = word.strip_suffix(':') => (ParameterKind::OptionalKeyword, name),
        _ => (ParameterKind::Required, word),
    }
}
