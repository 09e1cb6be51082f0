//! Assignment: whether it is to a scalar or a list, and whether its left side can be assigned to at all.

use super::Parser;
use super::operators::binary_code;
use super::tokens::Token;
use crate::optree::Access;
use crate::optree::context::{self, in_scalar};
use crate::optree::{Flags, Op, OpCode, OpRef, descend};
use crate::runtime::Flow;
use crate::value::Value;

/// Whether assigning to `target` gives the right side list context.
pub fn is_list_target(target: OpRef) -> bool {
    use OpCode::*;
    match target.code() {
        // The sides of `?:` decide, whatever parentheses are around it.
        Null if target.kids().first().is_some_and(|kid| kid.is(CondExpr)) => is_list_target(target.kid(0)),
        _ if target.has(Flags::PARENS) => true,
        Null | CondExpr => descend(|| context::value_kids(target).iter().any(|side| is_list_target(side))),
        code => matches!(code, List | PadAv | PadHv | Rv2Av | Rv2Hv | ArraySlice | HashSlice | ArrayPairs | HashPairs),
    }
}

/// Whether `target` is a `?:` with a list on one side and a scalar on the other.
fn is_mixed_choice(target: OpRef) -> bool {
    let choice = target.kids().first().filter(|kid| target.is(OpCode::Null) && kid.is(OpCode::CondExpr));
    choice.is_some_and(|choice| is_list_target(choice.kid(1)) != is_list_target(choice.kid(2)))
}

/// Makes the arrays and hashes among the targets of a list assignment push themselves, not their elements.
fn take_containers_whole(target: OpRef) {
    match target.code() {
        _ if Parser::is_aggregate(target) => _ = target.flagged(Flags::WHOLE),
        OpCode::List => target.items().iter().for_each(|item| take_containers_whole(item)),
        OpCode::RepeatList => target.kid(0).items().iter().for_each(|item| take_containers_whole(item)),
        _ => descend(|| context::value_kids(target).iter().for_each(|side| take_containers_whole(side))),
    }
}

/// `local *name = REFERENCE` hides only the slot that it assigns to.
fn keep_other_slots(target: OpRef) {
    match target.code() {
        OpCode::Rv2Gv if target.has(Flags::INTRO) => _ = target.flagged(Flags::ASSIGNED),
        OpCode::List => target.items().iter().for_each(|item| keep_other_slots(item)),
        _ => {}
    }
}

/// `@array = reverse @array`, which is done in place and so keeps the holes.
fn is_reversal_of(target: OpRef, value: OpRef) -> bool {
    let (OpCode::Reverse, &[source]) = (value.code(), value.items()) else { return false };
    let is_same = match (target.code(), source.code()) {
        (OpCode::PadAv, OpCode::PadAv) => {
            target.lexical().map(|array| array.home) == source.lexical().map(|array| array.home)
        }
        (OpCode::Rv2Av, OpCode::Rv2Av) => {
            target.named_glob().zip(source.named_glob()).is_some_and(|(one, other)| one.is(other))
        }
        _ => false,
    };
    is_same && !target.has(Flags::INTRO)
}

/// `$_[0] = $_[0]` does nothing, even to a constant. The assignment can tell only if it gets the element itself.
fn as_source_for(target: OpRef, value: OpRef) -> OpRef {
    let place = |op: OpRef| match (op.code(), op.kids()) {
        (OpCode::ArrayElement, &[array, index]) if let Some(&Value::Int(index)) = index.constant() => {
            Some((array.named_glob()?.header().address(), index))
        }
        _ => None,
    };
    if place(target).is_some_and(|own| place(value) == Some(own)) {
        context::alias(value, Access::Argument)
    } else {
        value
    }
}

fn is_state_declaration(target: OpRef) -> bool {
    target.lexical().is_some() && target.flags.get().contains(Flags::INTRO | Flags::OUR)
}

impl Parser<'_> {
    /// After another error, this one is likely to be a consequence, and perl keeps quiet about it.
    fn cannot_modify(&mut self, part: OpRef, operation: &str) {
        if !self.errors.is_empty() {
            return;
        }
        let what = if part.is(OpCode::Null) { part.unwrapped() } else { part }.code().wording();
        self.error_near(format_args!("Can't modify {what} in {operation}"));
    }

    /// Marks `target` as written to by `operation`, or reports that it cannot be.
    pub(super) fn modified_by(&mut self, target: OpRef, operation: &str) -> OpRef {
        if let Err(part) = context::modify(target) {
            self.cannot_modify(part, operation);
        }
        self.check_lvalue_call(target, operation);
        self.needs_scope |= matches!(target.code(), OpCode::Rv2Sv | OpCode::Rv2Gv | OpCode::LastIndex);
        target
    }

    /// A sub that is defined already can be refused now, and need not wait for the call.
    fn check_lvalue_call(&mut self, target: OpRef, operation: &str) {
        let calls = if target.is(OpCode::List) { target.items() } else { std::slice::from_ref(&target) };
        for call in calls.iter().filter(|call| call.is(OpCode::EnterSub)) {
            let sub = call.kid(0).items().last().and_then(|callee| callee.unwrapped().glob()?.code());
            if let Some(label) =
                sub.filter(|sub| sub.is_defined()).map(|sub| sub.label()).filter(|label| !label.is_lvalue)
            {
                let name = label.full_name();
                self.error_near(format_args!("Can't modify non-lvalue subroutine call of &{name} in {operation}"));
            }
        }
    }

    pub(super) fn scalar_modified_by(&mut self, target: OpRef, operation: &str) -> OpRef {
        if let (OpCode::List, Some(last)) = (target.code(), target.items().last()) {
            self.scalar_modified_by(last, operation);
            return in_scalar(target);
        }
        if Self::is_aggregate(target) || matches!(target.code(), OpCode::Undef | OpCode::Stub) {
            self.cannot_modify(target, operation);
        }
        in_scalar(self.modified_by(target, operation))
    }

    pub(super) fn assignment(&mut self, target: OpRef, value: OpRef) -> Flow<OpRef> {
        if super::aliasing::has_reference_target(target) {
            return self.aliasing_assignment(target, value);
        }
        keep_other_slots(target);
        if is_mixed_choice(target) {
            self.error_near("Assignment to both a list and a scalar");
        }
        let assignment = if is_reversal_of(target, value) {
            take_containers_whole(self.modified_by(target, "list assignment"));
            let array = self.build.open_list(&[target]);
            self.build.op(OpCode::ListAssign, &[self.build.open_list(&[]), array]).flagged(Flags::REVERSED)
        } else if is_list_target(target) {
            self.limit_split(target, value);
            take_containers_whole(self.modified_by(target, "list assignment"));
            self.build.op(OpCode::ListAssign, &[self.build.open_list(&[value]), self.build.open_list(&[target])])
        } else {
            let target = self.scalar_modified_by(target, "scalar assignment");
            self.build.binary(OpCode::Assign, as_source_for(target, self.read_after_local(target, value)), target)
        };
        if target.has(Flags::PARENS) && target.any(is_state_declaration) {
            self.error_near("Initialization of state variables in list currently forbidden");
        }
        Ok(match target.lexical() {
            Some(variable) if is_state_declaration(target) => self.once(assignment, self.build.lexical(variable)),
            _ => assignment,
        })
    }

    /// perl finds the target of a line before it reads, so `local $/ = <$file>` reads all of the file.
    fn read_after_local(&self, target: OpRef, value: OpRef) -> OpRef {
        let is_local = value.is(OpCode::ReadLine) && target.is(OpCode::Rv2Sv) && target.has(Flags::INTRO);
        let Some(separator) = is_local.then(|| target.named_glob()).flatten().filter(|glob| glob.name == *"/") else {
            return value;
        };
        let local = self.build.unary(OpCode::Rv2Sv, self.build.glob(separator)).flagged(Flags::INTRO);
        local.access.set(Access::Modify);
        self.build.marked(OpCode::List, &[local, value])
    }

    /// `+=` and its like.
    pub(super) fn operator_assignment(&mut self, operator: Token, target: OpRef, value: OpRef) -> OpRef {
        let code = match self.spelling(operator).trim_end_matches('=') {
            "&&" => OpCode::AndAssign,
            "||" => OpCode::OrAssign,
            "//" => OpCode::DorAssign,
            "^^" => OpCode::Xor,
            symbol => binary_code(symbol).unwrap_or(OpCode::Concat),
        };
        if code == OpCode::Repeat && matches!(target.code(), OpCode::PadAv | OpCode::Rv2Av) {
            return self.repeat_in_place(target, value);
        }
        // `undef $x ||= undef` is accepted by perl, and does no more than its left side.
        if code == OpCode::OrAssign && target.is(OpCode::Undef) && value.is(OpCode::Undef) && value.kids().is_empty() {
            return target;
        }
        let target = self.scalar_modified_by(target, code.info().description);
        if matches!(code, OpCode::AndAssign | OpCode::OrAssign | OpCode::DorAssign) {
            return self.build.logical(code, target, self.logical_store(value));
        }
        self.under_pragmas(self.build.binary(code, target, value)).flagged(Flags::STACKED)
    }

    /// The right side of `||=`, which assigns to the variable that is already on the stack.
    fn logical_store(&self, value: OpRef) -> OpRef {
        self.build.unary(OpCode::Assign, value).flagged(Flags::REVERSED)
    }

    /// `@array x= COUNT`
    fn repeat_in_place(&mut self, mut array: OpRef, count: OpRef) -> OpRef {
        let content = self.keep(Op::clone(array));
        if array.kids().first().is_some_and(|reference| !reference.kids().is_empty()) {
            // The expression runs once, and leaves its reference in a variable for the other side.
            let reference = self.scopes.declare(&"$<array>".into());
            let variable = self.modified_by(self.build.lexical(reference), "repeat (x)");
            let computed = self.reference(array.unflagged(Flags::PARENS));
            self.build.set_kids(content, &[self.build.binary(OpCode::Assign, computed, variable)]);
            array = self.dereference(b'@', self.build.lexical(reference));
            self.needs_scope = true;
        } else {
            self.build.set_kids(content, &array.kids().iter().map(|kid| self.keep(Op::clone(kid))).collect::<Vec<_>>());
        }
        let repeated = self.build.op(OpCode::RepeatList, &[self.build.open_list(&[content]), in_scalar(count)]);
        take_containers_whole(self.modified_by(array, "repeat (x)"));
        self.build.op(OpCode::ListAssign, &[self.build.open_list(&[repeated]), self.build.open_list(&[array])])
    }
}
