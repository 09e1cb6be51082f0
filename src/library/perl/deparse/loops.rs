//! Loops and bare blocks.

use super::Deparser;
use super::operators::Precedence;
use super::statements::{inner, statements_of};
use crate::optree::{Flags, Iteration, OpCode, OpRef, RegionKind};

/// The parts of a `leaveloop`.
struct Loop {
    /// The `and` or `or` that ends it.
    branch: Option<OpRef>,
    body: &'static [OpRef],
    continuation: Option<OpRef>,
    end: u32,
}

impl Loop {
    fn of(exit: OpRef) -> Loop {
        let branch = Some(inner(exit.kid(1))).filter(|branch| !branch.is(OpCode::LineSeq));
        let sequence = branch.map_or(exit.kid(1), |branch| branch.kid(1));
        let mut body = sequence.kids();
        body = body.split_last().filter(|(last, _)| last.is(OpCode::Unstack)).map_or(body, |(_, rest)| rest);
        let continuation = sequence.has(Flags::HAS_CONTINUE).then(|| body.split_off_last().copied()).flatten();
        Loop { branch, body, continuation, end: sequence.span.get().end }
    }
}

impl Deparser<'_> {
    pub(super) fn loop_statement(&mut self, exit: OpRef) -> Option<String> {
        let region =
            exit.own_region().filter(|region| region.kind.repeats() || region.kind == RegionKind::BareBlock)?;
        let parts = Loop::of(exit);
        Some(match (region.kind, &region.iteration) {
            (RegionKind::ModifierLoop, _) => {
                let head = self.while_head(&parts, "", "");
                format!("{} {head};", self.leading_expression(parts.body[0]))
            }
            (RegionKind::BareBlock, _) => {
                let mut text = self.loop_blocks(&parts);
                // A leading constant could make the braces those of a hash.
                if text[1..].trim_start().starts_with(|first: char| first.is_ascii_digit() || "'\"".contains(first)) {
                    text.insert(1, ';');
                }
                text
            }
            (_, Some(iteration)) => self.scoped(|this| this.foreach(exit.kid(0), iteration, parts)),
            _ if parts.continuation.is_some_and(|step| statements_of(step).is_none()) => self.counting_loop(None, exit),
            _ => self.scoped(|this| this.while_head(&parts, "(", ") ") + &this.loop_blocks(&parts)),
        })
    }

    fn while_head(&mut self, parts: &Loop, open: &str, close: &str) -> String {
        let test = parts.branch.map_or("1".into(), |branch| self.expression(branch.kid(0), Precedence::Modifier));
        let keyword = if parts.branch.is_some_and(|branch| branch.is(OpCode::Or)) { "until" } else { "while" };
        format!("{keyword} {open}{test}{close}")
    }

    fn loop_body(&mut self, parts: &Loop) -> String {
        match parts.body {
            &[block] if statements_of(block).is_some() => self.block(block),
            statements => self.braces(|this| this.statements(statements, parts.end)),
        }
    }

    fn loop_blocks(&mut self, parts: &Loop) -> String {
        let body = self.loop_body(parts);
        match parts.continuation {
            Some(block) => format!("{body}{}continue {}", self.after_brace(), self.block(block)),
            None => body,
        }
    }

    /// `for (START; TEST; STEP) BLOCK`
    pub(super) fn counting_loop(&mut self, start: Option<OpRef>, exit: OpRef) -> String {
        let parts = Loop::of(exit);
        self.scoped(|this| {
            let mut clause = |op: Option<OpRef>, level| op.map(|op| this.expression(op, level)).unwrap_or_default();
            let start = clause(start, Precedence::Modifier);
            let test = match parts.branch {
                Some(branch) if branch.is(OpCode::Or) => format!("!{}", clause(Some(branch.kid(0)), Precedence::Unary)),
                branch => clause(branch.map(|branch| branch.kid(0)), Precedence::Modifier),
            };
            let step = clause(parts.continuation, Precedence::Modifier);
            format!("for ({start}; {test}; {step}) {}", this.loop_body(&parts))
        })
    }

    fn foreach(&mut self, enter: OpRef, iteration: &Iteration, mut parts: Loop) -> String {
        let list = match enter.kid(1).items() {
            &[first, last] => {
                format!("{} .. {}", self.expression(first, Precedence::Range), self.expression(last, Precedence::Range))
            }
            items => self.expression(items[0], Precedence::Modifier),
        };
        let list = if iteration.reversed { format!("reverse {list}") } else { list };
        let variable = match (&iteration.global, iteration.lexicals, parts.body) {
            (Some(_), _, &[action])
                if statements_of(action).is_none() && (!action.is(OpCode::Stub) || action.has(Flags::PARENS)) =>
            {
                return format!("{} foreach ({list});", self.leading_expression(action));
            }
            (Some(glob), ..) => self.global_name(b'$', glob),
            (_, _, [binding, rest @ ..]) if binding.is(OpCode::RefAssign) => {
                parts.body = rest;
                let variable = self.aliased_variable(binding);
                let variable = variable.trim_start_matches("local ");
                format!(
                    "\\{}{variable}",
                    if binding.lexical().is_some() && !variable.starts_with('&') { "my " } else { "" }
                )
            }
            (_, [only], _) => format!("my {}", self.declare_lexical(only)),
            (_, several, _) => {
                format!("my ({})", several.iter().map(|name| self.declare_lexical(name)).collect::<Vec<_>>().join(", "))
            }
        };
        format!("foreach {variable} ({list}) {}", self.loop_blocks(&parts))
    }
}
