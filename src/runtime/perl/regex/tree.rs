//! A pattern once it has been read. Modifiers have gone into the nodes that they affect.

use std::ops::Range;
use std::rc::Rc;

use super::modifiers::Charset;
use super::properties::Deferred;
use super::sets::Set;
use crate::value::Str;

pub struct Syntax {
    pub root: Node,
    pub facts: Facts,
}

#[derive(Default)]
pub struct Facts {
    pub group_count: usize,
    /// Each name, with the numbers of its groups.
    pub names: Vec<(Str, Vec<usize>)>,
    /// The groups, in the order of their closing parentheses.
    pub closing_order: Vec<usize>,
    /// The groups that are [unset if they are empty](super::skipped_groups).
    pub skippable_groups: Vec<usize>,
    pub blocks: Vec<Block>,
    /// Properties that a sub may yet define.
    pub deferred: Vec<Rc<Deferred>>,
    /// It has something that makes `/d` mean `/u`.
    pub implies_unicode: bool,
    /// It has a character above 255.
    pub has_wide_character: bool,
    /// Some part of it takes bytes above 127 as Unicode does.
    pub has_unicode_rules: bool,
    /// It has a `ß` that matches `ss` only in a wide subject.
    pub has_sharp_s: bool,
    /// It has `/p`, anywhere.
    pub is_preserving: bool,
    pub has_locale_rules: bool,
    /// It has a backreference that ignores case.
    pub has_folded_reference: bool,
    pub has_position_anchor: bool,
    pub has_lookbehind: bool,
    /// It has a verb that sets `$REGMARK` and `$REGERROR`.
    pub has_verb: bool,
    pub has_named_verb: bool,
    /// It has a `\b{...}`, a script run, or a loop over a group with a count past the engine's limit.
    pub needs_callouts: bool,
    /// What may follow depends on more than the position: it has references to groups, verbs or code.
    pub has_history: bool,
    /// Reading it again might warn, or give something else.
    pub is_unshareable: bool,
    /// It ends inside a comment, which would swallow whatever it is joined to.
    pub ends_in_comment: bool,
}

impl Facts {
    pub fn numbers_of(&self, group: &Reference) -> Vec<usize> {
        match group {
            Reference::Number(number) => Vec::from_iter(Some(*number).filter(|number| *number <= self.group_count)),
            Reference::Name(name) => {
                self.names.iter().find(|(known, _)| known == name).map_or(Vec::new(), |(_, numbers)| numbers.clone())
            }
        }
    }
}

pub struct Block {
    pub kind: BlockKind,
    /// The characters of the source from its `{` through its `}`.
    pub code: Range<usize>,
    /// Those in force where it stands, which the pattern that it gives inherits.
    pub modifiers: super::Modifiers,
}

/// What the match does with the value of a code block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BlockKind {
    /// `(?{ })`
    Statement,
    /// `(?(?{ })...)`
    Condition,
    /// `(??{ })`
    Pattern,
}

pub enum Node {
    /// `folding` says by which rules case is ignored, if it is.
    Character {
        code: u32,
        folding: Option<Charset>,
    },
    Class(Set),
    /// Something that matches text, as the engine spells it.
    Atom(&'static str),
    Assertion(Anchor),
    /// `(*NAME:argument)`, where either may be empty.
    Verb {
        name: String,
        argument: String,
    },
    Boundary {
        kind: Boundary,
        is_negated: bool,
    },
    Sequence(Vec<Node>),
    Alternation(Vec<Node>),
    Group(Group, Box<Node>),
    Repeat(Box<Node>, Quantifier),
    Conditional(Box<(Condition, Node, Node)>),
    Backreference {
        group: Reference,
        folding: Option<Charset>,
    },
    Call(Reference),
    /// An index into [`Facts::blocks`].
    Block(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Anchor {
    Start,
    LineStart,
    /// `\G`
    Position,
    End,
    /// `\Z`: the end, or before a newline that is last.
    LastLineEnd,
    LineEnd,
    /// `\K`
    Keep,
}

impl Anchor {
    pub fn spelling(self) -> &'static str {
        [r"\A", "^", r"\G", r"\z", r"\Z", "$", r"\K"][self as usize]
    }

    /// What perl's own engine calls it.
    pub fn name(self) -> &'static str {
        ["SBOL", "MBOL", "GPOS", "EOS", "SEOL", "MEOL", "KEEPS"][self as usize]
    }
}

pub enum Boundary {
    Word(Charset),
    Segment(Segment),
}

/// What `\b{...}` divides text into.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Segment {
    Grapheme,
    Word,
    Sentence,
    Line,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Group {
    Plain,
    Capture,
    /// `(?|`: each branch numbers its groups from the same place.
    BranchReset,
    Atomic,
    ScriptRun,
    Ahead {
        is_negated: bool,
    },
    Behind {
        is_negated: bool,
    },
}

#[derive(Clone, Copy)]
pub struct Quantifier {
    pub least: usize,
    pub most: Option<usize>,
    pub greediness: Greediness,
}

impl Quantifier {
    /// The most that one may count.
    pub const LIMIT: usize = i32::MAX as usize - 1;
    pub const ENGINE_LIMIT: usize = 65_535;

    pub fn is_past_engine(self) -> bool {
        self.least.max(self.most.unwrap_or(0)) > Quantifier::ENGINE_LIMIT
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Greediness {
    Greedy,
    Lazy,
    Possessive,
}

pub enum Condition {
    HasMatched(Reference),
    IsRecursing(Option<Reference>),
    Definition,
    /// A lookaround or a code block.
    Holds(Node),
}

#[derive(Clone)]
pub enum Reference {
    Number(usize),
    Name(Str),
}

/// Runs one level of a walk over a pattern, whose brackets may nest a thousand deep.
pub fn descend<T>(level: impl FnOnce() -> T) -> T {
    crate::runtime::native_stack::with_room(128 << 10, 4 << 20, level)
}

impl Node {
    pub const EMPTY: Node = Node::Sequence(Vec::new());

    /// The nodes that it matches one after another.
    pub fn parts(&self) -> &[Node] {
        if let Node::Sequence(parts) = self { parts } else { std::slice::from_ref(self) }
    }

    /// The node inside any brackets that only group.
    pub fn ungrouped(&self) -> &Node {
        let mut node = self;
        while let Node::Group(Group::Plain, body) = node {
            node = body;
        }
        node
    }

    /// Whether it matches in one way only, and has no parts.
    pub fn is_atom(&self) -> bool {
        matches!(self, Node::Character { .. } | Node::Class(_) | Node::Atom(_))
    }

    /// The most passes of a loop, if there are too many to unroll it, as the engine would.
    pub fn large_count(&self) -> Option<usize> {
        match self {
            Node::Repeat(body, Quantifier { least, most: Some(most @ 200..), .. }) if least < most => {
                (matches!(**body, Node::Group(..)) || *most > Quantifier::ENGINE_LIMIT).then_some(*most)
            }
            _ => None,
        }
    }

    /// The fewest and the most characters that it matches. The most is `usize::MAX` if there is no bound, and
    /// absent if it depends on another part of the pattern.
    pub fn width(&self) -> (usize, Option<usize>) {
        let either = |left: (usize, Option<usize>), right: (usize, Option<usize>)| {
            (left.0.min(right.0), left.1.zip(right.1).map(|(left, right)| left.max(right)))
        };
        descend(|| match self {
            Node::Atom(r"\R") => (1, Some(2)),
            Node::Atom(r"\X") => (1, Some(usize::MAX)),
            Node::Character { .. } | Node::Class(_) | Node::Atom(_) => (1, Some(1)),
            Node::Assertion(_) | Node::Verb { .. } | Node::Boundary { .. } => (0, Some(0)),
            Node::Group(Group::Ahead { .. } | Group::Behind { .. }, _) => (0, Some(0)),
            Node::Group(_, body) => body.width(),
            Node::Sequence(parts) => parts.iter().map(Node::width).fold((0usize, Some(0usize)), |sum, part| {
                (sum.0.saturating_add(part.0), sum.1.zip(part.1).map(|(sum, part)| sum.saturating_add(part)))
            }),
            Node::Alternation(branches) => branches.iter().map(Node::width).reduce(either).unwrap_or_default(),
            Node::Conditional(parts) => either(parts.1.width(), parts.2.width()),
            Node::Repeat(body, Quantifier { least, most, .. }) => {
                let (shortest, longest) = body.width();
                (
                    shortest.saturating_mul(*least),
                    longest.map(|longest| longest.saturating_mul(most.unwrap_or(usize::MAX))),
                )
            }
            Node::Backreference { .. } | Node::Call(_) | Node::Block(_) => (0, None),
        })
    }

    /// Whether `test` holds of this node, or of one inside it.
    pub fn any(&self, test: &impl Fn(&Node) -> bool) -> bool {
        test(self)
            || match self {
                Node::Sequence(parts) | Node::Alternation(parts) => descend(|| {
                    parts.iter().any(|part| if let Node::Character { .. } = part { test(part) } else { part.any(test) })
                }),
                Node::Group(_, body) | Node::Repeat(body, _) => descend(|| body.any(test)),
                Node::Conditional(parts) => descend(|| parts.1.any(test) || parts.2.any(test)),
                _ => false,
            }
    }

    /// Whether it is a loop that can reach one position in many ways, as `(a+)*` can.
    pub fn is_ambiguous_loop(&self) -> bool {
        let has_choice = |node: &Node| matches!(node, Node::Repeat(..) | Node::Alternation(_));
        matches!(self, Node::Repeat(body, Quantifier { least: 0 | 1, most: None, .. }) if body.any(&has_choice))
    }

    /// The text that it stands for, if it is nothing but ASCII characters.
    pub fn plain_text(&self) -> Option<Vec<u8>> {
        match self {
            Node::Character { code: code @ ..0x80, folding: None } => Some(vec![*code as u8]),
            Node::Sequence(parts) => parts.iter().try_fold(Vec::new(), |mut text, part| {
                match part {
                    Node::Character { code: code @ ..0x80, folding: None } => text.push(*code as u8),
                    _ => text.extend(part.plain_text()?),
                }
                Some(text)
            }),
            Node::Group(Group::Plain, body) => descend(|| body.plain_text()),
            _ => None,
        }
    }
}
