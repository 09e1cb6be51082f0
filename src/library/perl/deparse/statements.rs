//! Sequences of statements, blocks, and the compound statements other than loops.

use super::Deparser;
use super::operators::Precedence;
use crate::optree::context::{GIVEN, WHEN};
use crate::optree::{Detail, Flags, OpCode, OpRef, RegionKind, descend};
use crate::runtime::Features;

/// The op under the wrappers that stand for no source.
pub fn inner(mut op: OpRef) -> OpRef {
    while let &[only] = op.kids()
        && (op.is(OpCode::Scalar) && op.has(Flags::IMPLIED)
            || op.is(OpCode::Null)
                && matches!(op.was.get(), OpCode::Null | OpCode::Not | OpCode::Rv2Cv)
                && !op.has(Flags::BODY_FIRST))
    {
        op = only;
    }
    op
}

/// The statements of `op`, if it is a plain block.
pub fn statements_of(op: OpRef) -> Option<&'static [OpRef]> {
    let is_plain = || op.own_region().is_some_and(|region| region.kind == RegionKind::Block && region.label.is_none());
    match op.code() {
        OpCode::Scope => Some(op.kids()),
        OpCode::Leave if is_plain() && !op.kids().last()?.is(OpCode::Catch) => Some(&op.kids()[1..]),
        _ => None,
    }
}

fn is_labelled(op: OpRef, label: &str) -> bool {
    op.is(OpCode::Leave) && op.own_region().and_then(|region| region.label.as_ref()).is_some_and(|own| *own == *label)
}

impl Deparser<'_> {
    /// The lines for `ops`, and for what the program declares among them, up to the position `end`.
    pub(super) fn statements(&mut self, ops: &[OpRef], end: u32) -> Vec<String> {
        let (mut subs, ops): (Vec<OpRef>, Vec<OpRef>) =
            ops.iter().partition(|op| super::declarations::defines_lexical_sub(op));
        let (mut lines, mut labels, mut rest) = (Vec::new(), String::new(), ops.as_slice());
        while let [op, later @ ..] = rest {
            rest = later;
            if op.is_or_was(OpCode::NextState) {
                // The one that lexical subs were put under belongs to no statement.
                if op.span.get().start <= later.first().map_or(0, |next| next.span.get().end) {
                    self.declare_up_to(op.span.get().start, &mut subs, &mut lines);
                    self.enter_site(op.site.get(), &mut lines);
                    // As in perl, the only statement of a simple block has no line of its own.
                    lines.extend(op.is(OpCode::NextState).then(|| self.line_directive(op.site.get())).flatten());
                }
                if let Detail::Label(label) = op.detail.get() {
                    labels += &format!("{label}: ");
                }
            } else if let &[step, counting, ..] = later
                && step.is(OpCode::Unstack)
            {
                lines.push(std::mem::take(&mut labels) + &self.counting_loop(Some(op), counting));
                rest = &later[2..];
            } else if !op.is(OpCode::Stub) || op.has(Flags::PARENS) || !labels.is_empty() {
                lines.push(std::mem::take(&mut labels) + &descend(|| self.statement(op)));
            }
        }
        self.declare_up_to(end, &mut subs, &mut lines);
        lines
    }

    pub(super) fn new_line(&self) -> String {
        format!("\n{}", " ".repeat(self.depth * self.options.indent))
    }

    /// Runs `write` in a scope of its own.
    pub(super) fn scoped<R>(&mut self, write: impl FnOnce(&mut Self) -> R) -> R {
        let (pragmas, names) = (self.pragmas.clone(), self.names.len());
        let result = write(self);
        self.pragmas = pragmas;
        self.names.truncate(names);
        result
    }

    /// Braces around the lines that `write` gives.
    pub(super) fn braces(&mut self, write: impl FnOnce(&mut Self) -> Vec<String>) -> String {
        self.depth += 1;
        let (lines, margin) = (self.scoped(write), self.new_line());
        self.depth -= 1;
        let indented = |line: &String| format!("{}{line}", if line.starts_with("#line ") { "\n" } else { &margin });
        let content = if lines.is_empty() { format!("{margin}();") } else { lines.iter().map(indented).collect() };
        format!("{{{content}{}}}", self.new_line())
    }

    /// `op` as a block, whether or not it is one.
    pub(super) fn block(&mut self, op: OpRef) -> String {
        let (op, end) = (inner(op), op.span.get().end);
        self.braces(|this| this.statements(statements_of(op).unwrap_or(&[op]), end))
    }

    /// A block that is there for its value, whose last statement needs no semicolon.
    pub(super) fn value_block(&mut self, ops: &[OpRef], end: u32) -> String {
        self.braces(|this| {
            let mut lines = this.statements(ops, end);
            lines.last_mut().into_iter().for_each(|last| last.truncate(last.trim_end_matches(';').len()));
            lines
        })
    }

    /// A block inside an expression, which starts on the line of its brace.
    pub(super) fn inline_block(&mut self, ops: &[OpRef], end: u32) -> String {
        let mut lines = self.scoped(|this| this.statements(ops, end));
        // A leading word or string and a comma would make the braces those of a hash.
        if let (Some(first), [_, list, ..]) = (lines.first_mut(), ops)
            && list.is_or_was(OpCode::List)
            && list
                .items()
                .first()
                .is_some_and(|item| matches!(item.code(), OpCode::Const | OpCode::Stringify | OpCode::Undef))
            && !first.starts_with(['#', '('])
        {
            first.insert(0, if first.starts_with(['\'', '"']) { '+' } else { ';' });
        }
        let margin = if self.options.numbers_lines { "\n".into() } else { self.new_line() };
        let start = if lines.first().is_some_and(|line| line.starts_with('#')) { "\n" } else { "" };
        format!("{{{start}{}}}", if lines.is_empty() { "();".into() } else { lines.join(&margin) })
    }

    pub(super) fn statement(&mut self, op: OpRef) -> String {
        let op = inner(op);
        self.compound(op).unwrap_or_else(|| self.simple_statement(op) + ";")
    }

    /// An expression, or one with `if` or `unless` after it.
    fn simple_statement(&mut self, op: OpRef) -> String {
        let (OpCode::And | OpCode::Or, &[test, action], false) = (op.code(), op.kids(), self.options.parenthesizes)
        else {
            return if op.is(OpCode::Stub) && !op.has(Flags::PARENS) {
                String::new()
            } else {
                self.leading_expression(op)
            };
        };
        let test = self.expression(test, Precedence::Modifier);
        format!("{} {} {test}", self.leading_expression(action), if op.is(OpCode::And) { "if" } else { "unless" })
    }

    /// An expression that starts a statement, where a brace would start a block.
    pub(super) fn leading_expression(&mut self, op: OpRef) -> String {
        let text = self.expression(op, Precedence::Modifier);
        if text.starts_with('{') || text.starts_with("sub ") && !op.is(OpCode::Reference) {
            format!("+{text}")
        } else {
            text
        }
    }

    /// The statement for `op`, if it is not just an expression.
    pub(super) fn compound(&mut self, op: OpRef) -> Option<String> {
        use OpCode::*;
        let is_block = |op: OpRef| statements_of(op).is_some();
        Some(match (op.code(), op.kids()) {
            (And | Or, &[_, block]) if is_block(block) => self.scoped(|this| this.if_chain(op)),
            (CondExpr, &[_, then, otherwise]) if is_block(then) || is_block(otherwise) => {
                self.scoped(|this| this.if_chain(op))
            }
            (CondExpr, &[test, case, _]) if is_labelled(case, WHEN) => {
                let test = self.expression(test, Precedence::Modifier);
                format!("{} ({test}) {}", self.feature_word("when", Features::SWITCH), self.block(case.kid(1).kid(1)))
            }
            (Leave, &[_, exit]) if is_labelled(op, WHEN) => {
                format!("{} {}", self.feature_word("default", Features::SWITCH), self.block(exit.kid(1)))
            }
            (Leave, &[_, binding, block]) if is_labelled(op, GIVEN) => {
                let subject = self.expression(binding.kid(0), Precedence::Modifier);
                format!("{} ({subject}) {}", self.feature_word("given", Features::SWITCH), self.block(block))
            }
            (Leave, [_, finally @ .., catch]) if catch.is(Catch) => self.try_statement(catch, finally.first().copied()),
            (Defer, &[closure]) => format!("defer {}", self.block_of_closure(closure)),
            (LineSeq, steps) => self.statements(steps, 0).join(&self.new_line()),
            (Leave | LeaveLoop, _) => return self.loop_statement(op),
            _ => return None,
        })
    }

    /// What goes between a closing brace and a word such as `else`.
    pub(super) fn after_brace(&self) -> String {
        if self.options.cuddles { " ".into() } else { self.new_line() }
    }

    /// `if` or `unless`, with each `elsif` and the `else`.
    fn if_chain(&mut self, mut branch: OpRef) -> String {
        let mut text = String::new();
        loop {
            let mut test = self.expression(branch.kid(0), Precedence::Modifier);
            let keyword = match (text.is_empty(), branch.is(OpCode::Or)) {
                (true, is_negated) => ["if", "unless"][usize::from(is_negated)],
                (false, false) => "elsif",
                (false, true) => {
                    test = format!("not({test})");
                    "elsif"
                }
            };
            text += &format!("{keyword} ({test}) {}", self.block(branch.kid(1)));
            let Some(otherwise) = branch.kids().get(2) else { return text };
            text += &self.after_brace();
            branch = inner(otherwise);
            if !matches!(branch.code(), OpCode::And | OpCode::Or | OpCode::CondExpr)
                || statements_of(branch.kid(1)).is_none()
            {
                return text + "else " + &self.block(branch);
            }
        }
    }

    fn try_statement(&mut self, catch: OpRef, finally: Option<OpRef>) -> String {
        let (attempt, gap) = (catch.kid(0), self.after_brace());
        let attempt = self.braces(|this| this.statements(&attempt.kids()[1..], attempt.span.get().end));
        let handler = self.scoped(|this| {
            let variable = catch.lexical().map(|variable| this.declare_lexical(variable)).unwrap_or_default();
            format!("catch({variable}) {}", this.block(catch.kid(1)))
        });
        let finally = finally.map(|defer| format!("{gap}finally {}", self.block_of_closure(defer.kid(0))));
        format!("try {attempt}{gap}{handler}{}", finally.unwrap_or_default())
    }
}
