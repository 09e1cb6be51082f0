//! Translates a pattern's tree into PCRE2's syntax, once for each form of subject string that it is run on.
//!
//! A subject is never converted. For one of bytes, the characters that it cannot hold are left out of the pattern.
//! The engine's own ideas of case, `\w` and `\b` are not Perl's, so all three are spelt out.

mod alternatives;
mod characters;
mod counts;

use crate::runtime::perl::text::ctype::Ctype;
use std::fmt::Write;
use std::rc::Rc;
use std::sync::Arc;

use super::Pattern;
use super::callouts::{Point, Step};
use super::modifiers::Charset;
use super::sets::{Set, WORD};
use super::tree::{
    Anchor, BlockKind, Boundary, Condition, Facts, Greediness, Group, Node, Quantifier, Reference, descend,
};
use crate::runtime::pcre::Form;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Searching,
    /// Searching without trying any loop twice at one position, which is slower but never exponential.
    Remembering,
    /// Standing for a `(??{ })` in another pattern.
    Embedding,
    /// Searching a subject that is too short for any [large count](Node::large_count) to be reached.
    Uncounted,
}

/// What characters are, where that depends on more than the form of the subject.
#[derive(Clone, Default)]
pub struct Alphabet {
    pub is_utf8_locale: bool,
    pub ctype: Option<Arc<Ctype>>,
    /// The characters of the subject that have [placeholders](super::placeholders).
    pub originals: Option<Rc<[u32]>>,
}

impl PartialEq for Alphabet {
    fn eq(&self, other: &Alphabet) -> bool {
        self.is_utf8_locale == other.is_utf8_locale
            && self.ctype.as_ref().map(Arc::as_ptr) == other.ctype.as_ref().map(Arc::as_ptr)
            && self.originals == other.originals
    }
}

/// Whether an assertion must hold, or must not.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Polarity {
    Positive,
    Negative,
}

/// Whether a loop remembers where it has failed, which keeps an ambiguous one from taking exponential time.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Memoize {
    Failures,
    Nothing,
}

struct Translator<'a> {
    facts: &'a Facts,
    form: Form,
    alphabet: &'a Alphabet,
    /// The engine's own `\G` is where the search starts, which is too late for one with text before it.
    has_inner_anchor: bool,
    /// Whether a loop that fails at a position would always fail there.
    may_remember: bool,
    ignores_large_counts: bool,
    loop_count: usize,
    out: String,
}

pub fn translate(pattern: &Pattern, form: Form, purpose: Purpose, alphabet: &Alphabet) -> String {
    let (syntax, has_inner_anchor) = (&pattern.syntax, pattern.study.position_lead > 0);
    let (facts, may_remember) = (&syntax.facts, purpose == Purpose::Remembering);
    // Code blocks must run as often as they would if the engine took no short cuts.
    let is_observed =
        !facts.blocks.is_empty() || facts.needs_callouts || facts.has_folded_reference || purpose == Purpose::Embedding;
    let is_anchored = matches!(pattern.study.anchor, Some(Anchor::Start | Anchor::Position));
    let options = match () {
        () if is_observed => "(*NO_AUTO_POSSESS)(*NO_DOTSTAR_ANCHOR)",
        // The engine would look through the rest of a tokenizer's input for a character that the pattern needs.
        () if is_anchored && !pattern.study.is_anchor_implied && !facts.has_history => "(*NO_START_OPT)",
        () => "",
    };
    let (out, ignores_large_counts) = (format!("{options}(?ms)"), purpose == Purpose::Uncounted);
    let mut translator =
        Translator { facts, form, alphabet, has_inner_anchor, may_remember, ignores_large_counts, loop_count: 0, out };
    if purpose == Purpose::Embedding {
        translator.around(r"\G(?:", &syntax.root, ")");
        translator.callout(Step::ReportEnd, 0);
    } else if is_observed && pattern.study.anchor.is_none() {
        // Native code skips the starting places inside a leading loop that has failed, unless this comes first.
        translator.around("(?=)(?:", &syntax.root, ")");
    } else {
        translator.node(&syntax.root);
    }
    translator.out
}

impl Translator<'_> {
    fn around(&mut self, before: &str, node: &Node, after: &str) {
        self.out.push_str(before);
        self.node(node);
        self.out.push_str(after);
    }

    fn callout(&mut self, step: Step, index: usize) {
        _ = write!(self.out, "{}", Point { step, index });
    }

    fn callout_assertion(&mut self, step: Step, index: usize, polarity: Polarity) {
        _ = write!(self.out, "(?{}{})", if polarity == Polarity::Negative { '!' } else { '=' }, Point { step, index });
    }

    fn node(&mut self, node: &Node) {
        descend(|| match node {
            Node::Character { .. } => self.sequence(std::slice::from_ref(node)),
            Node::Class(set) => self.set(set),
            Node::Atom(r"\X") if self.form == Form::Utf8 => self.grapheme_cluster(),
            Node::Atom(spelling) => self.out.push_str(spelling),
            Node::Assertion(Anchor::Position) if self.has_inner_anchor => {
                self.callout_assertion(Step::Resume, 0, Polarity::Positive)
            }
            Node::Assertion(anchor) => self.out.push_str(anchor.spelling()),
            Node::Verb { name, argument } if argument.is_empty() => _ = write!(self.out, "(*{name})"),
            Node::Verb { name, argument } => _ = write!(self.out, "(*{name}:{argument})"),
            Node::Boundary { kind, is_negated: false } => self.boundary(kind, Polarity::Positive),
            Node::Boundary { kind, is_negated: true } => self.boundary(kind, Polarity::Negative),
            Node::Sequence(parts) => self.sequence(parts),
            Node::Alternation(branches) => self.alternation(branches),
            Node::Group(kind, body) => self.group(*kind, body),
            Node::Repeat(body, quantifier) if self.ignores_large_counts && node.large_count().is_some() => {
                self.repeat(body, Quantifier { most: None, ..*quantifier }, Memoize::Nothing)
            }
            Node::Repeat(body, quantifier) => {
                let memoize =
                    if self.may_remember && node.is_ambiguous_loop() { Memoize::Failures } else { Memoize::Nothing };
                self.repeat(body, *quantifier, memoize)
            }
            Node::Conditional(parts) => self.conditional(&parts.0, &parts.1, &parts.2),
            Node::Backreference { group, folding } => self.backreference(group, *folding),
            Node::Call(group) => _ = write!(self.out, "(?{})", self.facts.numbers_of(group).first().unwrap_or(&0)),
            Node::Block(index) => self.block(*index),
        })
    }

    /// Neighbouring characters are folded together, since one character of the subject may stand for several.
    fn sequence(&mut self, parts: &[Node]) {
        let folding = |node: &Node| if let Node::Character { folding, .. } = node { *folding } else { None };
        let code = |node: &Node| if let Node::Character { code, .. } = node { Some(*code) } else { None };
        for run in parts.chunk_by(|left, right| folding(left).is_some() && folding(left) == folding(right)) {
            match (folding(&run[0]), code(&run[0])) {
                (Some(charset), _) => self.folded_text(&run.iter().filter_map(code).collect::<Vec<_>>(), charset),
                (_, Some(code)) => self.character(code),
                _ => self.node(&run[0]),
            }
        }
    }

    /// Translates a part whose success does not depend on the position alone, or is not the match's.
    fn without_memory(&mut self, translate: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.may_remember, false);
        translate(self);
        self.may_remember = outer;
    }

    fn group(&mut self, kind: Group, body: &Node) {
        let opening = match kind {
            Group::Plain => return self.around("(?:", body, ")"),
            Group::Capture => return self.around("(", body, ")"),
            Group::BranchReset => return self.around("(?|", body, ")"),
            Group::Atomic => "(?>",
            Group::ScriptRun => {
                let closing = format!("){})", Point { step: Step::EndScriptRun, index: 0 });
                return self.without_memory(|translator| translator.around("(*sr:(?:", body, &closing));
            }
            Group::Ahead { is_negated: false } => "(?=",
            Group::Ahead { is_negated: true } => "(?!",
            Group::Behind { is_negated: false } => "(?<=",
            Group::Behind { is_negated: true } => "(?<!",
        };
        self.without_memory(|translator| translator.around(opening, body, ")"));
    }

    fn repeat(&mut self, body: &Node, quantifier: Quantifier, memoize: Memoize) {
        let Quantifier { least, most, greediness } = quantifier;
        let is_uncounted = least <= 1 && matches!(most, None | Some(1)) && greediness != Greediness::Possessive;
        match body {
            _ if most.is_some_and(|most| most < least) => return self.around("(?!)(?:", body, "){0}"),
            _ if quantifier.is_past_engine() => return self.long_repeat(body, quantifier),
            // In `(?:X{0,32766})*` the outer loop takes up where the inner one stops, so the count means nothing.
            _ if let Node::Repeat(inner, counted @ Quantifier { least: 0 | 1, greediness: Greediness::Greedy, .. }) =
                body.ungrouped()
                && body.ungrouped().large_count().is_some()
                && most.is_none()
                && greediness != Greediness::Lazy =>
            {
                self.out.push_str("(?:");
                self.without_memory(|translator| {
                    translator.repeat(inner, Quantifier { most: None, ..*counted }, Memoize::Nothing)
                });
                self.out.push(')');
            }
            _ if memoize == Memoize::Failures && is_uncounted => {
                self.loop_count += 1;
                self.around(&format!("(?:{}", Point { step: Step::Visit, index: self.loop_count }), body, ")");
            }
            _ if body.is_atom() => self.node(body),
            Node::Group(Group::Plain | Group::Capture, _) if is_uncounted => self.node(body),
            _ => self.without_memory(|translator| translator.around("(?:", body, ")")),
        }
        let most = most.map_or(String::new(), |most| most.to_string());
        _ = write!(self.out, "{{{least},{most}}}{}", ["", "?", "+"][greediness as usize]);
    }

    fn backreference(&mut self, group: &Reference, folding: Option<Charset>) {
        let reference = self.first_matched(group, |number| match folding.map(|charset| self.settled(charset)) {
            None => format!("\\g{{{number}}}"),
            Some(_) if self.form == Form::Bytes => format!("(?i:\\g{{{number}}})"),
            Some(charset) => {
                let index = number * Charset::ALL.len() + charset as usize;
                format!("{}(?:{}.)*+", Point { step: Step::Compare, index }, Point { step: Step::Follow, index })
            }
        });
        self.out.push_str(&reference);
    }

    /// A name that several groups share stands for the first of them that has matched.
    fn first_matched(&self, group: &Reference, then: impl Fn(usize) -> String) -> String {
        match self.facts.numbers_of(group)[..] {
            [only] if !then(only).is_empty() => then(only),
            ref numbers => {
                numbers.iter().rfold("(?!)".into(), |rest, number| format!("(?({number}){}|{rest})", then(*number)))
            }
        }
    }

    fn conditional(&mut self, condition: &Condition, yes: &Node, no: &Node) {
        let first = |group: &Reference| self.facts.numbers_of(group).first().copied();
        let test = match condition {
            Condition::Definition => return self.around("(?(DEFINE)", yes, ")"),
            Condition::HasMatched(group) => match self.facts.numbers_of(group)[..] {
                [only] => format!("({only})"),
                _ => format!("(?={})", self.first_matched(group, |_| String::new())),
            },
            Condition::IsRecursing(None) => "(R)".into(),
            Condition::IsRecursing(Some(group)) => first(group).map_or("(?!)".into(), |number| format!("(R{number})")),
            Condition::Holds(_) => String::new(),
        };
        _ = write!(self.out, "(?{test}");
        if let Condition::Holds(assertion) = condition {
            self.node(assertion);
        }
        self.node(yes);
        self.around("|", no, ")");
    }

    fn boundary(&mut self, kind: &Boundary, polarity: Polarity) {
        let is_negated = polarity == Polarity::Negative;
        match *kind {
            Boundary::Segment(segment) => self.callout_assertion(Step::Divide, segment as usize, polarity),
            Boundary::Word(_) if self.form == Form::Bytes => self.out.push_str(if is_negated { r"\B" } else { r"\b" }),
            Boundary::Word(charset) => {
                let [after_word, otherwise] = if is_negated { ["(?=", "|(?!"] } else { ["(?!", "|(?="] };
                let word = Node::Class(Set::Named(&WORD, charset));
                ["(?(?<=", after_word, otherwise].iter().for_each(|opening| self.around(opening, &word, ")"));
                self.out.push(')');
            }
        }
    }

    /// See [`Step`] for what the callouts do.
    fn block(&mut self, index: usize) {
        let [run, undo, has_more, choose, consume] =
            [Step::Run, Step::Undo, Step::HasMore, Step::Choose, Step::Consume].map(|step| Point { step, index });
        _ = match self.facts.blocks[index].kind {
            BlockKind::Condition => write!(self.out, "(?={run})"),
            BlockKind::Statement => write!(self.out, "(?:{run}|{undo}(*F))"),
            // A callout can neither offer choices nor consume text. So a lookahead that is not atomic offers one
            // choice for each place where the inner pattern might end, and a loop consumes text up to it.
            BlockKind::Pattern => {
                write!(self.out, "(?:{run}|{undo}(*F))(*napla:(?:{has_more}.)*?){choose}(?:{consume}.)*+")
            }
        };
    }

    /// The charset that `charset` amounts to for this form of subject. `Depends` is left only where it means bytes.
    fn settled(&self, charset: Charset) -> Charset {
        let is_unicode = self.facts.implies_unicode || matches!(self.form, Form::Utf8 | Form::Damaged);
        match charset {
            Charset::Depends if is_unicode => Charset::Unicode,
            Charset::Locale if self.alphabet.is_utf8_locale => Charset::Unicode,
            _ => charset,
        }
    }
}
