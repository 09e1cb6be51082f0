//! Unwinding: carrying an exception, a loop control or a `goto` out to whatever takes it.
//!
//! It walks outward through the regions of the current op, then through the frames. Where native code is
//! waiting (a barrier, or a frame that it pushed), the run loop ends and the native code gets the error,
//! which it returns to the op that called it; unwinding goes on from there.

use smallvec::SmallVec;

use super::{FrameKind, Machine, Next};
use crate::optree::regions::find_loop;
use crate::optree::{OpCode, context, descend};
use crate::optree::{OpRef, Region, RegionKind};
use crate::runtime::peek;
use crate::runtime::perl::warnings::Category;
use crate::runtime::perl::{scalars, warnings};
use crate::runtime::{Cause, Flow, Host, Jump, JumpKind, Unwind, Want};
use crate::value::{Str, Value};

/// Where, in one frame, unwinding stops.
enum Stop {
    Region(&'static Region),
    Statement(OpRef),
}

impl Machine {
    /// Returns the op at which the program goes on.
    #[cold]
    #[inline(never)]
    pub fn unwind(&mut self, mut unwind: Unwind) -> Next {
        if let Cause::Exception(exception) = &*unwind.0
            && self.native_depth == 1
            && self.frames[1].kind == FrameKind::Program
            && !self.is_in_eval()
        {
            unwind = (self.stages.uncaught)(self, exception.clone());
        }
        // The destructors that run on the way to an `eval` see why in `$@`.
        if let Cause::Exception(exception) = &*unwind.0
            && self.is_under_eval_block()
        {
            self.set_error(exception.clone());
        }
        loop {
            let outcome = match find_stop(&self.frames[self.frames.len() - 1], self.current, &unwind.0) {
                _ if self.frame().activation.is_some() => self.unwind_ruby_frame(unwind),
                Some(stop) => self.land(stop, unwind),
                None => self.unwind_frame(unwind),
            };
            match outcome {
                Ok(next) => return next,
                Err(further) => unwind = further,
            }
        }
    }

    fn unwind_frame(&mut self, unwind: Unwind) -> Flow<Next> {
        let is_awaited = self.frame().kind != FrameKind::Sub;
        let unwind = self.abandon_frame().err().unwrap_or(unwind);
        if is_awaited { Ok(self.hand_to_native(unwind)) } else { Err(unwind) }
    }

    /// Ends the innermost run loop with a failure.
    pub fn hand_to_native(&mut self, unwind: Unwind) -> Next {
        self.failure = Some(unwind);
        None
    }

    fn land(&mut self, stop: Stop, unwind: Unwind) -> Flow<Next> {
        let from = self.current.region.get();
        let region = match stop {
            Stop::Region(region) => region,
            Stop::Statement(statement) => return self.go_to(from, statement),
        };
        if let (Cause::Jump(jump), RegionKind::Loop | RegionKind::BareBlock | RegionKind::Block) =
            (&*unwind.0, region.kind)
        {
            return self.control_loop(region, jump.kind);
        }
        self.rewind(Some(region));
        let unwind = self.abandon_regions(from, region.layout.parent.get()).err().unwrap_or(unwind);
        let exit = region.targets.exit.get();
        if region.kind == RegionKind::Barrier {
            return Ok(self.hand_to_native(unwind));
        }
        let exception = unwind.into_exception()?;
        match region.targets.handler.get() {
            Some(handler) => self.catch(handler, exception),
            None => self.fail_eval(exit, exception),
        }
    }

    fn catch(&mut self, handler: OpRef, exception: Value) -> Flow<Next> {
        if let Some(variable) = handler.lexical() {
            self.store(&self.scalar_place(variable.home), exception)?;
        }
        Ok(handler.next.get())
    }

    fn fail_eval(&mut self, exit: Next, exception: Value) -> Flow<Next> {
        self.set_error(exception);
        Ok(self.leave_empty(exit))
    }

    /// Goes on after `exit` as if its region had given an empty list.
    fn leave_empty(&mut self, exit: Next) -> Next {
        if self.want(exit?) == Want::Scalar {
            self.stack.push(Value::Undef);
        }
        exit?.next.get()
    }

    /// Empties `$@`, which it mostly is already.
    #[inline]
    pub fn clear_error(&mut self) {
        let variable = peek::global_scalar(self, &self.globals.error);
        if !variable.header().is_plain() || !matches!(peek::scalar(self, variable), Value::Str(text) if text.is_empty())
        {
            self.set_error("".into());
        }
    }

    /// Sets `$@`, even if the program has made it read-only.
    pub fn set_error(&mut self, error: Value) {
        let variable = self.globals.error.scalar();
        if variable.header().has(crate::value::Marks::READ_ONLY) {
            self.globals.error.replace_scalar(crate::value::Scalar::holding(error));
        } else {
            // Only a tied `$@` can fail, and there is nowhere left to report that.
            _ = scalars::set(self, &variable, error);
        }
    }

    /// Applies `next`, `last` or `redo` to a loop of the running frame.
    pub fn control_loop(&mut self, region: &'static Region, kind: JumpKind) -> Flow<Next> {
        self.rewind(Some(region));
        let targets = &region.targets;
        let is_last = kind == JumpKind::Last || kind == JumpKind::Next && targets.next.get().is_none();
        self.abandon_regions(
            self.current.region.get(),
            if is_last { region.layout.parent.get() } else { Some(region) },
        )?;
        let scope = self.region_scope(Some(region));
        self.matches.leave(scope);
        Ok(match kind {
            _ if is_last => self.leave_empty(targets.exit.get()),
            JumpKind::Redo => targets.redo.get(),
            _ => targets.next.get(),
        })
    }

    fn go_to(&mut self, from: Option<&'static Region>, statement: OpRef) -> Flow<Next> {
        let is_around_target =
            |region: &&Region| Region::outward(statement.region.get()).any(|other| std::ptr::eq(other, *region));
        let common = Region::outward(from).find(is_around_target);
        self.rewind(common);
        let is_entered = |region: &&Region| common.is_none_or(|common| !std::ptr::eq(common, *region));
        // perl lets a jump out of a block go into the branches beside that without a word.
        let is_block = |region: &Region| region.kind == RegionKind::Block;
        let mut entered = Region::outward(statement.region.get()).take_while(is_entered);
        let leaves_block = Region::outward(from).take_while(is_entered).any(is_block);
        if entered.by_ref().take(if leaves_block { 2 } else { 0 }).any(|region| !is_block(region))
            || entered.next().is_some()
        {
            warnings::warn_by_default(
                self,
                Category::Deprecated,
                "Use of \"goto\" to jump into a construct is deprecated",
            )?;
        }
        self.abandon_regions(from, common)?;
        for region in Region::outward(statement.region.get()).take_while(is_entered) {
            self.open_region(region);
        }
        Ok(Some(statement))
    }

    /// Whether a jump from the current op has anywhere to go. It can leave subs and string evals, but not
    /// other code that native code is waiting for.
    pub fn can_jump(&self, jump: &Cause) -> bool {
        let mut op = self.current;
        for frame in self.frames.iter().rev() {
            match stop_beyond_replacements(frame, op, jump) {
                Some(Stop::Region(region)) => return region.kind != RegionKind::Barrier,
                Some(Stop::Statement(_)) => return true,
                None if matches!(frame.kind, FrameKind::Sub | FrameKind::Eval) => op = frame.call,
                None if frame.code.as_ref().is_some_and(|code| code.label().is_format) => op = frame.call,
                None => break,
            }
        }
        false
    }
}

fn find_stop(frame: &super::Frame, op: OpRef, cause: &Cause) -> Option<Stop> {
    let innermost = |kinds: &[RegionKind]| Region::outward(op.region.get()).find(|region| kinds.contains(&region.kind));
    match cause {
        Cause::Exception(_) => innermost(&[RegionKind::Eval, RegionKind::Try, RegionKind::Barrier]).map(Stop::Region),
        Cause::Exit(_) | Cause::Escape(..) | Cause::Jump(Jump { kind: JumpKind::Return, .. }) => {
            innermost(&[RegionKind::Barrier]).map(Stop::Region)
        }
        Cause::Jump(Jump { kind: JumpKind::Goto, label }) => {
            let barrier = innermost(&[RegionKind::Barrier]);
            let statement = find_label(frame, op, label.as_ref()?);
            let is_inside = |statement: &OpRef| barrier.is_none_or(|barrier| encloses(barrier, statement));
            statement.filter(is_inside).map(Stop::Statement).or(barrier.map(Stop::Region))
        }
        Cause::Jump(jump) => find_loop(op, jump.label.as_ref()).map(Stop::Region),
    }
}

/// As [`find_stop`], for a jump that goes on after it has left the replacement of an `s///e`.
fn stop_beyond_replacements(frame: &super::Frame, mut op: OpRef, jump: &Cause) -> Option<Stop> {
    loop {
        match find_stop(frame, op, jump) {
            Some(Stop::Region(region)) if region.kind == RegionKind::Barrier && !context::ends_return(region) => {
                let is_replacement = |kid: &OpRef| kid.own_region().is_some_and(|own| std::ptr::eq(own, region));
                let is_found = frame.body()?.root.get().any(|owner| {
                    op = owner;
                    owner.is(crate::optree::OpCode::Substitute) && owner.kids().iter().any(is_replacement)
                });
                if !is_found {
                    return Some(Stop::Region(region));
                }
            }
            stop => return stop,
        }
    }
}

fn encloses(region: &Region, op: OpRef) -> bool {
    Region::outward(op.region.get()).any(|around| std::ptr::eq(around, region))
}

/// The nearest statement with this label, if that can be entered from `op`. A jump can enter nothing that has a list
/// to walk, and no operand that has others before it.
fn find_label(frame: &super::Frame, op: OpRef, label: &Str) -> Option<OpRef> {
    let body = frame.body()?;
    let can_enter = |region: &Region| {
        let is_operand = |exit: &OpRef| matches!(exit.want(), Want::Scalar | Want::List);
        let has_earlier =
            region.targets.exit.get().filter(is_operand).is_some_and(|exit| !comes_first(body.root.get(), exit));
        region.iteration.is_none() && !has_earlier
    };
    let is_visible = |statement: &OpRef| entered(op, statement).all(|region| region.kind != RegionKind::Barrier);
    let labels = body.labels.borrow();
    let named = labels.iter().filter(|(name, _)| *name == label).map(|(_, statement)| *statement);
    let statements: SmallVec<[OpRef; 4]> = named.filter(is_visible).collect();
    nearest(body.root.get(), op, &statements).filter(|statement| entered(op, statement).all(can_enter))
}

/// The regions that a jump from `op` to `statement` enters, from the inside out.
fn entered(op: OpRef, statement: OpRef) -> impl Iterator<Item = &'static Region> {
    Region::outward(statement.region.get()).take_while(move |region| !encloses(region, op))
}

/// The first of `statements` in the innermost statement around `op` that has any. So from one branch of an `if`, a
/// label in an earlier branch is found before its own.
fn nearest(root: OpRef, op: OpRef, statements: &[OpRef]) -> Option<OpRef> {
    use OpCode::{Leave, LineSeq, Scope};
    if statements.len() < 2 {
        return statements.first().copied();
    }
    let mut around = Vec::new();
    gather_ancestors(root, op, &mut around);
    let is_statement = |pair: &&[OpRef]| !pair[0].is(LineSeq) && matches!(pair[1].code(), LineSeq | Leave | Scope);
    around.windows(2).filter(is_statement).map(|pair| pair[0]).chain([root]).find_map(|op| first_under(op, statements))
}

/// Adds the ops from `target` up to `op`, and tells whether it was there.
fn gather_ancestors(op: OpRef, target: OpRef, ancestors: &mut Vec<OpRef>) -> bool {
    let is_there =
        std::ptr::eq(op, target) || descend(|| op.kids().iter().any(|kid| gather_ancestors(kid, target, ancestors)));
    ancestors.extend(is_there.then_some(op));
    is_there
}

/// A block's own statements come before those of the blocks inside it.
fn first_under(op: OpRef, statements: &[OpRef]) -> Option<OpRef> {
    let own = op.kids().iter().copied().find(|kid| statements.iter().any(|statement| std::ptr::eq(*statement, *kid)));
    own.or_else(|| descend(|| op.kids().iter().find_map(|kid| first_under(kid, statements))))
}

/// Whether `operand` is under `op`, and runs before anything else there has left a value or a mark on the stack.
fn comes_first(op: OpRef, operand: OpRef) -> bool {
    use OpCode::*;
    let stacks_nothing =
        matches!(op.code(), LineSeq | Scope | Leave | LeaveLoop | LeaveTry | And | Or | Dor | CondExpr | If)
            && op.kids().iter().all(|kid| !kid.is(PushMark));
    let leading = op.kids().iter().take_while(|kid| kid.is(Null) && kid.kids().is_empty()).count() + 1;
    let is_statement = |kid: &&OpRef| matches!(op.code(), And | Or | Dor | CondExpr | If) || kid.want() == Want::Void;
    let reachable = if stacks_nothing { op.kids().iter().take_while(is_statement).count() + 1 } else { leading };
    std::ptr::eq(op, operand) || descend(|| op.kids().iter().take(reachable).any(|kid| comes_first(kid, operand)))
}
