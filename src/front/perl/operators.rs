//! The op for each operator, folded to a constant where its operands are constants.

use std::cell::Cell;
use std::sync::LazyLock;

use hashbrown::HashMap;

use super::Parser;
use super::expressions::Precedence;
use super::tokens::{Rule, Token};
use crate::optree::context::{self, in_scalar};
use crate::optree::perl::operator;
use crate::optree::{Access, Detail, Flags, OpCode, OpRef, descend};
use crate::runtime::perl::number::Number;
use crate::runtime::perl::operators::{self, Binary};
use crate::runtime::perl::{arithmetic, convert};
use crate::runtime::{Features, Flow, Hints};
use crate::value::{Scalar, Value};

pub fn binary_code(symbol: &str) -> Option<OpCode> {
    static BY_SYMBOL: LazyLock<HashMap<&str, OpCode>> = LazyLock::new(|| {
        let codes = OpCode::ALL[OpCode::Add as usize..].iter().rev();
        codes.filter_map(|code| Some((operator::binary(*code)?.symbol(), *code))).collect()
    });
    BY_SYMBOL.get(symbol).copied()
}

/// The value of a constant that folding may use: a plain number or string.
fn foldable(op: OpRef) -> Option<&'static Value> {
    op.constant()
        .filter(|value| op.is(OpCode::Const) && !op.has(Flags::BARE) && value.is_direct() && !value.is_reference())
}

fn fold_binary(op: OpRef) -> Option<Value> {
    let (operator, left, right) = (operator::binary(op.code())?, foldable(op.kid(0))?, foldable(op.kid(1))?);
    let text = |value: &Value| value.is_defined().then(|| convert::plain_text(value));
    match operator {
        Binary::Concat => {
            let mut joined = text(left)?;
            joined.push(&text(right)?);
            Some(joined.into())
        }
        Binary::Repeat => super::folding::repetition(left, right),
        Binary::StringAnd | Binary::StringOr | Binary::StringXor => None,
        _ if operator.three_way() == Some(Binary::StringCompare) => {
            Some(operator.answer(Some(text(left)?.cmp(&text(right)?))))
        }
        _ => operators::numeric(operator, operator::domain(op), Number::of(left)?, Number::of(right)?),
    }
}

/// Code that folding removes is not held to `strict subs`.
fn discard(dead: OpRef) {
    dead.any(|op| {
        op.unflagged(Flags::BARE);
        false
    });
}

/// Which operator spells a range. It matters only to a flip-flop.
#[derive(Clone, Copy, PartialEq, Eq)]
enum RangeKind {
    /// `..`
    TwoDots,
    /// `...`, which does not test its right side until the next time.
    ThreeDots,
}

impl Parser<'_> {
    fn folded(&self, value: impl Into<Value>) -> OpRef {
        self.build.constant(value).flagged(Flags::FOLDED)
    }

    pub(super) fn constant_truth(&self, op: OpRef) -> Option<bool> {
        foldable(op).map(convert::plain_truth)
    }

    /// Applies `use integer` and the `bitwise` feature.
    pub(super) fn under_pragmas(&self, op: OpRef) -> OpRef {
        use OpCode::*;
        let is_textual =
            operator::binary(op.code()).is_some_and(|operator| operator.three_way() == Some(Binary::StringCompare));
        if self.has_hint(Hints::INTEGER) && !is_textual && !matches!(op.code(), Concat | Repeat | Power) {
            op.flagged(Flags::INTEGER);
        }
        if self.has_feature(Features::BITWISE) && matches!(op.code(), BitAnd | BitOr | BitXor | Complement) {
            op.flagged(Flags::NUMERIC);
        }
        op
    }

    /// The op of one link of a chain, still without its operands.
    pub(super) fn comparison(&self, token: Token) -> OpRef {
        self.under_pragmas(self.build.leaf(binary_code(self.spelling(token)).unwrap_or(OpCode::Equal)))
    }

    pub(super) fn operation(&self, code: OpCode, left: OpRef, right: OpRef) -> OpRef {
        let op = self.under_pragmas(self.build.binary(code, left, right));
        match fold_binary(op) {
            Some(value) if !self.has_hint(Hints::OWN_ORDER) => self.folded(value),
            _ => op,
        }
    }

    /// Whether a dot between the two would be folded.
    fn joins_constants(&self, left: OpRef, right: OpRef) -> bool {
        [left, right].iter().all(|side| foldable(side).is_some_and(Value::is_defined))
            && !self.has_hint(Hints::OWN_ORDER)
    }

    /// Reads the rest of a run of dots between constants. Folding each dot alone would keep a longer string for each.
    pub(super) fn dotted(&mut self, first: OpRef, dot: Token, mut right: OpRef) -> Flow<OpRef> {
        if !self.joins_constants(first, right) {
            return self.binary(dot, first, right);
        }
        let text_of = |op: OpRef| op.constant().map(convert::plain_text).unwrap_or_default();
        let mut joined = text_of(first);
        loop {
            joined.push(&text_of(right));
            let dot = self.peek(Rule::want_operator)?;
            if dot.rule != Rule::add_op || self.spelling(dot) != "." {
                return Ok(self.folded(joined));
            }
            self.advance();
            right = self.operand(Precedence::Multiply)?;
            if !self.joins_constants(first, right) {
                return self.binary(dot, self.folded(joined), right);
            }
        }
    }

    pub(super) fn binary(&mut self, operator: Token, left: OpRef, right: OpRef) -> Flow<OpRef> {
        match operator.rule {
            Rule::low_or_op | Rule::low_and_op => self.check_left_of_logical(left)?,
            Rule::bit_and_op | Rule::bit_or_op => self.check_bitwise_operands(operator, [left, right])?,
            Rule::chaining_relational if !left.is(OpCode::Not) => self.check_array_base(operator, [left, right])?,
            _ => self.check_negated_operand(operator, left, right)?,
        }
        Ok(match (operator.rule, self.spelling(operator)) {
            (Rule::assign_op, "=") => {
                self.check_reversed_operator(operator).and_then(|()| self.assignment(left, right))?
            }
            (Rule::assign_op, _) => self.operator_assignment(operator, left, right),
            (Rule::binding_op, spelling) => {
                let is_negated = spelling == "!~";
                let bound = self.bind(left, right)?;
                if is_negated && let Some(operator) = super::patterns::copying_operator(bound) {
                    self.error_near(format_args!("Using !~ with {operator} doesn't make sense"));
                }
                if is_negated { self.not(bound) } else { bound }
            }
            (Rule::range_op, "...") => self.range(left, right, RangeKind::ThreeDots),
            (Rule::range_op, _) => self.range(left, right, RangeKind::TwoDots),
            (_, "&&" | "and") => self.guarded(left, right)?,
            (_, "||" | "or") => self.short_circuit(OpCode::Or, left, right)?,
            (_, "//") => self.logical(OpCode::Dor, left, right),
            (_, "xor" | "^^") => self.build.binary(OpCode::Xor, left, right),
            (_, "isa") => self.build.binary(OpCode::Isa, left, right.unflagged(Flags::BARE)),
            (_, "~~") => self.smart_match(left, right),
            (_, "x") if left.has(Flags::PARENS) => {
                self.build.op(OpCode::RepeatList, &[self.build.open_list(&[left]), in_scalar(right)])
            }
            (_, symbol) => match binary_code(symbol) {
                Some(code) => self.operation(code, left, right),
                None => return self.syntax_error(),
            },
        })
    }

    /// `right` if `condition` holds.
    pub(super) fn guarded(&mut self, condition: OpRef, right: OpRef) -> Flow<OpRef> {
        let declared = if right.is(OpCode::List) { right.items().first().unwrap_or(&right) } else { &right };
        let is_declaration = declared.lexical().is_some() && declared.has(Flags::INTRO) && !declared.has(Flags::OUR);
        if is_declaration && self.constant_truth(condition) == Some(false) {
            return self.fatal("This use of my() in false conditional is no longer allowed");
        }
        self.short_circuit(OpCode::And, condition, right)
    }

    /// `&&` or `||`, with the warnings that its left side deserves.
    pub(super) fn short_circuit(&mut self, code: OpCode, left: OpRef, right: OpRef) -> Flow<OpRef> {
        self.check_tested_read(left)?;
        self.condition(left).map(|left| self.logical(code, left, right))
    }

    pub(super) fn logical(&self, code: OpCode, left: OpRef, right: OpRef) -> OpRef {
        let runs_right = match code {
            OpCode::Dor => foldable(left).map(|value| !value.is_defined()),
            _ => self.constant_truth(left).map(|truth| truth == (code == OpCode::And)),
        };
        match runs_right {
            Some(true) => self.survivor(right),
            Some(false) => {
                discard(right);
                left.flagged(Flags::FOLDED).unflagged(Flags::PARENS)
            }
            None => self.build.logical(code, left, right),
        }
    }

    pub(super) fn choice(&self, condition: OpRef, then: OpRef, otherwise: OpRef) -> OpRef {
        match self.constant_truth(condition) {
            Some(truth) => {
                discard(if truth { otherwise } else { then });
                self.survivor(if truth { then } else { otherwise })
            }
            None => self.build.conditional(condition, then, otherwise),
        }
    }

    /// The operand that constant folding leaves. It must not be mistaken for a list, a pattern or a bare `readline`.
    fn survivor(&self, op: OpRef) -> OpRef {
        if op.is(OpCode::Const) {
            op.flagged(Flags::FOLDED).unflagged(Flags::PARENS)
        } else {
            self.build.op(OpCode::Null, &[op]).flagged(Flags::FOLDED)
        }
    }

    /// A range, or a flip-flop if it turns out to be in scalar context.
    fn range(&self, left: OpRef, right: OpRef, kind: RangeKind) -> OpRef {
        let state = Detail::FlipFlop(self.keep(Cell::new(0)));
        let range = self.build.binary(OpCode::Range, left, right).detailed(state);
        let flip = self.build.op(OpCode::Flip, &[range]).detailed(state).flagged(if kind == RangeKind::ThreeDots {
            Flags::STACKED
        } else {
            Flags::empty()
        });
        self.build.op(OpCode::Null, &[self.build.op(OpCode::Flop, &[flip]).detailed(state)])
    }

    pub(super) fn not(&self, operand: OpRef) -> OpRef {
        self.constant_truth(operand).map_or_else(|| self.build.unary(OpCode::Not, operand), |truth| self.folded(!truth))
    }

    pub(super) fn unary(&mut self, operator: Token, operand: OpRef) -> Flow<OpRef> {
        let number = if self.has_hint(Hints::INTEGER) { None } else { foldable(operand).and_then(Number::of) };
        Ok(match (self.spelling(operator), number) {
            ("!", _) => self.not(operand),
            ("+", _) => operand,
            ("\\", _) => self.reference(operand),
            ("-", Some(number)) => self.build.constant(arithmetic::negate(number)),
            ("-", None) if operand.has(Flags::BARE) => {
                let word = operand.unflagged(Flags::BARE).constant().map(convert::plain_text).unwrap_or_default();
                self.folded(format!("-{word}"))
            }
            ("-", None) => self.under_pragmas(self.build.unary(OpCode::Negate, operand)),
            ("~", Some(number)) => self.folded(!number.bits()),
            ("~", None) => self.under_pragmas(self.build.unary(OpCode::Complement, operand)),
            _ => self.build.unary(OpCode::StringComplement, operand),
        })
    }

    pub(super) fn stepped(&mut self, operand: OpRef, code: OpCode) -> OpRef {
        let operand = self.scalar_modified_by(operand, code.info().description);
        self.under_pragmas(self.build.unary(code, operand))
    }

    pub(super) fn is_aggregate(op: OpRef) -> bool {
        matches!(op.code(), OpCode::PadAv | OpCode::PadHv | OpCode::Rv2Av | OpCode::Rv2Hv)
    }

    pub(super) fn referenced_if_aggregate(&self, op: OpRef) -> OpRef {
        if Self::is_aggregate(op) { self.reference(op.unflagged(Flags::PARENS)) } else { op }
    }

    /// `\OPERAND`. A list gives a reference for each item, and only `\(@array)` flattens.
    pub(super) fn reference(&self, operand: OpRef) -> OpRef {
        use OpCode::*;
        let whole = |operand| self.build.unary(Reference, operand).flagged(Flags::WHOLE);
        match operand.code() {
            List => self
                .build
                .marked(List, &operand.items().iter().map(|item| self.reference(item)).collect::<std::vec::Vec<_>>()),
            _ if Self::is_aggregate(operand) && !operand.has(Flags::PARENS) => {
                whole(context::whole(context::vivify_container(operand)))
            }

            EnterSub if operand.has(Flags::SHARES_ARGUMENTS) => {
                whole(self.code_of_call(operand).flagged(operand.flags.get() & Flags::PARENS))
            }
            Const | PadSv | Rv2Sv | Rv2Gv | ArrayElement | HashElement | Substr | Assign | Reference | AnonHash
            | AnonList | Undef => self.build.unary(Reference, self.aliased(operand, Access::Modify)),
            _ => self.build.listed(References, &[self.aliased(operand, Access::Modify)]),
        }
    }

    /// A reference to whichever variable a conditional chooses.
    pub(super) fn reference_to_choice(&self, op: OpRef) -> OpRef {
        match op.unwrapped() {
            choice if choice.is(OpCode::CondExpr) => {
                let [then, otherwise] = [1, 2].map(|side| descend(|| self.reference_to_choice(choice.kid(side))));
                self.build.conditional(choice.kid(0), then, otherwise)
            }
            _ => self.reference(op.unflagged(Flags::PARENS)),
        }
    }

    /// Makes `op` give its variables themselves. A literal or a named constant becomes a variable that cannot be changed.
    pub(super) fn aliased(&self, op: OpRef, access: Access) -> OpRef {
        let items = if op.is(OpCode::List) { op.items() } else { std::slice::from_ref(&op) };
        let is_fixed = |item: &&OpRef| {
            let is_truth = matches!(item.constant(), Some(Value::True | Value::False));
            !item.has(Flags::FOLDED | Flags::BARE) || item.has(Flags::AMPERSAND) || is_truth
        };
        for item in items.iter().filter(is_fixed) {
            if item.is(OpCode::Undef) && item.arity() == 0 {
                item.detailed(Detail::Constant(Value::UNDEF)).code.set(OpCode::Const);
            }
            if let Some(literal) = item.constant().filter(|value| value.is_direct()) {
                let cell = self.host.globals.immortal(literal).unwrap_or_else(|| Scalar::constant(literal.clone()));
                let is_watchable = access == Access::Modify || literal.is_reference();
                let arena = if is_watchable { self.arenas.for_literals() } else { self.build.arena };
                item.detailed(Detail::Constant(arena.keep(Value::Alias(cell))));
            }
        }
        context::alias(op, access)
    }
}
