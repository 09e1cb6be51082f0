//! The ops of a program that runs under taint checks: which bring taint in, which pass it on, and which refuse it.
//!
//! Each op that takes operands runs inside [`checked`]. An op that is not named here passes on whatever taint it
//! reads, so a new one errs on the safe side. The rules for `open` and `require` are with those functions.

use super::patterns::compiled;
use crate::machine::{Machine, Next, Pp};
use crate::optree::perl::operator;
use crate::optree::{Flags, Inputs, OpCode, OpRef};
use crate::pp::link;
use crate::runtime::perl::io::Handle;
use crate::runtime::perl::regex::{Operator, Regex, Replacement, Template};
use crate::runtime::perl::{convert, overload, scalars, taint};
use crate::runtime::{Flow, Hints, Want};
use crate::value::{Scalar, Value};

pub fn function_for(op: OpRef) -> Pp {
    use OpCode::*;
    // Threading adds these, even to a tree.
    if op.is(Instruction) {
        return link::function_for(op);
    }
    // These decide what runs next, and only move values.
    let is_control = matches!(op.code(), EnterSub | Return | LeaveWhen | Goto | Next | Last | Redo | List | EnterIter)
        || op.other.get().is_some() && !matches!(op.code(), Substitute | Sort)
        || op.own_region().is_some();
    if op.is(NextState) {
        return next_statement;
    }
    if is_control || op.code().info().inputs == Inputs::Fixed(0) && !op.is(MethodNamed) {
        link::generic_function_for(op)
    } else {
        checked
    }
}

/// Whether any op of the running statement has read tainted data. Programs ask with `join("", @_), kill 0`.
#[derive(Default)]
struct StatementHasRead(bool);

fn next_statement(vm: &mut Machine, op: OpRef) -> Next {
    vm.extension::<StatementHasRead>().0 = false;
    link::generic_function_for(op)(vm, op)
}

/// Whether the op only selects among existing values, so that a tainted operand does not taint its results.
fn only_selects(op: OpRef) -> bool {
    use OpCode::*;
    matches!(op.code(), ArrayElement | HashElement | ArraySlice | HashSlice | ArrayPairs | HashPairs | ListSlice)
        || matches!(op.code(), Exists | Delete | DeleteSlice | Splice | Sort | Assign | ListAssign | AnonHash)
        || matches!(op.code(), Rv2Sv | Rv2Av | Rv2Hv | Rv2Cv | Rv2Gv | Method | Bless | Tie)
        || matches!(op.code(), EnterEval | Require | DoFile)
        || op.is(RepeatList) && op.want() == Want::List
}

/// Whether the op brings in data from outside.
fn is_source(op: OpRef) -> bool {
    use OpCode::*;
    reads_handle(op)
        || matches!(op.code(), Backtick | Glob | ReadLink | Shmread | Msgrcv)
        || matches!(op.code(), Lc | Uc | LcFirst | UcFirst | Fc) && op.site.get().has(Hints::LOCALE)
}

fn reads_handle(op: OpRef) -> bool {
    use OpCode::*;
    matches!(op.code(), ReadLine | Getc | Read | SysRead | Recv | ReadDir)
}

/// If the op is dangerous, what messages call it, and how many of its first operands count.
fn sink(op: OpRef) -> Option<(&'static str, usize)> {
    use OpCode::*;
    let name = op.code().info().description;
    Some(match op.code() {
        Backtick => ("``", usize::MAX),
        EnterEval => ("eval", 1),
        DoFile => ("do", 1),
        Sprintf => (name, 1),
        Printf => (name, 1 + usize::from(op.has(Flags::STACKED))),
        System | Exec | Require | Syscall | Kill | SetPgrp | SetPriority | Umask | Chdir | Chroot => (name, usize::MAX),
        Unlink | Chmod | Chown | Utime | Rename | Link | Symlink | Mkdir | Rmdir | Truncate => (name, usize::MAX),
        Ioctl | Fcntl | Socket | SocketPair | Bind | Connect | Dbmopen => (name, usize::MAX),
        _ => return None,
    })
}

/// What is known of an op before it runs.
struct OperandState {
    /// The height of its first operand, and so of its first result.
    start: usize,
    /// The variables that it changes.
    targets: Vec<Scalar>,
    /// For a match, whether its captures are to be tainted.
    taints_captures: bool,
    /// Its targets are known to hold no taint.
    has_clean_targets: bool,
}

fn checked(vm: &mut Machine, op: OpRef) -> Next {
    vm.current = op;
    let attempt = || {
        let before = prepare(vm, op)?;
        let outer = std::mem::replace(&mut vm.matches.taints_captures, before.taints_captures);
        let next = link::generic_function_for(op)(vm, op);
        vm.matches.taints_captures = outer;
        Ok((before, next))
    };
    let (outcome, has_read_taint) = taint::watch(attempt);
    let finished = outcome.and_then(|(before, next): (OperandState, Next)| -> Flow<Next> {
        // After an exception, the stack is no longer the op's.
        let has_results = next.zip(op.next.get()).is_some_and(|(next, own)| std::ptr::eq(next, own));
        if has_results {
            taint_results(vm, op, &before, has_read_taint);
        }
        if has_read_taint {
            vm.extension::<StatementHasRead>().0 = true;
            before.targets.iter().try_for_each(|cell| taint::taint_variable(vm, cell))?;
        }
        Ok(next)
    });
    finished.unwrap_or_else(|unwind| vm.unwind(unwind))
}

fn prepare(vm: &mut Machine, op: OpRef) -> Flow<OperandState> {
    let start = match op.code().info().inputs {
        Inputs::Marks(count) => vm.marks[vm.marks.len() - usize::from(count)],
        Inputs::Arity => vm.stack.height() - op.arity(),
        Inputs::Fixed(count) => vm.stack.height() - usize::from(count),
    };
    if let Some((name, count)) = sink(op) {
        if matches!(op.code(), OpCode::System | OpCode::Exec | OpCode::Backtick) {
            taint::check_environment(vm)?;
        }
        (start..vm.stack.height()).take(count).try_for_each(|height| inspect(vm, op, height))?;
        if op.is(OpCode::Kill) && vm.stack.height() == start + 1 && vm.extension::<StatementHasRead>().0 {
            taint::note();
        }
        taint::check(vm, name)?;
    }
    if is_source(op) && !is_trusted_handle(vm, op, start)? {
        taint::note();
    }
    let is_match = matches!(op.code(), OpCode::Match | OpCode::Substitute | OpCode::QuoteRegex);
    let taints_captures = is_match && taints_captures(vm, op, start)?;
    let targets = targets(vm, op, start);
    let is_clean = |cell: &Scalar| {
        let value = cell.raw();
        value.is_direct() && !value.is_reference() && !taint::is_tainted(&value)
    };
    let has_clean_targets = !targets.is_empty() && targets.iter().all(is_clean);
    if is_operator(op) {
        strip_operands(vm, start, &targets);
    }
    Ok(OperandState { start, targets, taints_captures, has_clean_targets })
}

/// Notes whether an operand is tainted. The op then gets the very value that was looked at, so that a tied variable
/// or an object cannot give it another.
fn inspect(vm: &mut Machine, op: OpRef, height: usize) -> Flow<()> {
    let mut value = vm.fetch(vm.stack.all()[height].clone())?;
    let takes_variables = matches!(op.code(), OpCode::Ioctl | OpCode::Fcntl | OpCode::Syscall);
    let may_be_handle = matches!(value, Value::GlobRef(_) | Value::IoRef(_));
    if !may_be_handle && !matches!(op.code(), OpCode::Require | OpCode::DoFile) && is_overloaded(&value) {
        value = convert::text(vm, &value)?.into();
    }
    if taint::is_tainted(&value) {
        taint::note();
    }
    if !takes_variables && value.is_defined() {
        vm.stack.all_mut()[height] = value;
    }
    Ok(())
}

fn is_overloaded(value: &Value) -> bool {
    Regex::of(value).is_none() && value.referent().is_some_and(overload::may_apply)
}

fn is_trusted_handle(vm: &mut Machine, op: OpRef, start: usize) -> Flow<bool> {
    let given = vm.stack.all().get(start).and_then(|operand| scalars::fetch_quietly(vm.through(operand)));
    if !reads_handle(op) {
        return Ok(false);
    }
    let Some(given) = given else { return Ok(false) };
    // What a tied handle gives has its own taint.
    Ok(Handle::if_given(vm, &given)?.is_some_and(|handle| handle.is_trusted.get() || handle.tie.borrow().is_some()))
}

/// Captures untaint data, unless the pattern itself is tainted or `use re 'taint'` is in force.
fn taints_captures(vm: &mut Machine, op: OpRef, start: usize) -> Flow<bool> {
    let operator = compiled::<Operator>(op);
    let end = vm.stack.height()
        - usize::from(op.is(OpCode::Substitute) && matches!(operator.replacement, Replacement::Operand));
    let mut is_in_doubt = op.site.get().has(Hints::LOCALE);
    for height in end - operator.template.operand_count..end {
        let part = vm.fetch(vm.stack.all()[height].clone())?;
        let part = taint::following(|| Template::converted_operand(vm, part))?;
        is_in_doubt |= taint::is_tainted(&part) || is_overloaded(&part) && has_tainted_text(vm, &part)?;
        if let Value::ArrayRef(parts) = &part {
            is_in_doubt |= parts.elements().iter().any(|part| taint::is_tainted(part) || is_overloaded(part));
        }
        vm.stack.all_mut()[height] = part;
    }
    if is_in_doubt {
        taint::note();
    }
    if is_in_doubt || op.is(OpCode::QuoteRegex) || !op.site.get().has(Hints::CAPTURES_KEEP_TAINT) {
        return Ok(is_in_doubt);
    }
    let subject =
        if op.has(Flags::STACKED) { vm.stack.all()[start].clone() } else { Value::Alias(vm.globals.topic.scalar()) };
    let subject = vm.fetch(subject)?;
    Ok(subject.is_defined() && has_tainted_text(vm, &subject)?)
}

fn has_tainted_text(vm: &mut Machine, value: &Value) -> Flow<bool> {
    let (text, is_tainted) = taint::watch(|| convert::text(vm, value));
    text.map(|_| is_tainted)
}

fn targets(vm: &mut Machine, op: OpRef, start: usize) -> Vec<Scalar> {
    use OpCode::*;
    let changed = match op.code() {
        PreIncrement | PreDecrement | PostIncrement | PostDecrement => 0..1,
        Substr if op.arity() == 4 => 0..1,
        Chop | Chomp | ScalarChop | ScalarChomp => 0..vm.stack.height() - start,
        Read | SysRead | Recv | Shmread | Msgrcv => 1..2,
        Formline => return vec![vm.symbols.global("\x01").scalar()],
        Substitute if compiled::<Operator>(op).returns_copy => 0..0,
        Substitute | Transliterate if !op.has(Flags::STACKED) => return vec![vm.globals.topic.scalar()],
        Substitute | Transliterate => 0..1,
        _ if op.has(Flags::STACKED) && is_operator(op) => 0..1,
        _ => 0..0,
    };
    let cell = |index: usize| match vm.stack.all().get(start + index)?.clone() {
        Value::ScalarRef(buffer) if reads_handle(op) => Some(buffer),
        place @ (Value::Slot(_) | Value::Alias(_)) => Some(vm.cell(place)),
        _ => None,
    };
    // A match variable can be read by `tr`, and is never written.
    changed.filter_map(cell).filter(|cell| cell.magic().is_none() || !op.is(Transliterate)).collect()
}

fn is_operator(op: OpRef) -> bool {
    use OpCode::*;
    operator::binary(op.code()).is_some()
        || matches!(op.code(), PreIncrement | PreDecrement | PostIncrement | PostDecrement | Negate | Complement | Flop)
}

/// An operator looks at the kinds of its operands, and `.=` grows a string in place, so these need the real values.
/// An operand that runs code could see the others without their taint, and then they are left as they are.
fn strip_operands(vm: &mut Machine, start: usize, targets: &[Scalar]) {
    let operands = vm.stack.all()[start..].iter().map(|operand| scalars::fetch_quietly(vm.through(operand)));
    let Some(operands) = operands.collect::<Option<Vec<Value>>>() else { return };
    if operands.iter().any(Value::is_reference) {
        return;
    }
    for (index, value) in operands.iter().enumerate().filter(|(_, value)| taint::is_tainted(value)) {
        let bare = taint::bare(value).clone();
        match targets.get(index) {
            Some(cell) => drop(cell.replace(bare)),
            None => vm.stack.all_mut()[start + index] = bare,
        }
    }
}

fn taint_results(vm: &mut Machine, op: OpRef, before: &OperandState, has_read_taint: bool) {
    use OpCode::*;
    match op.code() {
        QuoteRegex if before.taints_captures && vm.stack.height() > before.start => {
            let object = vm.stack.pop();
            let regex = Regex::of(&object).map(|regex| Regex { is_tainted: true, ..regex });
            let object = regex.map_or(object, |regex| regex.into_object(vm));
            vm.stack.push(object);
        }
        Match if before.taints_captures => vm.taint_above(before.start),
        Match | QuoteRegex => {}
        // Its count is no more than a truth.
        Substitute if let Operator { is_global: false, returns_copy: false, .. } = compiled(op) => {}
        // The replacement cannot affect the number of matches.
        Substitute if before.has_clean_targets && !before.taints_captures => {}
        // The user can choose the password, the real name and the shell.
        UserByName | UserById | NextUser => {
            for field in vm.stack.all_mut().iter_mut().skip(before.start).enumerate() {
                if let (1 | 6 | 8, field) = field {
                    taint::taint_result(field);
                }
            }
        }
        _ if has_read_taint && !only_selects(op) => vm.taint_above(before.start),
        _ => {}
    }
}
