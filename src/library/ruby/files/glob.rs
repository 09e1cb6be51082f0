//! Ruby's wildcards: matching a name with `File.fnmatch`, and finding names with `Dir.glob`.
//!
//! Names are bytes. A wildcard takes a whole character where they are UTF-8, and one byte where they are not.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use bitflags::bitflags;

use crate::value::ruby::Encoded;

bitflags! {
    #[derive(Clone, Copy)]
    pub struct Flags: u32 {
        const NO_ESCAPE = 1;
        const PATH_NAME = 2;
        const DOT_MATCH = 4;
        const CASE_FOLD = 8;
        const BRACES = 16;
    }
}

/// Added to a byte that is not part of a character, to give it a code that no character has.
const STRAY: u32 = 0x11_0000;

pub fn matches(pattern: &[u8], name: &[u8], flags: Flags) -> bool {
    let patterns = if flags.contains(Flags::BRACES) { without_braces(pattern, flags) } else { vec![pattern.to_vec()] };
    patterns.iter().any(|pattern| match flags.contains(Flags::PATH_NAME) {
        true => matches_path(pattern, name, flags),
        false => matches_part(pattern, name, flags),
    })
}

fn matches_path(pattern: &[u8], path: &[u8], flags: Flags) -> bool {
    let [parts, names] = [pattern, path].map(|text| text.split(|byte| *byte == b'/').collect::<Vec<_>>());
    // Which counts of names the parts so far can account for.
    let mut reached: Vec<bool> = (0..=names.len()).map(|count| count == 0).collect();
    for (index, part) in parts.iter().enumerate() {
        if *part == b"**" && index + 1 < parts.len() {
            for (count, name) in names.iter().enumerate() {
                reached[count + 1] |= reached[count] && matches_part(b"*", name, flags);
            }
        } else {
            let next =
                names.iter().zip(&reached).map(|(name, is_reached)| *is_reached && matches_part(part, name, flags));
            reached = std::iter::once(false).chain(next).collect();
        }
    }
    reached[names.len()]
}

fn take_character(text: &mut &[u8]) -> Option<u32> {
    let chunk = text.get(..text.len().min(4))?.utf8_chunks().next()?;
    let (code, width) =
        chunk.valid().chars().next().map_or((STRAY + u32::from(text[0]), 1), |it| (it.into(), it.len_utf8()));
    *text = &text[width..];
    Some(code)
}

fn take_literal(pattern: &mut &[u8], flags: Flags) -> Option<u32> {
    if matches!(pattern, [b'\\', _, ..]) && !flags.contains(Flags::NO_ESCAPE) {
        *pattern = &pattern[1..];
    }
    take_character(pattern)
}

fn folded(code: u32, flags: Flags) -> u32 {
    let character = char::from_u32(code).and_then(|character| character.to_uppercase().next());
    if flags.contains(Flags::CASE_FOLD) { character.map_or(code, u32::from) } else { code }
}

fn matches_part(mut pattern: &[u8], mut name: &[u8], flags: Flags) -> bool {
    let names_dot = take_literal(&mut &*pattern, flags) == Some('.'.into());
    if name.starts_with(b".") && !names_dot && !flags.contains(Flags::DOT_MATCH) {
        return false;
    }
    // Only the last star ever needs to take more.
    let mut last_star = None;
    loop {
        if let Some(rest) = pattern.strip_prefix(b"*") {
            (pattern, last_star) = (rest, Some((rest, name)));
            continue;
        }
        let Some(code) = take_character(&mut name) else { return pattern.is_empty() };
        if !take_match(&mut pattern, code, flags) {
            let Some((rest, taken)) = &mut last_star else { return false };
            take_character(taken);
            (pattern, name) = (*rest, *taken);
        }
    }
}

/// Whether the first item of the pattern, which is not a star, matches a character.
fn take_match(pattern: &mut &[u8], code: u32, flags: Flags) -> bool {
    match pattern {
        [b'?', ..] => take_character(pattern).is_some(),
        [b'[', ..] => take_set(pattern, code, flags).unwrap_or(false),
        _ => take_literal(pattern, flags).is_some_and(|literal| folded(literal, flags) == folded(code, flags)),
    }
}

fn take_set(pattern: &mut &[u8], code: u32, flags: Flags) -> Option<bool> {
    let is_negated = matches!(pattern, [_, b'!' | b'^', ..]);
    *pattern = &pattern[1 + usize::from(is_negated)..];
    let mut is_member = false;
    while *pattern.first()? != b']' {
        let first = take_literal(pattern, flags)?;
        let mut last = first;
        if matches!(pattern, [b'-', next, ..] if *next != b']') {
            *pattern = &pattern[1..];
            last = take_literal(pattern, flags)?;
        }
        is_member |= code == first || code == last || (first..=last).contains(&code);
        is_member |= (folded(first, flags)..=folded(last, flags)).contains(&folded(code, flags));
    }
    *pattern = &pattern[1..];
    Some(is_member != is_negated)
}

/// Each pattern that `{a,b}` stands for, in order. One with an unclosed brace stands for none.
fn without_braces(pattern: &[u8], flags: Flags) -> Vec<Vec<u8>> {
    let (mut finished, mut pending) = (Vec::new(), vec![pattern.to_vec()]);
    while let Some(pattern) = pending.pop() {
        let marks = marks_of_first_group(&pattern, flags);
        match marks[..] {
            [] => finished.push(pattern),
            [open, .., close] if pattern[close] == b'}' => {
                let with =
                    |pair: &[usize]| [&pattern[..open], &pattern[pair[0] + 1..pair[1]], &pattern[close + 1..]].concat();
                pending.extend(marks.windows(2).rev().map(with));
            }
            _ => {}
        }
    }
    finished
}

/// Where the first `{` is, and its own commas, and its `}`.
fn marks_of_first_group(pattern: &[u8], flags: Flags) -> Vec<usize> {
    let (mut marks, mut depth, mut bytes) = (Vec::new(), 0, pattern.iter().enumerate());
    while let Some((at, byte)) = bytes.next() {
        match (byte, depth) {
            (b'\\', _) if !flags.contains(Flags::NO_ESCAPE) => _ = bytes.next(),
            (b'{', 0) => (marks, depth) = (vec![at], 1),
            (b'{', _) => depth += 1,
            (b',', 1) => marks.push(at),
            (b'}', 1) => return [marks, vec![at]].concat(),
            (b'}', 2..) => depth -= 1,
            _ => {}
        }
    }
    marks
}

enum Part {
    Literal(Vec<u8>),
    Wildcard(Vec<u8>),
    /// `**/`
    AnyFolders,
}

impl Part {
    fn of(text: &[u8], flags: Flags) -> Part {
        let (mut literal, mut bytes) = (Vec::new(), text.iter());
        while let Some(byte) = bytes.next() {
            match byte {
                b'*' | b'?' | b'[' => return Part::Wildcard(text.to_vec()),
                b'\\' if !flags.contains(Flags::NO_ESCAPE) => literal.extend(bytes.next()),
                _ => literal.push(*byte),
            }
        }
        Part::Literal(literal)
    }
}

/// The paths that match, in order. A relative pattern is taken within `base`, which the results leave out.
pub fn expand(pattern: &Encoded, flags: Flags, base: &Path) -> Vec<OsString> {
    let mut found = Vec::new();
    for pattern in without_braces(pattern.bytes(), flags).iter().filter(|pattern| !pattern.is_empty()) {
        let texts: Vec<_> = pattern.split(|byte| *byte == b'/').collect();
        let part = |(index, text): (usize, &&[u8])| match *text {
            b"**" if index + 1 < texts.len() => Part::AnyFolders,
            _ => Part::of(text, flags),
        };
        let mut parts: Vec<_> = texts.iter().enumerate().map(part).collect();
        parts.dedup_by(|later, earlier| matches!((later, earlier), (Part::AnyFolders, Part::AnyFolders)));
        Search { parts: &parts, flags: flags - Flags::CASE_FOLD, base, found: &mut found }.run();
    }
    found
}

struct Search<'a> {
    parts: &'a [Part],
    flags: Flags,
    base: &'a Path,
    found: &'a mut Vec<OsString>,
}

/// A path, and the parts of the pattern that may come next. One past the last means that the path itself matches.
struct Step {
    path: Vec<u8>,
    next: Vec<usize>,
    is_root: bool,
    /// A wildcard has matched on the way here, after which `.` is no longer listed.
    is_past_wildcard: bool,
}

impl Search<'_> {
    fn run(&mut self) {
        let mut pending = vec![Step { path: Vec::new(), next: vec![0], is_root: true, is_past_wildcard: false }];
        while let Some(mut step) = pending.pop() {
            if step.next.contains(&self.parts.len()) && self.real(&step.path).symlink_metadata().is_ok() {
                let is_base_itself = step.path.is_empty();
                if !is_base_itself || !self.base.as_os_str().is_empty() {
                    self.found.push(OsString::from_vec(if is_base_itself { b"/".to_vec() } else { step.path.clone() }));
                }
            }
            step.next.retain(|index| *index < self.parts.len());
            let skipped = step.next.iter().filter(|index| matches!(self.parts[**index], Part::AnyFolders));
            step.next.extend(skipped.map(|index| index + 1).collect::<Vec<_>>());
            pending.extend(self.steps_from(&step).into_iter().rev());
        }
    }

    fn real(&self, path: &[u8]) -> PathBuf {
        let base = if self.base.as_os_str().is_empty() { Path::new(".") } else { self.base };
        base.join(OsStr::from_bytes(path))
    }

    fn steps_from(&self, step: &Step) -> Vec<Step> {
        let folder = if step.is_root { Vec::new() } else { [&step.path[..], b"/"].concat() };
        let mut names: Vec<(Vec<u8>, bool)> = Vec::new();
        if step.next.iter().any(|index| !matches!(self.parts[*index], Part::Literal(_))) {
            let Ok(entries) = self.real(&folder).read_dir() else { return Vec::new() };
            let is_folder = |entry: &std::fs::DirEntry| entry.file_type().is_ok_and(|kind| kind.is_dir());
            names.extend(entries.flatten().map(|entry| (entry.file_name().into_vec(), is_folder(&entry))));
            names.extend((!step.is_past_wildcard).then(|| (b".".to_vec(), false)));
        }
        names.extend(step.next.iter().filter_map(|index| match &self.parts[*index] {
            Part::Literal(name) => Some((name.clone(), false)),
            _ => None,
        }));
        names.sort_by(|left, right| left.0.cmp(&right.0).then(right.1.cmp(&left.1)));
        names.dedup_by(|later, earlier| later.0 == earlier.0);
        names.iter().filter_map(|(name, is_folder)| self.step_to(step, &folder, name, *is_folder)).collect()
    }

    fn step_to(&self, from: &Step, folder: &[u8], name: &[u8], is_folder: bool) -> Option<Step> {
        let (mut next, mut is_past_wildcard) = (Vec::new(), from.is_past_wildcard);
        let is_listed = !(matches!(name, b"" | b"..") || name == b"." && from.is_past_wildcard);
        for index in &from.next {
            match &self.parts[*index] {
                Part::Literal(literal) if literal == name => next.push(index + 1),
                Part::Wildcard(part) if is_listed && matches_part(part, name, self.flags) => {
                    next.push(index + 1);
                    is_past_wildcard = true;
                }
                Part::AnyFolders if is_folder && matches_part(b"*", name, self.flags) => {
                    next.push(*index);
                    is_past_wildcard = true;
                }
                _ => {}
            }
        }
        next.sort_unstable();
        next.dedup();
        (!next.is_empty()).then(|| Step { path: [folder, name].concat(), next, is_root: false, is_past_wildcard })
    }
}
