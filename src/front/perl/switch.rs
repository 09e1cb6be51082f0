//! The `switch` feature, and smart matching.
//!
//! `given` and `when` are blocks with labels that no program can spell. `leavewhen` leaves the nearest block
//! with its label, and gives that block its value.

use super::Parser;
use super::tokens::Rule;
use crate::front::scopes::Variables;
use crate::optree::context::{GIVEN, WHEN, in_void};
use crate::optree::perl::operator;
use crate::optree::{Detail, Flags, OpCode, OpRef, Region, RegionKind, descend};
use crate::runtime::Flow;
use crate::value::Value;

/// Whether `when` takes this expression for its truth, and does not match `$_` against it.
fn is_test(op: OpRef) -> bool {
    use OpCode::*;
    let op = op.unwrapped();
    match op.code() {
        And => descend(|| op.kids().iter().all(|side| is_test(side))),
        Or | Dor => descend(|| is_test(op.kid(0))),
        Not | Xor | Defined | Exists | Eof | Match | SmartMatch | EnterSub | Flop | CmpChainAnd | FileTest | Isa => {
            true
        }
        Const => matches!(op.constant(), Some(Value::True | Value::False)),
        Compare | StringCompare => false,
        code => operator::binary(code).is_some_and(|operator| operator.three_way().is_some()),
    }
}

impl Parser<'_> {
    pub(super) fn smart_match(&mut self, left: OpRef, right: OpRef) -> OpRef {
        let [left, right] = [left, right].map(|side| match side.code() {
            OpCode::ArraySlice | OpCode::HashSlice => self.build.listed(OpCode::AnonList, &[side]),
            OpCode::Match if !side.has(Flags::STACKED) => {
                side.code.set(OpCode::QuoteRegex);
                side
            }
            _ => self.referenced_if_aggregate(side),
        });
        self.build.binary(OpCode::SmartMatch, left, right)
    }

    fn labelled_block(&mut self, label: &str, variables: Variables, statements: &[OpRef]) -> OpRef {
        let region = Region { label: Some(label.into()), ..Region::new(RegionKind::Block, variables.own) };
        self.needs_scope = true;
        self.around_region(region, statements)
    }

    fn switch_argument(&mut self) -> Flow<OpRef> {
        self.advance();
        self.expect(Rule::want_term, Rule::open_paren)?;
        let Some(argument) = self.bracketed(Rule::close_paren)? else { return self.syntax_error() };
        self.queue.clear();
        self.scopes.introduce();
        Ok(argument.unflagged(Flags::PARENS))
    }

    pub(super) fn given_statement(&mut self) -> Flow<OpRef> {
        let scope = self.open_scope();
        let subject = self.switch_argument()?;
        let (subject, topic) = (self.referenced_if_aggregate(subject), self.localize(self.topic())?);
        let binding = in_void(self.assignment(topic, subject)?);
        let was_in_given = std::mem::replace(&mut self.in_given, true);
        let body = self.block_value()?;
        self.in_given = was_in_given;
        let variables = self.close_scope(scope);
        Ok(self.labelled_block(GIVEN, variables, &[binding, body]))
    }

    pub(super) fn when_statement(&mut self) -> Flow<OpRef> {
        self.in_name_scope(|parser| {
            let test = parser.switch_argument()?;
            let body = parser.block_value()?;
            Ok(parser.when(test, body))
        })
    }

    pub(super) fn default_statement(&mut self) -> Flow<OpRef> {
        self.advance();
        self.block_value().map(|body| self.chosen_case(body))
    }

    pub(super) fn when(&mut self, test: OpRef, body: OpRef) -> OpRef {
        let test = if is_test(test) { test } else { self.smart_match(self.topic(), test) };
        let case = self.chosen_case(body);
        self.build.conditional(test, case, self.build.leaf(OpCode::Stub))
    }

    /// Runs `body` and then leaves the `given`, unless it says `continue`.
    fn chosen_case(&mut self, body: OpRef) -> OpRef {
        let exit = self.leave_case(GIVEN, &[if self.in_given { body } else { in_void(body) }]);
        self.labelled_block(WHEN, Variables::default(), &[exit])
    }

    pub(super) fn leave_case(&self, label: &str, results: &[OpRef]) -> OpRef {
        self.build.marked(OpCode::LeaveWhen, results).detailed(Detail::Label(self.keep(label.into())))
    }
}
