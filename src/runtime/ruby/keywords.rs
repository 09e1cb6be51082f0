//! Checks of keyword arguments, and the wording of their errors, for methods written in Ruby and in Rust alike.

use super::{Call, Ruby, raise};
use crate::runtime::Flow;
use crate::value::Value;

/// The arguments before the keywords, once it is sure that the method will pass over none of either.
pub fn admit<'a>(ruby: &mut Ruby, call: &Call<'a>, most: usize, known: &[&str]) -> Flow<&'a [Value]> {
    let positional = call.positional();
    if positional.len() > most {
        return Err(ruby.wrong_count(positional.len(), 0, Some(most), ""));
    }
    if let [Value::Map(given)] = &call.arguments[positional.len()..] {
        let is_known = |key: &Value| key.symbol_name().is_some_and(|name| known.contains(&name));
        let others = given.entries().iter().map(|(key, _)| key.clone()).filter(|key| !is_known(key)).collect();
        refuse(ruby, "unknown keyword", others)?;
    }
    Ok(positional)
}

/// Raises unless there are no `keys`.
pub fn refuse(ruby: &mut Ruby, problem: &str, keys: Vec<Value>) -> Flow<()> {
    if keys.is_empty() {
        return Ok(());
    }
    let shown = keys.iter().map(|key| ruby.inspected(key)).collect::<Flow<Vec<_>>>()?;
    raise!(ruby, Argument, "{}", listing(problem, &shown))
}

pub fn listing(noun: &str, items: &[impl std::borrow::Borrow<str>]) -> String {
    format!("{noun}{}: {}", if items.len() > 1 { "s" } else { "" }, items.join(", "))
}
