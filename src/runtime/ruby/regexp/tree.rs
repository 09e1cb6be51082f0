//! A pattern as a tree, for the [backtracking matcher](super::backtracking).
//!
//! The nodes lie in one list, each after its children.

use super::unrolling;
use crate::runtime::pcre::Form;

/// A position in [`Tree::nodes`].
pub type NodeId = usize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Greed {
    Greedy,
    Lazy,
    Possessive,
}

#[derive(Clone, Copy)]
pub struct Quantifier {
    pub fewest: u32,
    pub most: Option<u32>,
    pub greed: Greed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Ahead,
    Behind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum GroupKind {
    Capture(usize),
    Atomic,
    Look(Direction),
    NegatedLook(Direction),
    Absence,
}

#[derive(Clone)]
pub struct BackReference {
    /// The groups that have its name.
    pub groups: Vec<usize>,
    /// In `\k<name+1>`, how many calls deeper the capture was made.
    pub level: Option<isize>,
    pub ignores_case: bool,
}

#[derive(Clone, Copy)]
pub enum AtomKind {
    Literal {
        character: char,
        folds_case: bool,
    },
    /// `.`
    Any,
    /// `\w` or `\W`
    Word,
    Class,
    Anchor,
}

pub enum Kind {
    /// A character, a class or an anchor, in PCRE2's syntax. It matches in one way at most.
    Atom(String, AtomKind),
    /// `\A`
    SubjectStart,
    /// `\G`
    SearchStart,
    /// `\K`
    Keep,
    Sequence(Vec<NodeId>),
    Alternation(Vec<NodeId>),
    Group(GroupKind, NodeId),
    Repetition(Quantifier, NodeId),
    BackReference(BackReference),
    /// Of a group, or with 0 of the whole pattern.
    Call(usize),
    /// The groups that it asks about, and the alternation of its branches.
    Conditional(Vec<usize>, NodeId),
}

pub struct Node {
    pub kind: Kind,
    /// In characters, if that is always the same.
    pub width: Option<usize>,
    pub may_be_empty: bool,
    /// Those inside lookarounds do not count.
    pub has_captures: bool,
    /// How many bytes of code Onigmo makes of it, which decides what is [unrolled](unrolling).
    pub size: usize,
}

#[derive(Default)]
pub struct Tree {
    pub nodes: Vec<Node>,
    /// The node of each group, after that of the whole pattern.
    pub captures: Vec<NodeId>,
    /// The groups that are called.
    pub called: Vec<usize>,
    /// The nodes that have no parent yet.
    pending: Vec<NodeId>,
}

impl Kind {
    pub fn children(&self) -> &[NodeId] {
        match self {
            Kind::Sequence(items) | Kind::Alternation(items) => items,
            Kind::Group(_, body) | Kind::Repetition(_, body) | Kind::Conditional(_, body) => std::slice::from_ref(body),
            _ => &[],
        }
    }
}

impl Tree {
    pub fn root(&self) -> NodeId {
        self.nodes.len() - 1
    }

    /// A mark to give to [`take_from`](Self::take_from).
    pub fn height(&self) -> usize {
        self.pending.len()
    }

    pub fn take_from(&mut self, height: usize) -> Vec<NodeId> {
        self.pending.split_off(height)
    }

    pub fn take_last(&mut self) -> NodeId {
        self.pending.pop().unwrap_or_default()
    }

    pub fn add(&mut self, kind: Kind, width: Option<usize>) {
        let holds_captures = kind.children().iter().any(|child| self.nodes[*child].has_captures);
        let has_captures = match kind {
            Kind::Group(GroupKind::Capture(_), _) | Kind::Call(_) => true,
            Kind::Group(GroupKind::Atomic, _) => holds_captures,
            Kind::Group(..) | Kind::Repetition(Quantifier { most: Some(0), .. }, _) => false,
            _ => holds_captures,
        };
        self.pending.push(self.nodes.len());
        self.nodes.push(Node { kind, width, may_be_empty: false, has_captures, size: 0 });
    }

    /// Works out what depends on the whole pattern.
    pub fn finished(mut self, group_count: usize, form: Form) -> Tree {
        self.captures = vec![self.root(); group_count + 1];
        for (id, node) in self.nodes.iter().enumerate() {
            match node.kind {
                Kind::Group(GroupKind::Capture(group), _) => self.captures[group] = id,
                Kind::Call(group) => self.called.push(group),
                _ => {}
            }
        }
        self.consuming().into_iter().zip(&mut self.nodes).for_each(|(consumes, node)| node.may_be_empty = !consumes);
        // Copies of any other body match what a loop does, and may all be taken as too large to make.
        let repeats_nothing =
            |node: &Node| matches!(node.kind, Kind::Repetition(_, body) if self.nodes[body].may_be_empty);
        let sizes = if self.nodes.iter().any(repeats_nothing) {
            unrolling::sizes(&self, form)
        } else {
            vec![usize::MAX / 2; self.nodes.len()]
        };
        sizes.into_iter().zip(&mut self.nodes).for_each(|(size, node)| node.size = size);
        self
    }

    /// What the node holds, if it is no more than brackets around that.
    pub fn unwrapped(&self, mut id: NodeId) -> NodeId {
        while let Kind::Sequence(items) | Kind::Alternation(items) = &self.nodes[id].kind
            && let [only] = items[..]
        {
            id = only;
        }
        id
    }

    /// Whether PCRE2 finds a match wherever Onigmo does, and reports where it starts. Their captures and ends may differ.
    pub fn suits_screening(&self) -> bool {
        self.nodes.iter().all(|node| match node.kind {
            Kind::Atom(..) | Kind::SubjectStart | Kind::Sequence(_) | Kind::Alternation(_) => true,
            Kind::Group(kind, _) => !matches!(kind, GroupKind::Atomic | GroupKind::Absence),
            Kind::Repetition(quantifier, _) => quantifier.greed != Greed::Possessive,
            _ => false,
        })
    }

    /// Whether it repeats or commits to something that can be empty, in a way for which PCRE2 has other rules than Onigmo.
    pub fn has_empty_passes(&self) -> bool {
        self.nodes.iter().any(|node| match node.kind {
            Kind::Repetition(quantifier, body) if self.nodes[body].may_be_empty => {
                let body = &self.nodes[body];
                quantifier.most.is_none() && body.has_captures || !quantifier.is_unrolled(body.size)
            }
            // PCRE2 looks past such a group wrongly, when it decides that the repetition before it can be possessive.
            Kind::Group(GroupKind::Atomic, body) if let Kind::Alternation(branches) = &self.nodes[body].kind => {
                branches.len() > 1 && node.may_be_empty
            }
            _ => false,
        })
    }
}
