//! Calling subs and methods, and returning.

use crate::machine::{Arguments, FrameKind, Machine, Next};
use crate::optree::CachedMethod;
use crate::optree::{Access, Detail, Flags, MethodCall, OpCode, OpRef, Region, RegionKind, context};
use crate::pp::blocks;
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::functions::control::want_value;
use crate::runtime::perl::{convert, deref, methods};
use crate::runtime::{Cause, Flow, Host, Jump, JumpKind, Want};
use crate::value::{Class, Code, Marks, Value};

/// `( mark arguments code -- results )`
pub fn enter_sub(vm: &mut Machine, op: OpRef) -> Flow<Next> {
    let (callee, bottom) = (vm.pop_value()?, vm.pop_mark());
    call(vm, op, &callee, bottom)
}

pub fn call(vm: &mut Machine, op: OpRef, callee: &Value, bottom: usize) -> Flow<Next> {
    blocks::poll(vm)?;
    let code = deref::code(vm, callee)?;
    if op.has(Flags::ASSIGNED) && !code.label().is_lvalue && code.is_defined() {
        fail!(vm, "Can't modify non-lvalue subroutine call of &{}", code.label().full_name());
    }
    let shares_arguments = op.has(Flags::SHARES_ARGUMENTS);
    if shares_arguments {
        vm.expose_arguments();
        super::variables::push_elements(vm, &vm.globals.topic.array(), Access::Argument)?;
    }
    let start = vm.invoke(&code, bottom, vm.want(op), FrameKind::Sub)?;
    if shares_arguments && start.is_some() {
        vm.frame_mut().arguments = Arguments::Inherited;
    }
    Ok(start.or(op.next.get()))
}

/// `( results -- )`
pub fn leave_sub(vm: &mut Machine, _: OpRef) -> Flow<Next> {
    leave(vm, vm.operand_base())
}

#[inline]
fn leave(vm: &mut Machine, height: usize) -> Flow<Next> {
    if vm.frame().call.has(Flags::ASSIGNED) && vm.frame().kind == FrameKind::Sub {
        check_assignable(vm, height)?;
    }
    if let Access::Vivify(kind) = vm.frame().call.access()
        && vm.frame().kind == FrameKind::Sub
        && vm.frame().body().is_some_and(|body| body.label.is_lvalue)
        && let Some(place) = vm.stack.all()[height..].last().cloned()
    {
        vm.vivify(&place, kind)?;
    }
    vm.leave(height)
}

/// What an lvalue sub returns must be variables, when its call is assigned to.
#[cold]
fn check_assignable(vm: &mut Machine, height: usize) -> Flow<()> {
    let (results, is_scalar) = (&vm.stack.all()[height..], vm.frame().want != Want::List);
    let fault = |result: &Value| match result {
        Value::Undef if is_scalar => Some("undef"),
        Value::Alias(cell) if cell.header().has(Marks::READ_ONLY) => Some("a readonly value"),
        Value::Int(_) | Value::Float(_) | Value::Str(_) => Some("a temporary"),
        _ => None,
    };
    let fault = if is_scalar { fault(results.last().unwrap_or(Value::UNDEF)) } else { results.iter().find_map(fault) };
    fault.map_or(Ok(()), |fault| fail!(vm, "Can't return {fault} from lvalue subroutine"))
}

/// `( mark results -- )`: leaves the innermost `eval` block or `sort` block, or else the frame.
pub fn return_from(vm: &mut Machine, op: OpRef) -> Flow<Next> {
    let mark = vm.pop_mark();
    let is_target = |region: &&Region| matches!(region.kind, RegionKind::Eval | RegionKind::Barrier);
    let Some(region) = Region::outward(op.region.get()).find(is_target) else {
        if vm.frame().kind == FrameKind::Program {
            fail!(vm, "Can't return outside a subroutine");
        }
        return leave(vm, mark);
    };
    let results: Vec<Value> = vm.take_values(mark)?;
    if context::ends_return(region) {
        return vm.leave_region(region, results);
    }
    vm.extension::<PendingReturn>().0 = results;
    Err(Cause::Jump(Jump { kind: JumpKind::Return, label: None }).into())
}

/// The results of a `return` that has yet to get out of the native code which is running it.
#[derive(Default)]
struct PendingReturn(Vec<Value>);

/// Executes an op that runs a block for itself, and finishes any `return` that cuts the block short.
#[inline]
pub fn with_block(vm: &mut Machine, op: OpRef, execute: fn(&mut Machine, OpRef) -> Flow<()>) -> Flow<Next> {
    let Err(unwind) = execute(vm, op) else { return Ok(op.next.get()) };
    if !matches!(*unwind.0, Cause::Jump(Jump { kind: JumpKind::Return, .. })) {
        return Err(unwind);
    }
    let results = std::mem::take(&mut vm.extension::<PendingReturn>().0);
    vm.marks.push(vm.stack.height());
    vm.stack.extend(results);
    return_from(vm, op)
}

/// `( mark invocant arguments name? -- mark invocant arguments code )`
pub fn method(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let dynamic = op.is(OpCode::Method).then(|| vm.pop_value()).transpose()?;
    let mark = vm.marks.last().copied().unwrap_or_default();
    let code = match (op.detail.get(), dynamic.unwrap_or_default()) {
        (Detail::Method(call), _) => resolve(vm, call, mark)?,
        (_, Value::CodeRef(code)) => code,
        (_, name) => convert::text(vm, &name).and_then(|name| resolve(vm, &MethodCall::new(name), mark))?,
    };
    vm.stack.push(code.into());
    Ok(())
}

/// What this call site found last time for the class that `is_class`, if that still holds.
#[inline(always)]
pub fn cached_method(vm: &Machine, call: &MethodCall, is_class: impl Fn(&Class) -> bool) -> Option<Code> {
    if call.cached_at.get() != vm.symbols.epoch.now() {
        return None;
    }
    let cache = call.cache.try_borrow().ok()?;
    cache.iter().find(|entry| entry.class.as_ref().is_some_and(&is_class))?.code.clone()
}

/// The method for the invocant at `position` on the stack.
pub fn resolve(vm: &mut Machine, call: &MethodCall, position: usize) -> Flow<Code> {
    let Some(place) = vm.stack.all().get(position).cloned() else {
        fail!(vm, "Can't call method \"{}\" without a package or object reference", call.name);
    };
    let mut invocant = vm.fetch(place)?;
    let class = if let Value::Str(name) = &invocant { vm.symbols.find_class(name) } else { invocant.class() };
    if let Some(code) = class.and_then(|class| cached_method(vm, call, |known| std::rc::Rc::ptr_eq(known, &class))) {
        return Ok(code);
    }
    let was_reference = invocant.is_reference();
    let resolved = methods::resolve(vm, &mut invocant, &call.name)?;
    if !was_reference && invocant.is_reference() {
        vm.stack.all_mut()[position] = invocant;
    } else if let Some(class) = resolved.cacheable_for {
        let mut cache = call.cache.borrow_mut();
        if call.cached_at.replace(vm.symbols.epoch.now()) != vm.symbols.epoch.now() {
            *cache = Default::default();
        }
        cache.rotate_right(1);
        cache[0] = CachedMethod { class: Some(class), code: Some(resolved.code.clone()) };
    }
    Ok(resolved.code)
}

/// `( -- context )`
pub fn want_array(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let eval = Region::outward(op.region.get()).find(|region| region.kind == RegionKind::Eval);
    let want = eval.and_then(|eval| eval.targets.exit.get()).map_or(vm.frame().want, |exit| vm.want(exit));
    vm.give(op, want_value(want))
}

/// `( -- code )`
pub fn current_sub(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let frame = vm.frames().iter().rfind(|frame| frame.kind != FrameKind::Eval && frame.pattern_block().is_none());
    let code = frame.filter(|frame| frame.is_sub());
    vm.give(op, code.and_then(|frame| frame.code.clone()))
}

/// Keywords that no prototype can describe.
const UNPROTOTYPED: &str = "ADJUST all any class field method AUTOLOAD BEGIN CHECK DESTROY END INIT UNITCHECK and chomp chop cmp default defer defined delete do dump else elsif eq eval exec exists for \
    foreach format ge given goto grep gt if isa last le local lt m map my ne next no or our package print printf q qq \
    qr qw qx redo require return s say select sort split state sub system tr try catch finally unless until use when \
    while x xor y __DATA__ __END__";

fn core_prototype(vm: &mut Machine, keyword: &str) -> Flow<Option<&'static str>> {
    Ok(Some(match keyword {
        "__CLASS__" | "__FILE__" | "__LINE__" | "__PACKAGE__" | "break" | "continue" | "dump" => "",
        "not" => "$;",
        "scalar" => "$",
        "evalbytes" => "_",
        "glob" => "_;",
        "stat" | "lstat" => ";*",
        "pos" => ";\\[$*]",
        "undef" => ";\\[$@%&*]",
        _ if UNPROTOTYPED.split(' ').any(|known| known == keyword) => return Ok(None),
        _ => match OpCode::ALL
            .iter()
            .map(|code| code.info())
            .filter(|info| info.description == keyword)
            .find_map(|info| info.prototype)
        {
            Some(prototype) => prototype,
            None => fail!(vm, "Can't find an opnumber for '{keyword}'"),
        },
    }))
}

/// `( code -- prototype )`
pub fn prototype(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let subject = vm.pop_value()?;
    if let Value::Str(name) = &subject
        && let Some(keyword) = name.bytes().strip_prefix(b"CORE::")
    {
        let prototype = core_prototype(vm, &String::from_utf8_lossy(keyword))?;
        return vm.give(op, prototype);
    }
    let prototype = deref::existing_code(vm, &subject).and_then(|code| code.label().prototype.clone());
    vm.give(op, prototype)
}
