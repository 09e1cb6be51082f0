//! `glob`: file names from patterns, as the C shell expands them.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use hashbrown::HashMap;
use nix::unistd::User;

use super::errno::OrErrno;
use super::path_of;
use crate::runtime::perl::convert;
use crate::runtime::{Flow, Host};
use crate::value::{Str, Value};

bitflags::bitflags! {
    /// Named and numbered as in `File::Glob`, less its `GLOB_`.
    #[derive(Clone, Copy)]
    pub struct Options: i32 {
        const ERR = 0x4;
        const MARK = 0x8;
        const NOCHECK = 0x10;
        const NOSORT = 0x20;
        const ALTDIRFUNC = 0x40;
        const BRACE = 0x80;
        const NOMAGIC = 0x200;
        const QUOTE = 0x400;
        const TILDE = 0x800;
        const NOCASE = 0x1000;
        const ALPHASORT = 0x2000;
        const LIMIT = 0x4000;
        const CSH = 0x2E80;
    }
}

/// One byte of a pattern. Only a bare one can be special.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unit {
    Bare(u8),
    Quoted(u8),
}

use Unit::{Bare, Quoted};

impl Unit {
    fn byte(&self) -> u8 {
        let (Bare(byte) | Quoted(byte)) = *self;
        byte
    }
}

fn spelling(pattern: &[Unit]) -> Vec<u8> {
    pattern.iter().map(Unit::byte).collect()
}

fn units(pattern: &[u8], options: Options) -> Vec<Unit> {
    let mut bytes = pattern.iter().copied();
    let next = || match bytes.next()? {
        b'\\' if options.contains(Options::QUOTE) => Some(Quoted(bytes.next().unwrap_or(b'\\'))),
        byte => Some(Bare(byte)),
    };
    std::iter::from_fn(next).collect()
}

/// The patterns that the first pair of braces stands for.
fn alternatives(pattern: &[Unit]) -> Option<Vec<Vec<Unit>>> {
    let open = (0..pattern.len()).find(|at| pattern[*at] == Bare(b'{') && pattern.get(at + 1) != Some(&Bare(b'}')))?;
    let (mut depth, mut cuts) = (0, vec![open]);
    for (at, unit) in pattern.iter().enumerate().skip(open + 1) {
        match (unit, depth) {
            (Bare(b'{'), _) => depth += 1,
            (Bare(b','), 0) => cuts.push(at),
            (Bare(b'}'), 0) => {
                cuts.push(at);
                let choice =
                    |cut: &[usize]| [&pattern[..open], &pattern[cut[0] + 1..cut[1]], &pattern[at + 1..]].concat();
                return Some(cuts.windows(2).map(choice).collect());
            }
            (Bare(b'}'), _) => depth -= 1,
            _ => {}
        }
    }
    None
}

fn with_home(host: &mut dyn Host, pattern: &[Unit]) -> Option<Vec<Unit>> {
    let rest = pattern.strip_prefix(&[Bare(b'~')])?;
    let (name, rest) = rest.split_at(rest.iter().position(|unit| unit.byte() == b'/').unwrap_or(rest.len()));
    let home_of = |user: nix::Result<Option<User>>| Some(super::os_text(user.ok()??.dir));
    let home = match name {
        [] => super::environment_variable(host, "HOME").or_else(|| home_of(User::from_uid(nix::unistd::getuid()))),
        _ => home_of(User::from_name(&String::from_utf8_lossy(&spelling(name)))),
    };
    Some(home?.bytes().iter().copied().map(Quoted).chain(rest.iter().copied()).collect())
}

/// If `pattern` starts with a class such as `[a-z]`: whether `byte` is in it, and its length.
fn match_class(pattern: &[Unit], byte: u8) -> Option<(bool, usize)> {
    let is_negated = pattern.get(1) == Some(&Bare(b'!'));
    let start = 1 + usize::from(is_negated);
    let end = start + 1 + pattern.get(start + 1..)?.iter().position(|unit| *unit == Bare(b']'))?;
    let (mut members, mut is_member) = (&pattern[start..end], false);
    while let [low, Bare(b'-'), high, rest @ ..] | [low @ high, rest @ ..] = members {
        is_member |= (low.byte()..=high.byte()).contains(&byte);
        members = rest;
    }
    Some((is_member != is_negated, end + 1))
}

fn matches(mut pattern: &[Unit], mut name: &[u8]) -> bool {
    // Only the last `*` ever needs to take more, so matching needs no recursion.
    let mut last_star: Option<(&[Unit], &[u8])> = None;
    loop {
        let step = match (pattern, name) {
            ([], []) => return true,
            ([Bare(b'*'), rest @ ..], _) => {
                (pattern, last_star) = (rest, Some((rest, name)));
                continue;
            }
            ([Bare(b'?'), ..], [_, ..]) => (true, 1),
            ([Bare(b'['), ..], [byte, ..]) => match_class(pattern, *byte).unwrap_or((*byte == b'[', 1)),
            ([unit, ..], [byte, ..]) => (unit.byte() == *byte, 1),
            _ => (false, 0),
        };
        match (step, last_star) {
            ((true, length), _) => (pattern, name) = (&pattern[length..], &name[1..]),
            (_, Some((after, [_, rest @ ..]))) => (pattern, name, last_star) = (after, rest, Some((after, rest))),
            _ => return false,
        }
    }
}

fn has_wildcard(pattern: &[Unit]) -> bool {
    let is_class = |at: usize| pattern[at] == Bare(b'[') && match_class(&pattern[at..], 0).is_some();
    (0..pattern.len()).any(|at| matches!(pattern[at], Bare(b'*' | b'?')) || is_class(at))
}

fn path(name: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(name))
}

/// The names in `folder`, which is empty or ends in a slash, that one part of a pattern stands for.
fn names_in(folder: &[u8], part: &[Unit], options: Options) -> io::Result<Vec<Vec<u8>>> {
    if !has_wildcard(part) {
        return Ok(vec![spelling(part)]);
    }
    let entries = match path(if folder.is_empty() { b"." } else { folder }).read_dir() {
        Ok(entries) => entries,
        Err(error) if options.contains(Options::ERR) => return Err(error),
        Err(_) => return Ok(Vec::new()),
    };
    let lowered: Vec<Unit> = part
        .iter()
        .map(|unit| if unit.byte().is_ascii_uppercase() { Bare(unit.byte().to_ascii_lowercase()) } else { *unit })
        .collect();
    let is_match = |name: &Vec<u8>| match options.contains(Options::NOCASE) {
        _ if name.starts_with(b".") && part[0].byte() != b'.' => false,
        true => matches(&lowered, &name.to_ascii_lowercase()),
        false => matches(part, name),
    };
    let names = entries.flatten().map(|entry| entry.file_name().as_bytes().to_vec());
    Ok([b".".to_vec(), b"..".to_vec()].into_iter().chain(names).filter(is_match).collect())
}

fn existing(pattern: &[Unit], options: Options) -> io::Result<Vec<Vec<u8>>> {
    let (mut found, mut is_past_wildcard) = (vec![Vec::new()], false);
    for (index, part) in pattern.split(|unit| unit.byte() == b'/').enumerate() {
        for mut folder in std::mem::take(&mut found) {
            if index > 0 {
                folder.push(b'/');
                // A plain file that a wildcard has matched on the way is no folder that failed to open.
                if is_past_wildcard && options.contains(Options::ERR) && !path(&folder).is_dir() {
                    continue;
                }
            }
            found.extend(names_in(&folder, part, options)?.iter().map(|name| [&folder[..], name].concat()));
        }
        is_past_wildcard |= has_wildcard(part);
    }
    found.retain(|name| path(name).symlink_metadata().is_ok());
    if options.contains(Options::MARK) {
        found.iter_mut().filter(|name| !name.ends_with(b"/") && path(name).is_dir()).for_each(|name| name.push(b'/'));
    }
    if !options.contains(Options::NOSORT) {
        let ignores_case = options.intersects(Options::ALPHASORT | Options::NOCASE);
        found.sort_by_cached_key(|name| (ignores_case.then(|| name.to_ascii_lowercase()), name.clone()));
    }
    Ok(found)
}

/// Whether the last expansion stopped at a folder that it could not read, as [`Options::ERR`] asks.
#[derive(Default)]
pub struct WasAborted(pub bool);

/// The names for one pattern, in which a space is an ordinary character.
pub fn expand(host: &mut dyn Host, pattern: &Str, options: Options) -> Vec<Value> {
    host.extension::<WasAborted>().0 = false;
    let (mut waiting, mut names) = (vec![units(pattern.bytes(), options)], Vec::new());
    while let Some(pattern) = waiting.pop() {
        if options.contains(Options::BRACE)
            && let Some(choices) = alternatives(&pattern)
        {
            waiting.extend(choices.into_iter().rev());
            continue;
        }
        let pattern = match with_home(host, &pattern) {
            Some(expanded) if options.contains(Options::TILDE) => expanded,
            _ => pattern,
        };
        let Some(found) = existing(&pattern, options).or_errno(host) else {
            host.extension::<WasAborted>().0 = true;
            break;
        };
        if found.is_empty()
            && (options.contains(Options::NOCHECK) || options.contains(Options::NOMAGIC) && !has_wildcard(&pattern))
        {
            names.push(spelling(&pattern));
        }
        names.extend(found);
    }
    names.iter().map(|name| name.as_slice().into()).collect()
}

/// Splits at white space that is neither quoted nor escaped.
fn words(text: &[u8]) -> Vec<Str> {
    let (mut words, mut quote, mut bytes) = (vec![Str::default()], None, text.iter().copied());
    while let (Some(byte), Some(word)) = (bytes.next(), words.last_mut()) {
        match byte {
            b'\\' => word.push_storage(&[byte, bytes.next().unwrap_or(byte)]),
            _ if quote == Some(byte) => quote = None,
            b'"' | b'\'' if quote.is_none() && bytes.clone().any(|later| later == byte) => quote = Some(byte),
            _ if quote.is_none() && byte.is_ascii_whitespace() => words.push(Str::default()),
            _ => word.push_storage(&[byte]),
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

/// `glob` in list context.
pub fn all(host: &mut dyn Host, patterns: &Value) -> Flow<Vec<Value>> {
    let chosen = host.symbols.global("File::Glob::DEFAULT_FLAGS").scalar().raw();
    let chosen =
        chosen.is_defined().then(|| Options::from_bits_truncate(convert::plain_number(&chosen).clamped() as i32));
    let patterns = convert::text(host, patterns)?;
    if !super::is_free_of_nul(host, &patterns, "pattern")? {
        return Ok(Vec::new());
    }
    let patterns = words(path_of(&patterns).as_os_str().as_bytes());
    Ok(patterns.iter().flat_map(|pattern| expand(host, pattern, chosen.unwrap_or(Options::CSH))).collect())
}

/// The names that each `glob` in scalar context has still to give.
#[derive(Default)]
struct Iterations(HashMap<usize, std::vec::IntoIter<Value>>);

/// `glob` in scalar context. `place` tells one `glob` in the program from another.
pub fn next(host: &mut dyn Host, place: usize, patterns: &Value) -> Flow<Value> {
    let mut names = match host.extension::<Iterations>().0.remove(&place) {
        Some(names) => names,
        None => all(host, patterns)?.into_iter(),
    };
    Ok(names.next().inspect(|_| drop(host.extension::<Iterations>().0.insert(place, names))).into())
}
