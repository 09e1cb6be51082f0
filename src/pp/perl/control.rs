//! Jumps, ranges, and running other source.

use crate::machine::Arguments;
use crate::machine::{Frame, FrameKind, Machine, Next, Save};
use crate::optree::regions::find_loop;
use crate::optree::{Detail, Flags, OpCode, OpRef, Region, RegionKind};
use crate::pp::blocks;
use crate::runtime::perl::errors::{self, fail};
use crate::runtime::perl::functions::lists::{self, Sequence};
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{arrays, convert, methods, scalars, versions};
use crate::runtime::{Cause, Flow, Host, Jump, JumpKind, Want};
use crate::value::{Code, Str, Value, WeakReference};
use std::cell::Cell;

fn label_of(vm: &mut Machine, op: OpRef, operand: Option<Value>) -> Flow<Option<Str>> {
    match (op.detail.get(), operand) {
        (Detail::Label(label), _) => Ok(Some(label.clone())),
        (_, operand) => operand.map(|label| convert::text(vm, &label)).transpose(),
    }
}

fn pop_operand(vm: &mut Machine, op: OpRef) -> Flow<Option<Value>> {
    (op.arity() == 1).then(|| vm.pop_value()).transpose()
}

/// `( label? -- )`: `next`, `last` and `redo`.
pub fn loop_control(vm: &mut Machine, op: OpRef) -> Flow<Next> {
    let kind = match op.code() {
        OpCode::Next => JumpKind::Next,
        OpCode::Last => JumpKind::Last,
        _ => JumpKind::Redo,
    };
    let operand = pop_operand(vm, op)?;
    let label = label_of(vm, op, operand)?;
    blocks::poll(vm)?;
    let found = find_loop(op, label.as_ref());
    let name = op.code().info().name;
    let is_left = |region: &&Region| found.is_none_or(|found| !std::ptr::eq(found, *region));
    for _ in Region::outward(op.region.get()).take_while(is_left).filter(|region| region.kind == RegionKind::Eval) {
        warnings::warn(vm, Category::Exiting, format_args!("Exiting eval via {name}"))?;
    }
    if found.is_some_and(|region| region.kind == RegionKind::Barrier && !crate::optree::context::ends_return(region)) {
        warnings::warn(vm, Category::Exiting, format_args!("Exiting substitution via {name}"))?;
    }
    if let Some(region) = found.filter(|region| region.kind != RegionKind::Barrier) {
        return vm.control_loop(region, kind);
    }
    if found.is_none() && vm.frame().kind != FrameKind::Program {
        let left = if vm.frame().is_sub() { "subroutine" } else { "eval" };
        warnings::warn(vm, Category::Exiting, format_args!("Exiting {left} via {name}"))?;
    }
    let jump = Cause::Jump(Jump { kind, label: label.clone() });
    match label {
        _ if vm.can_jump(&jump) => Err(jump.into()),
        Some(label) => fail!(vm, "Label not found for \"{name} {label}\""),
        None => fail!(vm, "Can't \"{name}\" outside a loop block"),
    }
}

/// `( mark results -- )`: leaves the nearest `given` or `when`. A `foreach` over `$_` can stand for the `given`.
pub fn leave_case(vm: &mut Machine, op: OpRef) -> Flow<Next> {
    let (mark, label) = (vm.pop_mark(), label_of(vm, op, None)?);
    let ends_given = label.as_ref().is_some_and(|label| *label == *crate::optree::context::GIVEN);
    let is_implicit = !op.items().is_empty();
    let is_target = |region: &&Region| region.label == label || ends_given && region.is_topicalizer();
    let results: Vec<Value> = vm.take_values(mark)?;
    let to_caller = Cause::Jump(Jump { kind: JumpKind::Next, label: label.clone() });
    match Region::outward(op.region.get()).find(is_target) {
        None if ends_given && vm.can_jump(&to_caller) => Err(to_caller.into()),
        Some(region) if region.kind == RegionKind::Block => vm.leave_region(region, results),
        Some(region) if is_implicit => vm.control_loop(region, JumpKind::Next),
        Some(_) => fail!(vm, "Can't \"break\" in a loop topicalizer"),
        None if is_implicit => fail!(vm, "Can't \"when\" outside a topicalizer"),
        None if ends_given => fail!(vm, "Can't \"break\" outside a given block"),
        None => fail!(vm, "Can't \"continue\" outside a when block"),
    }
}

/// `( target? -- )`
pub fn goto(vm: &mut Machine, op: OpRef) -> Flow<Next> {
    blocks::poll(vm)?;
    let label = match pop_operand(vm, op)? {
        Some(Value::CodeRef(code)) => return replace_sub(vm, op, code),
        operand => label_of(vm, op, operand)?.filter(|label| !label.is_empty()),
    };
    let Some(label) = label else { fail!(vm, "goto must have label") };
    let jump = Cause::Jump(Jump { kind: JumpKind::Goto, label: Some(label.clone()) });
    if !vm.can_jump(&jump) {
        let obstacle = goto_error(vm, op, &label);
        fail!(vm, "{obstacle}");
    }
    Err(jump.into())
}

fn goto_error(vm: &Machine, mut op: OpRef, label: &Str) -> String {
    for frame in vm.frames().iter().rev() {
        let is_in = |op: OpRef, test: fn(&Region) -> bool| Region::outward(op.region.get()).any(test);
        if is_in(op, |region| region.kind == RegionKind::Barrier)
            || frame.kind == FrameKind::Callback
                && (frame.call.is(OpCode::Sort) || frame.arguments == Arguments::Inherited)
        {
            return "Can't \"goto\" out of a pseudo block".into();
        }
        let labels = frame.body().map(|body| body.labels.borrow().clone()).unwrap_or_default();
        let named = || labels.iter().filter(|(name, _)| *name == label);
        match named().next() {
            _ if named().any(|(_, statement)| is_in(statement, |region| region.iteration.is_some())) => {
                return "Can't \"goto\" into the middle of a foreach loop".into();
            }
            Some(_) => return "Can't \"goto\" into a binary or list expression".into(),
            None if matches!(frame.kind, FrameKind::Sub | FrameKind::Eval) => op = frame.call,
            None => break,
        }
    }
    format!("Can't find label {label}")
}

/// `goto &sub`: the running sub ends, and `code` takes over its call and its `@_`.
fn replace_sub(vm: &mut Machine, op: OpRef, code: Code) -> Flow<Next> {
    let Frame { call, want, kind, .. } = *vm.frame();
    let code = match code.is_defined() {
        true => code,
        false => methods::stand_in(vm, &code)
            .or_else(|_| fail!(vm, "Goto undefined subroutine &{}", code.label().full_name()))?,
    };
    let enclosing =
        Region::outward(op.region.get()).find(|region| matches!(region.kind, RegionKind::Eval | RegionKind::Barrier));
    match (enclosing.map(|region| region.kind), kind) {
        (Some(RegionKind::Eval), _) => fail!(vm, "Can't goto subroutine from an eval-block"),
        (None, FrameKind::Eval) => fail!(vm, "Can't goto subroutine from an eval-string"),
        (None, FrameKind::Callback) if vm.frame().arguments == Arguments::Inherited => {
            fail!(vm, "Can't goto subroutine from a sort sub (or similar callback)")
        }
        (None, FrameKind::Sub | FrameKind::Callback) => {}
        _ => fail!(vm, "Can't goto subroutine outside a subroutine"),
    }
    super::debugger::announce_goto(vm, &code)?;
    vm.expose_arguments();
    let array = vm.globals.topic.array();
    let arguments = arrays::aliases(vm, &array)?;
    let outcome = vm.abandon_frame().and_then(|()| {
        let bottom = vm.stack.height();
        vm.stack.extend(arguments);
        // The replaced sub does not count as a level of recursion, so there is no warning.
        let start = match vm.enter(&code, bottom, want, kind)? {
            None => vm.invoke(&code, bottom, want, kind)?,
            start => start,
        };
        // After `&name;` the array is the caller's own, and goes on being shared.
        if start.is_some() && vm.globals.topic.array().is(&array) {
            vm.frame_mut().arguments = Arguments::Inherited;
        }
        Ok(start)
    });
    if kind == FrameKind::Sub {
        Ok(outcome?.or(call.next.get()))
    } else {
        Ok(outcome.unwrap_or_else(|unwind| vm.hand_to_native(unwind)))
    }
}

/// `( code -- )`
pub fn defer(vm: &mut Machine, _: OpRef) -> Flow<()> {
    if let Value::CodeRef(block) = vm.stack.pop() {
        vm.save(Save::Defer(block));
    }
    Ok(())
}

/// The active flip-flops of closures. Each closure has its own state.
#[derive(Default)]
struct ClosureFlipFlops(Vec<(WeakReference, *const Cell<i64>, i64)>);

/// How long a flip-flop has been on in the running sub.
#[derive(Clone, Copy)]
struct FlipFlop(&'static Cell<i64>);

impl FlipFlop {
    /// `None` if the op is a range.
    fn of(vm: &Machine, op: OpRef) -> Option<FlipFlop> {
        let Detail::FlipFlop(count) = op.detail.get() else { return None };
        (vm.want(op) != Want::List).then_some(FlipFlop(count))
    }

    fn replace(self, vm: &mut Machine, count: i64) -> i64 {
        let frame = vm.frame();
        let closure = match &frame.code {
            Some(code) if frame.captures.exist() => Value::from(code.clone()),
            _ => return self.0.replace(count),
        };
        let states = &mut vm.extension::<ClosureFlipFlops>().0;
        states.retain(|(owner, ..)| owner.upgrade().is_some());
        let is_own = |owner: &WeakReference| scalars::is_same_reference(&owner.upgrade().into(), &closure);
        let position = states.iter().position(|(owner, op, _)| std::ptr::eq(*op, self.0) && is_own(owner));
        let old = position.map_or(0, |position| states.swap_remove(position).2);
        if count > 0
            && let Some(owner) = WeakReference::to(&closure)
        {
            states.push((owner, std::ptr::from_ref(self.0), count));
        }
        old
    }

    fn get(self, vm: &mut Machine) -> i64 {
        let count = self.replace(vm, 0);
        self.replace(vm, count);
        count
    }
}

/// `( -- )`, and straight to the right side of a flip-flop that is on.
pub fn range(vm: &mut Machine, op: OpRef) -> Next {
    if FlipFlop::of(vm, op).is_some_and(|state| state.get(vm) > 0) { op.other.get() } else { op.next.get() }
}

/// A constant operand of a flip-flop is a line number, to compare with `$.`.
fn flip_flop_test(vm: &mut Machine, operand: OpRef) -> Flow<bool> {
    let value = vm.pop_value()?;
    if !operand.original().is(OpCode::Const) {
        return convert::truth(vm, &value);
    }
    let line_number = vm.symbols.global(".").scalar();
    let line_number = scalars::get(vm, &line_number)?;
    Ok(convert::integer(vm, &line_number)? == convert::integer(vm, &value)?)
}

/// `( left -- left )` in a range; `( test -- result )` in a flip-flop, unless it goes on to test the right side.
pub fn flip(vm: &mut Machine, op: OpRef) -> Flow<Next> {
    let Some(state) = FlipFlop::of(vm, op) else { return Ok(op.other.get()) };
    if !flip_flop_test(vm, op.kid(0).kid(0))? {
        return vm.give(op, "").map(|()| op.next.get());
    }
    // With three dots, the right side is not tested until next time.
    if op.has(Flags::STACKED) {
        state.replace(vm, 1);
        return vm.give(op, 1).map(|()| op.next.get());
    }
    Ok(op.other.get())
}

/// `( left right -- list )` in a range; `( test -- result )` in a flip-flop.
pub fn flop(vm: &mut Machine, op: OpRef) -> Flow<()> {
    if let Some(state) = FlipFlop::of(vm, op) {
        let (number, is_last) = (state.get(vm) + 1, flip_flop_test(vm, op.kid(0).kid(0).kid(1))?);
        state.replace(vm, if is_last { 0 } else { number });
        return vm.give(op, if is_last { format!("{number}E0").into() } else { Value::Int(number) });
    }
    let (first, last) = vm.pop_pair()?;
    match lists::sequence(vm, &first, &last)? {
        Sequence::Strings(strings) => vm.give_list(op, strings),
        Sequence::Integers(range) => {
            errors::check_size(vm, range.size_hint().0, size_of::<Value>(), "list extend")?;
            vm.give_list(op, range.map(Value::Int))
        }
    }
}

/// `( source -- list )`. `evalbytes` is flagged as numeric.
pub fn eval_text(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let source = vm.pop_value()?;
    let visible = if let Detail::Visible(visible) = op.detail.get() { visible.as_slice() } else { &[] };
    let mut source = convert::text(vm, &source)?;
    if op.has(Flags::NUMERIC) {
        source = source.narrowed().ok_or_else(|| errors::error(vm, "Wide character in evalbytes"))?;
    }
    match vm.debugged_scope() {
        Some((frame, visible)) => vm.eval_text_in(frame, source, visible, vm.want(op)),
        None => vm.eval_text(source, visible, vm.want(op)),
    }
}

/// `( name -- result )`, where the name may be a version of Perl.
pub fn require(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let name = vm.pop_value()?;
    if versions::is_version(&name) {
        return versions::require(vm, &name).and_then(|()| vm.give(op, 1));
    }
    if !name.is_defined() || convert::text(vm, &name)?.is_empty() {
        fail!(vm, "Missing or undefined argument to require");
    }
    let name = convert::text(vm, &name)?;
    let result = vm.require_file(&name)?;
    vm.give(op, result)
}

/// `( name -- list )`
pub fn do_file(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let name = vm.pop_value()?;
    if !name.is_defined() || matches!(&name, Value::Str(name) if name.is_empty()) {
        fail!(vm, "Missing or undefined argument to do FILE");
    }
    vm.do_file(&name, vm.want(op))
}
