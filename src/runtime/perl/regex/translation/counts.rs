//! Translates quantifiers whose bounds are above PCRE2's limit.

use std::fmt::Write;

use super::super::callouts::{Point, Step};
use super::super::counters::Bound;
use super::super::tree::{Greediness, Node, Quantifier};
use super::Translator;

const BLOCK: usize = Quantifier::ENGINE_LIMIT;

impl Translator<'_> {
    pub(super) fn long_repeat(&mut self, body: &Node, quantifier: Quantifier) {
        self.out.push_str(if quantifier.greediness == Greediness::Possessive { "(?>" } else { "(?:" });
        if body.is_atom() {
            self.in_blocks(body, quantifier)
        } else {
            self.counted(body, quantifier)
        }
        self.out.push(')');
    }

    /// Whole blocks of the most that the engine can count, and then what is left.
    fn in_blocks(&mut self, atom: &Node, Quantifier { least, most, greediness }: Quantifier) {
        let laziness = if greediness == Greediness::Lazy { "?" } else { "" };
        let exactly = |count: usize| format!("{{{count}}}");
        let up_to = |count: usize| format!("{{0,{count}}}{laziness}");
        let run = |translator: &mut Self, blocks: String, rest: String| {
            translator.around("(?:", atom, &format!("{{{BLOCK}}}){blocks}"));
            translator.around("", atom, &rest);
        };
        run(self, exactly(least / BLOCK), exactly(least % BLOCK));
        let (blocks, rest) = match most.map(|most| most - least) {
            None => return self.around("", atom, &format!("*{laziness}")),
            Some(optional @ ..=BLOCK) => return self.around("", atom, &up_to(optional)),
            Some(optional) => (optional / BLOCK, optional % BLOCK),
        };
        let mut choices = [(exactly(blocks), up_to(rest)), (up_to(blocks - 1), up_to(BLOCK - 1))];
        if greediness == Greediness::Lazy {
            choices.reverse();
        }
        for (opening, (blocks, rest)) in ["(?:", "|"].into_iter().zip(choices) {
            self.out.push_str(opening);
            run(self, blocks, rest);
        }
        self.out.push(')');
    }

    /// A loop with no bounds, whose passes are [counted](super::super::counters) by callouts.
    fn counted(&mut self, body: &Node, Quantifier { least, most, greediness }: Quantifier) {
        self.loop_count += 1;
        let number = self.loop_count;
        let undoable = |step: Step, count: usize| {
            let index = Bound { number, count }.into();
            format!("(?:{}|{}(*F))", Point { step, index }, Point { step: Step::Uncount, index })
        };
        let pass = undoable(Step::CountPass, most.unwrap_or(Quantifier::LIMIT));
        _ = write!(self.out, "{}(?:{pass}", undoable(Step::EnterLoop, 0));
        self.without_memory(|translator| translator.around("(?:", body, "))*"));
        self.out.push_str(if greediness == Greediness::Lazy { "?" } else { "" });
        self.out.push_str(&undoable(Step::LeaveLoop, least));
    }
}
