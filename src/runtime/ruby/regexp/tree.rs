//! A pattern as a tree, for the [backtracking matcher](super::backtracking).
//!
//! The nodes lie in one list, each after its children, so what is known of a node is worked out as it is added.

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

pub enum Kind {
    /// A character, a class or an anchor, in PCRE2's syntax. It matches in one way at most.
    Atom(String),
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
    /// About how many bytes of code Onigmo makes of it. It unrolls small counts, and that changes what they match.
    pub size: usize,
}

#[derive(Default)]
pub struct Tree {
    pub nodes: Vec<Node>,
    /// The nodes that have no parent yet.
    pending: Vec<NodeId>,
}

/// The most code that unrolling a repetition may come to.
const UNROLLING_LIMIT: usize = 50;
const BRANCH_SIZE: usize = 5;
const MARK_SIZE: usize = 3;

impl Quantifier {
    /// Whether Onigmo writes out a copy of a body of this size for each counted pass, in place of keeping a count.
    pub fn is_unrolled(self, size: usize) -> bool {
        let fits = |size: usize, count: u32| size.max(1).saturating_mul(count as usize) <= UNROLLING_LIMIT;
        match self.most {
            None => self.fewest <= 1 || fits(size, self.fewest),
            Some(0..=1) => true,
            Some(most) => (self.greed != Greed::Lazy || most == self.fewest) && fits(size + BRANCH_SIZE, most),
        }
    }

    /// Whether `+` has no copy for its first pass, and starts inside its loop.
    pub fn enters_loop(self, size: usize) -> bool {
        self.most.is_none() && self.fewest == 1 && size > UNROLLING_LIMIT
    }

    fn size_with(self, body: &Node) -> usize {
        let looped = body.size + 2 * BRANCH_SIZE + if body.may_be_empty { 2 * MARK_SIZE } else { 0 };
        let required = body.size.saturating_mul(self.fewest as usize);
        match self.most {
            _ if !self.is_unrolled(body.size) || self.enters_loop(body.size) => looped,
            None if body.size == 1 && self.greed == Greed::Greedy => required + 1,
            None => required + looped,
            Some(most) => required + (body.size + BRANCH_SIZE) * (most - self.fewest) as usize,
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
        let (may_be_empty, has_captures, size) = self.properties(&kind, width);
        self.pending.push(self.nodes.len());
        self.nodes.push(Node { kind, width, may_be_empty, has_captures, size: size.min(1 << 20) });
    }

    fn properties(&self, kind: &Kind, width: Option<usize>) -> (bool, bool, usize) {
        let each = |ids: &[NodeId]| ids.iter().map(|id| &self.nodes[*id]).collect::<Vec<_>>().into_iter();
        let (captures, size) =
            (|ids| each(ids).any(|it| it.has_captures), |ids| each(ids).map(|it| it.size).sum::<usize>());
        match kind {
            Kind::Atom(text) => (width == Some(0), false, atom_size(text, width)),
            Kind::SubjectStart | Kind::SearchStart | Kind::Keep => (true, false, 1),
            Kind::Sequence(items) => (each(items).all(|it| it.may_be_empty), captures(items), size(items)),
            Kind::Alternation(branches) => {
                let size = size(branches) + 2 * BRANCH_SIZE * (branches.len() - 1);
                (each(branches).any(|it| it.may_be_empty), captures(branches), size)
            }
            Kind::Group(group, body) => match (group, &self.nodes[*body]) {
                (GroupKind::Capture(_), body) => (body.may_be_empty, true, body.size + 2 * MARK_SIZE),
                (GroupKind::Atomic, body) => (body.may_be_empty, body.has_captures, body.size + 2),
                (_, body) => (true, false, body.size + MARK_SIZE),
            },
            Kind::Repetition(quantifier, body) => {
                let body = &self.nodes[*body];
                let has_captures = body.has_captures && quantifier.most != Some(0);
                (quantifier.fewest == 0 || body.may_be_empty, has_captures, quantifier.size_with(body))
            }
            Kind::BackReference(_) => (true, false, 1),
            Kind::Call(_) => (true, true, BRANCH_SIZE),
            Kind::Conditional(_, body) => (true, self.nodes[*body].has_captures, self.nodes[*body].size + MARK_SIZE),
        }
    }

    /// Whether PCRE2 finds a match wherever Onigmo does, and reports where it starts. Their captures and ends may differ.
    pub fn suits_screening(&self) -> bool {
        self.nodes.iter().all(|node| match node.kind {
            Kind::Atom(_) | Kind::SubjectStart | Kind::Sequence(_) | Kind::Alternation(_) => true,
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

fn atom_size(text: &str, width: Option<usize>) -> usize {
    const CLASS_SIZE: usize = 33;
    match text {
        _ if width == Some(0) || text.ends_with('.') => 1,
        _ if text.contains('[') => CLASS_SIZE,
        _ => 2,
    }
}
