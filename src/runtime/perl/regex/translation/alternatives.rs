//! Translates a long list of alternatives as a trie, since the engine tries each in turn: `ab|cd|ae` as `a(?:b|e)|cd`.
//!
//! Branches that start with different characters exclude each other, so their order does not matter. Any others keep
//! theirs.

use super::super::tree::{Group, Node};
use super::Translator;
use crate::runtime::pcre::Form;

/// Fewer branches are as quick in a row.
const FEWEST: usize = 8;
/// The most levels of brackets that factoring adds.
const DEEPEST: usize = 24;

/// The first character of a branch, in lower case if its case is ignored.
fn initial(branch: &[Node]) -> Option<u32> {
    match branch.first()? {
        Node::Character { code, folding: None } => Some(*code),
        Node::Character { code: code @ ..0x80, .. } => Some((*code as u8).to_ascii_lowercase().into()),
        _ => None,
    }
}

impl Translator<'_> {
    pub(super) fn alternation(&mut self, branches: &[Node]) {
        let mut parts: Vec<&[Node]> = branches.iter().map(Node::parts).collect();
        let levels = if branches.len() >= FEWEST && self.may_factor(branches) { DEEPEST } else { 0 };
        self.branches(&mut parts, levels);
    }

    /// Groups are numbered by their order, and outside ASCII one character may fold to several.
    fn may_factor(&self, branches: &[Node]) -> bool {
        let any = |test: fn(&Node) -> bool| branches.iter().any(|branch| branch.any(&test));
        let has_folding = any(|node| matches!(node, Node::Character { folding: Some(_), .. }));
        let is_odd = |node: &Node| match node {
            Node::Character { code: 0x80.., .. } => true,
            Node::Character { code, folding } => folding.is_none() && (*code as u8).is_ascii_alphabetic(),
            _ => false,
        };
        !self.facts.has_history
            && !any(|node| matches!(node, Node::Group(Group::Capture, _) | Node::Conditional(_)))
            && (!has_folding || self.form == Form::Bytes && !any(is_odd))
    }

    fn branches(&mut self, branches: &mut [&[Node]], levels: usize) {
        if levels > 0 {
            let runs = branches.chunk_by_mut(|left, right| initial(left).and(initial(right)).is_some());
            runs.for_each(|run| run.sort_by_key(|branch| initial(branch)));
        }
        let are_alike =
            |left: &&[Node], right: &&[Node]| levels > 0 && initial(left).is_some() && initial(left) == initial(right);
        for (index, alike) in branches.chunk_by_mut(are_alike).enumerate() {
            self.out.push_str(if index > 0 { "|" } else { "" });
            if let [only] = alike { self.sequence(only) } else { self.after_prefix(alike, levels - 1) }
        }
    }

    fn after_prefix(&mut self, alike: &mut [&[Node]], levels: usize) {
        let first = alike[0];
        let is_shared = |at: &usize| {
            let wanted = initial(&first[*at..]);
            wanted.is_some() && alike.iter().all(|branch| initial(&branch[*at..]) == wanted)
        };
        let length = (0..first.len()).take_while(is_shared).count();
        self.sequence(&first[..length]);
        alike.iter_mut().for_each(|branch| *branch = &branch[length..]);
        self.out.push_str("(?:");
        self.branches(alike, levels);
        self.out.push(')');
    }
}
