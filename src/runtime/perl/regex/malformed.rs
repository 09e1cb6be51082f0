//! Searching a string whose UTF-8 is malformed.
//!
//! perl steps over such bytes where any character will do, and dies where it must know what they stand for. So the
//! search runs on a copy that has a control character in their place. If the pattern asks what kind a character is,
//! it also runs with a space and with a digit there, and it is an error if the outcomes differ.

use std::rc::Rc;

use super::Regex;
use super::sets::Set;
use super::tree::Node;
use crate::runtime::pcre::{Form, Spans, Start, Subject};
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::text::malformed;
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::{Flow, Host};
use crate::value::Str;

/// Of each kind, one that patterns seldom name.
const STAND_INS: [u8; 3] = [0x1A, 0x0B, b'7'];

/// In bytes. A longer one is past the largest code point.
const LONGEST_CHARACTER: usize = 7;

struct Repairs {
    text: Str,
    /// One for each of the stand-ins.
    copies: [Subject; 3],
    /// Where each malformed character starts.
    offsets: Vec<usize>,
}

/// Those of the text that was last searched.
#[derive(Default)]
struct LastRepairs(Option<Rc<Repairs>>);

/// The length of the character that `bytes` start with, and what is wrong with it.
fn examine_first(bytes: &[u8]) -> (usize, Vec<String>) {
    malformed::faults(&bytes[..malformed::width(bytes[0]).min(bytes.len())])
}

fn repairs(host: &mut dyn Host, text: &Str) -> Rc<Repairs> {
    if let Some(known) = host.extension::<LastRepairs>().0.as_ref().filter(|known| known.text.is(text)) {
        return known.clone();
    }
    let (mut copies, mut offsets, mut at) = (STAND_INS.map(|_| text.bytes().to_vec()), Vec::new(), 0);
    while let Some(gap) = text.bytes()[at..].iter().position(|byte| !byte.is_ascii()) {
        let start = at + gap;
        let (length, faults) = examine_first(&text.bytes()[start..]);
        at = start + length;
        if !faults.is_empty() || length > LONGEST_CHARACTER {
            offsets.push(start);
            copies.iter_mut().zip(STAND_INS).for_each(|(copy, stand_in)| copy[start..at].fill(stand_in));
        }
    }
    let copies = copies.map(|copy| Subject::examine(Str::from_wide_storage(&copy), &mut host.offsets));
    let repairs = Rc::new(Repairs { text: text.clone(), copies, offsets });
    host.extension::<LastRepairs>().0.insert(repairs).clone()
}

fn names_kind(set: &Set) -> bool {
    match set {
        Set::Ranges(_) | Set::Folded(..) => false,
        Set::Not(inner) => names_kind(inner),
        Set::Union(members) | Set::Intersection(members) => members.iter().any(names_kind),
        _ => true,
    }
}

fn asks_kind(node: &Node) -> bool {
    matches!(node, Node::Boundary { .. }) || matches!(node, Node::Class(set) if names_kind(set))
}

#[cold]
pub fn find(host: &mut dyn Host, regex: &Regex, text: &Str, start: Start, spans: &mut Spans) -> Flow<bool> {
    let (repairs, syntax) = (repairs(host, text), &regex.pattern.syntax);
    let [first, others @ ..] = &repairs.copies;
    // Code in the pattern would see the copy.
    if !syntax.facts.blocks.is_empty() || first.form() == Form::Damaged {
        return refuse(host, &repairs, start);
    }
    let search = |host: &mut dyn Host, copy| -> Flow<Option<Spans>> {
        let mut spans = Spans::new();
        Ok(regex.find(host, copy, start, &mut spans)?.then_some(spans))
    };
    let outcome = search(host, first)?;
    if syntax.root.any(&asks_kind) {
        for copy in others {
            if search(host, copy)? != outcome {
                return refuse(host, &repairs, start);
            }
        }
    }
    Ok(outcome.map(|found| *spans = found).is_some())
}

fn refuse(host: &mut dyn Host, repairs: &Repairs, start: Start) -> Flow<bool> {
    let offset = repairs.offsets.iter().find(|offset| **offset >= start.offset).or(repairs.offsets.last());
    for fault in offset.map(|offset| examine_first(&repairs.text.bytes()[*offset..]).1).unwrap_or_default() {
        warnings::warn_by_default(host, Category::Utf8, format_args!("{fault} in pattern match (m//)"))?;
    }
    fail!(host, "Malformed UTF-8 character (fatal)")
}
