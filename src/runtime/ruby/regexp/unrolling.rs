//! Which counted repetitions Onigmo unrolls.
//!
//! An empty pass ends a loop, and does not end a row of copies, so the choice changes what a pattern matches. Onigmo
//! makes it by the size of the body's bytecode. This module works out that size, in bytes.

use super::backtracking::Atom;
use super::tree::{AtomKind, Direction, Greed, GroupKind, Kind, NodeId, Quantifier, Tree};
use crate::runtime::pcre::Form;

/// The most code that unrolling a repetition may come to.
const LIMIT: usize = 50;
/// An instruction alone, one with a group's number, and one with an address or a length.
const BARE: usize = 1;
const NUMBERED: usize = 3;
const JUMP: usize = 5;
/// A class's bitmap of single bytes. A range of other characters takes eight more.
const BITMAP: usize = 32;
/// A repeated string is written out up to this length.
const LONGEST_EXPANSION: usize = 100;

impl Quantifier {
    /// Whether a body of this size is written out for each counted pass, in place of keeping a count.
    pub fn is_unrolled(self, size: usize) -> bool {
        let fits = |size: usize, count: u32| size.max(1).saturating_mul(count as usize) <= LIMIT;
        match self.most {
            None => self.fewest <= 1 || fits(size, self.fewest),
            Some(0..=1) => true,
            Some(most) => (self.greed != Greed::Lazy || most == self.fewest) && fits(size + JUMP, most),
        }
    }

    /// Whether `+` has no copy for its first pass, and starts inside its loop.
    pub fn enters_loop(self, size: usize) -> bool {
        self.most.is_none() && self.fewest == 1 && size > LIMIT
    }

    fn is_open(self) -> bool {
        self.most.is_none() && self.greed != Greed::Lazy
    }
}

/// Characters that one instruction compares.
#[derive(Clone, Default)]
struct Literal {
    text: String,
    folds_case: bool,
}

impl Literal {
    fn size(&self) -> usize {
        if self.folds_case {
            return self.text.len() + if self.text.chars().nth(1).is_some() { JUMP } else { BARE };
        }
        let widths: Vec<usize> = self.text.chars().map(char::len_utf8).collect();
        let size = |run: &[usize]| match (run[0], run.len()) {
            (1, count @ ..=5) => BARE + count,
            (2, count @ ..=3) => BARE + 2 * count,
            (4, count) => JUMP + 4 + 4 * count,
            (width, count) => JUMP + width * count,
        };
        widths.chunk_by(|first, second| first == second).map(size).sum()
    }
}

struct Measurer<'a> {
    tree: &'a Tree,
    form: Form,
    sizes: Vec<usize>,
}

/// The size of each node's code.
pub fn sizes(tree: &Tree, form: Form) -> Vec<usize> {
    let mut measurer = Measurer { tree, form, sizes: Vec::new() };
    (0..tree.nodes.len()).for_each(|id| measurer.sizes.push(measurer.size(id).min(1 << 20)));
    measurer.sizes
}

impl Measurer<'_> {
    fn kind(&self, id: NodeId) -> &Kind {
        &self.tree.nodes[id].kind
    }

    fn size(&self, id: NodeId) -> usize {
        match self.kind(id) {
            Kind::Atom(_, AtomKind::Literal { .. }) => self.literal(&[id]).unwrap_or_default().size(),
            Kind::Atom(text, AtomKind::Class) => class_size(text, self.form),
            Kind::Atom(..) | Kind::SubjectStart | Kind::SearchStart | Kind::Keep => BARE,
            Kind::Sequence(items) => self.sequence(items),
            Kind::Alternation(branches) => {
                branches.iter().map(|id| self.sizes[*id] + 2 * JUMP).sum::<usize>() - 2 * JUMP
            }
            Kind::Group(kind, body) => self.sizes[*body] + self.frame(*kind),
            Kind::Repetition(quantifier, body) => self.repetition(*quantifier, *body),
            Kind::BackReference(reference) => match (reference.level, &reference.groups[..]) {
                (None, [..=2]) if !reference.ignores_case => BARE,
                (None, [_]) => NUMBERED,
                (level, groups) => JUMP + 2 * groups.len() + level.map_or(0, |_| 8),
            },
            Kind::Call(_) => JUMP,
            Kind::Conditional(_, body) => {
                self.kind(*body).children().iter().map(|id| self.sizes[*id]).sum::<usize>() + 2 * JUMP + 2
            }
        }
    }

    /// What a group adds to its body.
    fn frame(&self, kind: GroupKind) -> usize {
        match kind {
            GroupKind::Capture(group) if self.tree.called.contains(&group) => 2 * NUMBERED + 2 * JUMP + BARE,
            GroupKind::Capture(_) => 2 * NUMBERED,
            GroupKind::Atomic | GroupKind::Look(Direction::Ahead) => 2 * BARE,
            GroupKind::Look(Direction::Behind) => JUMP,
            GroupKind::NegatedLook(Direction::Ahead) => JUMP + BARE,
            GroupKind::NegatedLook(Direction::Behind) => 2 * JUMP,
            GroupKind::Absence => JUMP + 2 * BARE,
        }
    }

    /// The string that the nodes spell, if each is a literal character.
    fn literal(&self, items: &[NodeId]) -> Option<Literal> {
        items.iter().try_fold(Literal::default(), |mut literal, id| {
            let Kind::Atom(_, AtomKind::Literal { character, folds_case }) = self.kind(*id) else { return None };
            literal.text.push(*character);
            Some(Literal { folds_case: *folds_case, ..literal })
        })
    }

    fn sequence(&self, items: &[NodeId]) -> usize {
        let is_literal = |id: &NodeId| self.literal(&[*id]).is_some();
        let runs = items.chunk_by(|first, second| is_literal(first) && is_literal(second));
        let own = runs.map(|run| self.literal(run).map_or(self.sizes[run[0]], |literal| literal.size()));
        own.chain(items.windows(2).map(|pair| self.hints(pair[0], pair[1]))).sum()
    }

    fn repetition(&self, quantifier: Quantifier, body: NodeId) -> usize {
        let (size, fewest) = (self.sizes[body], quantifier.fewest as usize);
        let atomic = if quantifier.greed == Greed::Possessive { 2 * BARE } else { 0 };
        let inner = self.tree.unwrapped(body);
        let items = if let Kind::Sequence(items) = self.kind(inner) { items } else { std::slice::from_ref(&inner) };
        if let (2.., Some(literal)) = (fewest, self.literal(items).filter(|literal| !literal.text.is_empty())) {
            let copies = (LONGEST_EXPANSION / literal.text.len()).clamp(1, fewest) as u32;
            let rest = Quantifier {
                fewest: fewest as u32 - copies,
                most: quantifier.most.map(|most| most - copies),
                ..quantifier
            };
            let expanded = Literal { text: literal.text.repeat(copies as usize), ..literal }.size();
            return atomic + expanded + if rest.most == Some(0) { 0 } else { loop_size(rest, size, size) };
        }
        if quantifier.is_open() && matches!(self.kind(inner), Kind::Atom(_, AtomKind::Any)) {
            return atomic + BARE + fewest;
        }
        let checks = if self.tree.nodes[body].may_be_empty { 2 * NUMBERED } else { 0 };
        atomic + loop_size(quantifier, size, size + checks)
    }

    /// What Onigmo adds to an open repetition, for what it knows of the character after it.
    fn hints(&self, id: NodeId, next: NodeId) -> usize {
        let mut id = self.tree.unwrapped(id);
        while let Kind::Group(GroupKind::Capture(_), body) = self.kind(id) {
            id = self.tree.unwrapped(*body);
        }
        let (Kind::Repetition(quantifier, body), Some(next)) = (self.kind(id), self.first_atom(next)) else { return 0 };
        if quantifier.most.is_some() || quantifier.greed != Greed::Greedy {
            return 0;
        }
        let peeks = matches!(next.1, AtomKind::Literal { folds_case: false, .. });
        let inner = self.tree.unwrapped(*body);
        let is_simple = match self.kind(inner) {
            Kind::Sequence(items) => self.literal(items).is_some(),
            other => matches!(other, Kind::Atom(..)),
        };
        let commits =
            is_simple && quantifier.fewest <= 1 && self.first_atom(inner).is_some_and(|own| self.are_apart(own, next));
        usize::from(peeks) + if commits { 2 * BARE } else { 0 }
    }

    /// The character or the class that a match of the node must start with.
    fn first_atom(&self, mut id: NodeId) -> Option<(&str, AtomKind)> {
        loop {
            id = match self.kind(self.tree.unwrapped(id)) {
                Kind::Atom(_, AtomKind::Any | AtomKind::Anchor) => return None,
                Kind::Atom(text, kind) => return Some((text, *kind)),
                Kind::Sequence(items) => *items.first()?,
                Kind::Repetition(Quantifier { fewest: 1.., .. }, body) => *body,
                Kind::Group(GroupKind::Capture(_) | GroupKind::Atomic | GroupKind::Look(Direction::Ahead), body) => {
                    *body
                }
                _ => return None,
            };
        }
    }

    fn are_apart(&self, first: (&str, AtomKind), second: (&str, AtomKind)) -> bool {
        match (first.1, second.1) {
            (
                AtomKind::Literal { character: first, folds_case },
                AtomKind::Literal { character: second, folds_case: also },
            ) => first != second && !folds_case && !also,
            _ => {
                let [first, second] =
                    [first.0, second.0].map(|text| Atom::new(text, Some(1), self.form).ascii_members());
                first & second == 0
            }
        }
    }
}

/// `pass` is the size of the body inside a loop, where it may have a check for being empty.
fn loop_size(quantifier: Quantifier, body: usize, pass: usize) -> usize {
    let required = body.saturating_mul(quantifier.fewest as usize);
    match quantifier.most {
        _ if !quantifier.is_unrolled(body) => pass + 2 * NUMBERED + 4,
        None if quantifier.enters_loop(body) => pass + 3 * JUMP,
        None => required + pass + 2 * JUMP,
        Some(1) if quantifier.greed == Greed::Lazy && quantifier.fewest == 0 => body + 2 * JUMP,
        Some(most) => required + (body + JUMP) * (most - quantifier.fewest) as usize,
    }
}

/// `text` is the class in PCRE2's syntax, in which all but letters and digits are written by number.
fn class_size(text: &str, form: Form) -> usize {
    if form == Form::Bytes {
        return BARE + BITMAP;
    }
    if text.contains(r"\p") || text.contains(r"\P") {
        return LIMIT + 1;
    }
    let members = text.split_once('[').map_or("", |(_, members)| members).trim_start_matches('^');
    let (mut ranges, mut has_ascii) = (0, !members.starts_with('\\'));
    for (code, after) in members.split(r"\x{").filter_map(|member| member.split_once('}')) {
        // The complement of an ASCII class ends with the last character, and is a flag to Onigmo.
        let is_wide = u32::from_str_radix(code, 16).is_ok_and(|code| (0x80..0x10_FFFF).contains(&code));
        ranges += usize::from(is_wide && after != "-");
        has_ascii |= !is_wide || after.contains(char::is_alphanumeric);
    }
    BARE + if has_ascii { BITMAP } else { 0 } + if ranges > 0 { 8 + 8 * ranges } else { 0 }
}
