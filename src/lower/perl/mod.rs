//! Lowers Perl's ops.

mod accessors;
mod calls;
mod conditions;
mod elements;
mod facts;
mod guards;
mod in_place;
mod lists;
mod scalars;
mod statements;
mod text;

use crate::optree::instruction::perl::Part;
use crate::runtime::Want;
use crate::value::Value;
use smallvec::SmallVec;

use crate::optree::perl::comparator::Comparator;
use crate::optree::perl::{concatenation, operator, peephole};
use crate::optree::{
    Access, Arena, Body, Detail, Flags, Instruction, Op, OpCode, OpRef, Operand, descend, regions, thread,
};
use facts::{inline_operand, may_start_with};

/// Lowers and threads a body, and returns its first op.
pub fn lower(body: &'static Body) -> Option<OpRef> {
    let is_lvalue = body.label.is_lvalue;
    if !is_lvalue {
        body.accessor.set(accessors::recognize(body.root.get()).map(|accessor| body.arena.keep(accessor)));
    }
    let mut lowerer = Lowerer { arena: body.arena, may_return_directly: !is_lvalue, temporaries: 0, cleaned_at: 0 };
    body.root.set(lowerer.lower(body.root.get(), Use::Place));
    regions::lay_out(body);
    statements::prune_regions(body);
    let start = thread::thread(body);
    in_place::select(body);
    start
}

/// What the parent of an op will do with its value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    /// It may write to it, or read it after other code has run, so a variable must be pushed as itself.
    Place,
    /// It reads it before anything could change it, so a copy will do.
    Copy,
}

struct Lowerer {
    arena: &'static Arena,
    /// A `return` here leaves the frame with plain values.
    may_return_directly: bool,
    /// How many ops so far could leave a temporary object behind.
    temporaries: usize,
    /// The value of `temporaries` at the last clean-up.
    cleaned_at: usize,
}

fn is_lexical_container(op: OpRef) -> bool {
    matches!(op.code(), OpCode::PadAv | OpCode::PadHv) && op.want() == Want::Scalar
}

/// The ops that compute the stack operands of an instruction.
type Kids = SmallVec<[OpRef; 4]>;

impl Lowerer {
    fn lower(&mut self, op: OpRef, usage: Use) -> OpRef {
        descend(|| {
            let lowered = self.control(op, usage).or_else(|| self.expression(op, usage));
            lowered.unwrap_or_else(|| self.keep_generic(op))
        })
    }

    fn expression(&mut self, op: OpRef, usage: Use) -> Option<OpRef> {
        use OpCode::*;
        // An element needs a cell to be the target of a concatenation, which pays only if it may be appended to.
        let is_store = op.is(Assign)
            && op.kids().get(1).is_some_and(|target| !target.is(PadSv) && !may_start_with(op.kid(0), target));
        if !is_store && let Some(combined) = concatenation::combine(self.arena, op, concatenation::Occasion::Always) {
            return Some(self.concatenation(combined));
        }
        match op.code() {
            Rv2Sv
                if usage == Use::Copy
                    && let Some(group) = self.group(op) =>
            {
                Some(group)
            }
            Rv2Sv if usage == Use::Copy && op.access() == Access::Read && op.named_glob().is_none() => {
                self.guarded(op, None)
            }
            PadSv | Rv2Sv => self.variable(op, usage).or_else(|| peephole::global_scalar(op)),
            // Its source is an element that may be its target.
            Assign if op.kid(0).access() == Access::Argument => None,
            Assign => self.part_assignment(op).or_else(|| self.assignment(op, usage)),
            ListAssign if !op.has(Flags::REVERSED) => self.split_into(op).or_else(|| self.list_assignment(op)),
            List => self.bare_declaration(op).or_else(|| self.comma_sequence(op)),
            PreDecrement if op.kid(0).is(LastIndex) => self.assign_part(op, &[], op.kid(0), &Part::LastIndexLessOne),
            PreIncrement | PreDecrement | PostIncrement | PostDecrement => self.increment(op, usage),
            ArrayElement | HashElement | Exists => {
                self.variable(op, usage).or_else(|| self.element(op, Operand::Stack, None))
            }
            Delete => self.element(op, Operand::Stack, None).inspect(|_| self.temporaries += 1),
            Sort => {
                let block = op.items().first().filter(|block| op.has(Flags::STACKED) && block.is(Leave))?;
                self.note_comparator(op, &block.kids()[1..]);
                None
            }
            // A whole array or hash is pushed as a reference to it.
            Reference if op.has(Flags::WHOLE) && op.want() != Want::Void && is_lexical_container(op.kid(0)) => {
                Some(self.lower(op.kid(0), Use::Copy))
            }
            Undef if op.arity() == 0 && op.access() == Access::Read && op.want() != Want::Void => {
                Some(self.emit(op, &[], self::Instruction::Load(self.keep(Operand::Constant(Value::UNDEF)))))
            }
            ListSlice => Some(self.list_slice(op)),
            EnterSub => self.call(op),
            ArgElement => self.parameter(op),
            code if operator::binary(code).is_some() => self.operation(op, usage),
            _ => self.guarded(op, None),
        }
    }

    /// Tells `op` what `statements` compare, before lowering changes their shape.
    fn note_comparator(&self, op: OpRef, statements: &[OpRef]) {
        if let Some(comparator) = Comparator::recognize(statements) {
            op.detailed(Detail::Comparator(self.keep(comparator)));
        }
    }

    /// Leaves `op` as it is, with its kids lowered.
    fn keep_generic(&mut self, op: OpRef) -> OpRef {
        self.temporaries += usize::from(facts::may_leave_temporary(op));
        let usage = facts::use_of_operands(op);
        // What the block of a `map` or `grep` gives is read at once.
        let is_transform = op.code().starts_transform();
        self.with_kids(op, |lowerer, index, kid| {
            lowerer.lower(kid, if is_transform && index == 1 { Use::Copy } else { usage })
        });
        if matches!(op.code(), OpCode::AnonList | OpCode::AnonHash) { self.join_constants(op) } else { op }
    }

    fn with_kids(&mut self, op: OpRef, mut lower_kid: impl FnMut(&mut Lowerer, usize, OpRef) -> OpRef) -> OpRef {
        let kids: Kids = op.kids().iter().enumerate().map(|(index, kid)| lower_kid(self, index, kid)).collect();
        if kids.iter().zip(op.kids()).any(|(new, old)| !std::ptr::eq(*new, *old)) {
            op.kids.set(self.arena.keep_slice(&kids));
        }
        op
    }

    fn keep<T>(&self, fields: T) -> &'static T {
        self.arena.keep(fields)
    }

    fn make(&self, code: OpCode, beside: OpRef, kids: &[OpRef]) -> OpRef {
        super::make(self.arena, code, beside, kids)
    }

    fn nothing(&self, beside: OpRef) -> OpRef {
        self.make(OpCode::Null, beside, &[])
    }

    /// The operand for `op`: inside the instruction if it can be, and otherwise computed by a new kid.
    fn operand(&mut self, kids: &mut Kids, op: OpRef, usage: Use) -> Operand {
        inline_operand(op).unwrap_or_else(|| self.stacked_operand(kids, op, usage))
    }

    fn stacked_operand(&mut self, kids: &mut Kids, op: OpRef, usage: Use) -> Operand {
        kids.push(self.lower(op, usage));
        Operand::Stack
    }

    /// An instruction that stands for `original`, and takes one value from each of `kids`.
    fn emit(&self, original: OpRef, kids: &[OpRef], instruction: Instruction) -> OpRef {
        let op = self.make(OpCode::Instruction, original, kids).detailed(Detail::Original(original));
        op.arity.set(kids.len() as u32);
        op.access.set(original.access());
        op.lowered(instruction)
    }

    /// A guard, whose last kid is `generic`: what runs if it declines.
    fn emit_guard(&self, original: OpRef, kids: &[OpRef], instruction: Instruction, generic: OpRef) -> OpRef {
        let all: Kids = kids.iter().copied().chain([generic]).collect();
        let guard = self.emit(original, &all, instruction);
        guard.arity.set(kids.len() as u32);
        guard
    }

    /// `op` as the generic side of a guard, which has left the values of `kids` on the stack.
    fn after_kids(&self, op: OpRef, kids: &[OpRef]) -> OpRef {
        if kids.is_empty() {
            return op;
        }
        let copy = self.keep(Op::clone(op));
        copy.kids.set(&[]);
        copy.fold(self.arena, |folded| folded.original = Some(op))
    }
}
