//! Unsets an optional group when an iteration of the loop around it skips it, as in `"aba" =~ /^(a(b)?)+$/`.
//!
//! perl does that for a group of fixed width with no group inside it. The engine never unsets one. So a skipped group
//! is made to capture the empty string, which it could not otherwise do, and that is unset once the match is over.

use super::tree::{Facts, Greediness, Group, Node, Quantifier, Syntax, descend};
use crate::runtime::pcre::{Spans, UNSET};

/// Whether a part of the pattern can be passed more than once.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Passes {
    One,
    Several,
}

pub fn rewrite(syntax: &mut Syntax) {
    let resets_numbers = |node: &Node| matches!(node, Node::Group(Group::BranchReset, _) | Node::Conditional(_));
    // A reference to an empty group would match, where one to an unset group fails.
    if syntax.facts.group_count > 0 && !syntax.facts.has_history && !syntax.root.any(&resets_numbers) {
        visit(&mut syntax.root, Passes::One, &mut 0, &mut syntax.facts.skippable_groups);
    }
}

/// `count` is the number of groups that have opened so far.
fn visit(node: &mut Node, passes: Passes, count: &mut usize, skippable: &mut Vec<usize>) {
    descend(|| match node {
        Node::Repeat(body, quantifier) if passes == Passes::Several && is_skippable(body, *quantifier) => {
            *count += 1;
            skippable.push(*count);
            *node = capturing_either_way(std::mem::replace(body, Node::EMPTY), *quantifier);
        }
        Node::Repeat(body, Quantifier { most: Some(0 | 1), .. }) => visit(body, passes, count, skippable),
        Node::Repeat(body, _) => visit(body, Passes::Several, count, skippable),
        Node::Group(kind, body) => {
            *count += usize::from(*kind == Group::Capture);
            visit(body, passes, count, skippable);
        }
        Node::Sequence(parts) | Node::Alternation(parts) => {
            parts.iter_mut().for_each(|part| visit(part, passes, count, skippable))
        }
        _ => {}
    })
}

fn is_skippable(repeated: &Node, quantifier: Quantifier) -> bool {
    let (Node::Group(Group::Capture, body), 0, None | Some(1..)) = (repeated, quantifier.least, quantifier.most) else {
        return false;
    };
    let (shortest, longest) = body.width();
    shortest > 0 && longest == Some(shortest) && !body.any(&|node| matches!(node, Node::Group(Group::Capture, _)))
}

/// `(X)*` as `(?|(X)+|())`.
fn capturing_either_way(group: Node, quantifier: Quantifier) -> Node {
    let taken = Node::Repeat(Box::new(group), Quantifier { least: 1, ..quantifier });
    let skipped = Node::Group(Group::Capture, Box::new(Node::EMPTY));
    let branches = if quantifier.greediness == Greediness::Lazy { vec![skipped, taken] } else { vec![taken, skipped] };
    let either = Node::Group(Group::BranchReset, Box::new(Node::Alternation(branches)));
    if quantifier.greediness == Greediness::Possessive { Node::Group(Group::Atomic, Box::new(either)) } else { either }
}

impl Facts {
    #[inline]
    pub fn unset_skipped_groups(&self, spans: &mut Spans) {
        for number in &self.skippable_groups {
            if let Some(span @ [_, _]) = spans.get_mut(2 * number..2 * number + 2).filter(|span| span[0] == span[1]) {
                span.fill(UNSET);
            }
        }
    }
}
