//! `Unicode::Normalize`. A code point that is not Unicode stays as it is, and nothing combines across it.

use unicode_normalization::char::{canonical_combining_class, compose, decompose_canonical, decompose_compatible};
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick, is_nfkc_quick};

use super::optional;
use crate::runtime::perl::convert;
use crate::runtime::{Flow, Host, Native};
use crate::value::{Str, Value};

pub static NORMALIZE: &[Native] = &[
    Native::scalar("NFC", 1, |host, given| by_runs(host, given, |run| run.nfc().collect())).prototyped("$"),
    Native::scalar("NFD", 1, |host, given| by_runs(host, given, |run| run.nfd().collect())).prototyped("$"),
    Native::scalar("NFKC", 1, |host, given| by_runs(host, given, |run| run.nfkc().collect())).prototyped("$"),
    Native::scalar("NFKD", 1, |host, given| by_runs(host, given, |run| run.nfkd().collect())).prototyped("$"),
    Native::scalar("decompose", 1, decompose).prototyped("$;$"),
    Native::scalar("reorder", 1, |host, given| by_runs(host, given, reordered)).prototyped("$"),
    Native::scalar("compose", 1, |host, given| by_runs(host, given, |run| composed(run, Composition::PastMarks)))
        .prototyped("$"),
    Native::scalar("composeContiguous", 1, |host, given| {
        by_runs(host, given, |run| composed(run, Composition::Adjacent))
    })
    .prototyped("$"),
    Native::scalar("checkNFC", 1, |host, given| check(host, given, |text| is_nfc_quick(text.chars()))).prototyped("$"),
    Native::scalar("checkNFKC", 1, |host, given| check(host, given, |text| is_nfkc_quick(text.chars())))
        .prototyped("$"),
    Native::scalar("getCombinClass", 1, |host, given| {
        Ok(character(host, &given[0])?.map_or(0, |character| u32::from(canonical_combining_class(character))).into())
    })
    .prototyped("$"),
    Native::scalar("getComposite", 2, |host, given| {
        let pair = character(host, &given[0])?.zip(character(host, &given[1])?);
        Ok(pair.and_then(|(first, second)| compose(first, second)).map(u32::from).into())
    })
    .prototyped("$$"),
];

fn character(host: &mut dyn Host, code: &Value) -> Flow<Option<char>> {
    Ok(u32::try_from(convert::integer(host, code)?).ok().and_then(char::from_u32))
}

fn by_runs(host: &mut dyn Host, arguments: &[Value], change: impl Fn(&str) -> String) -> Flow<Value> {
    let (text, mut changed) = (convert::text(host, &arguments[0])?, Str::from_wide_storage(b""));
    for chunk in text.encoded().utf8_chunks() {
        changed.push_storage(change(chunk.valid()).as_bytes());
        changed.push_storage(chunk.invalid());
    }
    Ok(changed.into())
}

fn decompose(host: &mut dyn Host, arguments: &[Value]) -> Flow<Value> {
    let is_compatible = convert::truth(host, optional(arguments, 1))?;
    by_runs(host, arguments, |run| {
        let mut parts = String::new();
        for character in run.chars() {
            let emit = |part| parts.push(part);
            if is_compatible { decompose_compatible(character, emit) } else { decompose_canonical(character, emit) }
        }
        parts
    })
}

fn reordered(run: &str) -> String {
    let mut characters: Vec<char> = run.chars().collect();
    for marks in characters.split_mut(|character| canonical_combining_class(*character) == 0) {
        marks.sort_by_key(|mark| canonical_combining_class(*mark));
    }
    characters.into_iter().collect()
}

/// How far from its starter a character may be, and still combine with it.
#[derive(PartialEq)]
enum Composition {
    Adjacent,
    PastMarks,
}

fn composed(run: &str, reach: Composition) -> String {
    let (mut out, mut starter) = (Vec::<char>::new(), None::<usize>);
    for character in run.chars() {
        let class = canonical_combining_class(character);
        let is_past_lesser_marks =
            reach == Composition::PastMarks && out.last().is_some_and(|last| canonical_combining_class(*last) < class);
        let reached = starter.filter(|at| at + 1 == out.len() || is_past_lesser_marks);
        match reached.and_then(|at| Some((at, compose(out[at], character)?))) {
            Some((at, composite)) => out[at] = composite,
            None => {
                starter = if class == 0 { Some(out.len()) } else { starter };
                out.push(character);
            }
        }
    }
    out.into_iter().collect()
}

fn check(host: &mut dyn Host, arguments: &[Value], test: fn(&str) -> IsNormalized) -> Flow<Value> {
    Ok(match test(&convert::text(host, &arguments[0])?.to_string()) {
        IsNormalized::Yes => Value::True,
        IsNormalized::No => Value::False,
        IsNormalized::Maybe => Value::Undef,
    })
}
