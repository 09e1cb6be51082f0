//! Following a path of subscripts through plain containers.

use super::arithmetic::{Integral, Operation, Unspecialized, by_operation, quiet_result};
use super::operands::{
    Any, Place, Stack, by_kind, can_deliver, deliver, deliver_slowly, discard_operands, proceed_after_replacing,
};
use super::slowly;
use crate::machine::{Machine, Next, Pp};
use crate::optree::path::{Kind, Operand, Operands, Step};
use crate::optree::{Access, Flags, OpCode, OpRef};
use crate::pp::perl::{assignment, elements, operators};
use crate::runtime::perl::functions::lists;
use crate::runtime::perl::{convert, destruction, overload};
use crate::runtime::{Flow, Function, Want};
use crate::value::{Array, Hash, Table, Value, peek, released};

/// What an element that does not exist reads as.
const ABSENT: &Value = &Value::Missing;

#[inline(always)]
pub fn plain_array(reference: &Value) -> Option<&Array> {
    if let Value::ArrayRef(array) = reference {
        (!overload::may_redirect(array.header())).then_some(array)
    } else {
        None
    }
}

#[inline(always)]
pub fn plain_hash(reference: &Value) -> Option<&Hash> {
    if let Value::HashRef(hash) = reference { (!overload::may_redirect(hash.header())).then_some(hash) } else { None }
}

#[inline(always)]
fn position(subscript: &Value, count: usize) -> Option<usize> {
    let index = match subscript {
        Value::Int(index) => *index,
        Value::Float(index) => index.get() as i64,
        Value::Str(_) => spelt_index(subscript)?,
        _ => return None,
    };
    usize::try_from(if index < 0 { index + count as i64 } else { index }).ok()
}

#[inline(never)]
fn spelt_index(subscript: &Value) -> Option<i64> {
    convert::quiet_number(subscript).map(|number| number.clamped())
}

#[inline(always)]
fn in_array<'a>(array: &'a Array, subscript: &Value) -> Option<&'a Value> {
    let elements = peek::elements(array)?;
    Some(elements.at(position(subscript, elements.count())?).unwrap_or(ABSENT))
}

/// An element to write to. One just past the end is created.
#[inline(always)]
fn in_array_mut<'a>(array: &'a Array, subscript: &Value, may_grow: bool) -> Option<&'a mut Value> {
    let position = position(subscript, peek::elements(array)?.count())?;
    let elements = peek::elements_mut(array)?;
    if may_grow && position == elements.count() {
        elements.push(Value::Undef);
    }
    elements.at_mut(position)
}

/// Where a key is, if the subscript is a plain one. A constant key remembers that for the next time.
#[inline(always)]
fn find_key(table: &Table, step: &Step, subscript: &Value) -> Option<Option<usize>> {
    Some(match subscript {
        Value::Str(key) if step.subscript.kind == Kind::Constant => {
            let hint = Some(step.hint.get() as usize).filter(|hint| table.has_at(*hint, key));
            hint.or_else(|| table.position(key).inspect(|position| step.hint.set(*position as u32)))
        }
        Value::Str(key) => table.position(key),
        Value::Int(number) => table.position_of_integer(*number),
        _ => return None,
    })
}

/// A container at the start of a path, or part of the way along it.
#[derive(Clone, Copy)]
enum Reached<'a> {
    Array(&'a Array),
    Hash(&'a Hash),
}

impl<'a> Reached<'a> {
    #[inline(always)]
    fn behind(reference: &'a Value, step: &Step) -> Option<Reached<'a>> {
        if step.on_array {
            plain_array(reference).map(Reached::Array)
        } else {
            plain_hash(reference).map(Reached::Hash)
        }
    }

    #[inline(always)]
    fn element(self, step: &Step, subscript: &Value) -> Option<&'a Value> {
        match self {
            Reached::Array(array) => in_array(array, subscript),
            Reached::Hash(hash) => {
                let table = peek::table(hash)?;
                Some(find_key(table, step, subscript)?.and_then(|at| table.at(at)).unwrap_or(ABSENT))
            }
        }
    }
}

/// An element as it is stored, or `Value::Missing`, if the reference, its target and the subscript are plain.
#[inline]
pub fn element_behind<'a>(reference: &'a Value, on_array: bool, subscript: &Value) -> Option<&'a Value> {
    let step = Step { on_array, subscript: Operand::STACK, hint: 0.into() };
    Reached::behind(reference, &step)?.element(&step, subscript)
}

/// A way of finding an element. Each declines whatever is not plain.
trait Route {
    /// How many operands of the path are on the stack.
    fn taken(path: &Operands) -> usize;

    /// The element as it is stored, or `Value::Missing`.
    fn find<'a>(vm: &'a Machine, path: &Operands) -> Option<&'a Value>;

    /// The element as it is stored. It may be created.
    #[expect(clippy::mut_from_ref, reason = "the element is inside a container, under the rule of `peek`")]
    fn find_mut<'a>(vm: &'a Machine, path: &Operands) -> Option<&'a mut Value>;
}

/// `$variable->[INDEX]` or `$array[INDEX]`, for an element that exists.
struct Index<Start, Subscript>(Start, Subscript);

impl<Start: Place, Subscript: Place> Index<Start, Subscript> {
    #[inline(always)]
    fn parts<'a>(vm: &'a Machine, path: &Operands) -> Option<(&'a Array, &'a Value)> {
        let subscript = &path.steps.first()?.subscript;
        Some((
            plain_array(Start::read(vm, &path.left, Subscript::taken(subscript)))?,
            Some(Subscript::read(vm, subscript, 0)).filter(|index| index.owns_nothing())?,
        ))
    }
}

impl<Start: Place, Subscript: Place> Route for Index<Start, Subscript> {
    #[inline(always)]
    fn taken(path: &Operands) -> usize {
        path.steps.first().map_or(0, |step| Subscript::taken(&step.subscript))
    }

    #[inline(always)]
    fn find<'a>(vm: &'a Machine, path: &Operands) -> Option<&'a Value> {
        Self::parts(vm, path).and_then(|(array, subscript)| in_array(array, subscript))
    }

    #[inline(always)]
    fn find_mut<'a>(vm: &'a Machine, path: &Operands) -> Option<&'a mut Value> {
        Self::parts(vm, path).and_then(|(array, subscript)| in_array_mut(array, subscript, false))
    }
}

/// `$variable->{key}` or `$hash{key}`, for a constant key that is where it was last time.
struct Field<Start>(Start);

impl<Start: Place> Field<Start> {
    #[inline(always)]
    fn parts<'a>(vm: &'a Machine, path: &Operands) -> Option<(&'a Hash, usize)> {
        let (step, hash) = (path.steps.first()?, plain_hash(Start::read(vm, &path.left, 0))?);
        let (Value::Str(key), hint) = (step.subscript.value, step.hint.get() as usize) else { return None };
        peek::table(hash)?.at_cached(hint, key).filter(|value| !matches!(value, Value::Missing)).map(|_| (hash, hint))
    }
}

impl<Start: Place> Route for Field<Start> {
    #[inline(always)]
    fn taken(_: &Operands) -> usize {
        0
    }

    #[inline(always)]
    fn find<'a>(vm: &'a Machine, path: &Operands) -> Option<&'a Value> {
        Self::parts(vm, path).and_then(|(hash, position)| peek::table(hash)?.at(position))
    }

    #[inline(always)]
    fn find_mut<'a>(vm: &'a Machine, path: &Operands) -> Option<&'a mut Value> {
        Self::parts(vm, path).and_then(|(hash, position)| peek::table_mut(hash)?.at_mut(position))
    }
}

/// Any path. The other routes fall back on this one before the slow path.
struct Walk;

impl Walk {
    /// The last container, with the last step and its subscript.
    #[inline(always)]
    fn last<'a>(vm: &'a Machine, path: &Operands) -> Option<(Reached<'a>, &'static Step, &'a Value)> {
        let (first, last) = (path.steps.first()?, path.steps.last()?);
        let mut container = match path.left.glob().filter(|_| path.starts_at_container) {
            Some(glob) if first.on_array => Reached::Array(peek::global_array(glob)?),
            Some(glob) => Reached::Hash(peek::global_hash(glob)?),
            None => Reached::behind(Any::read(vm, &path.left, Any::taken(&last.subscript)), first)?,
        };
        for pair in path.steps.windows(2) {
            let element = container.element(&pair[0], Any::read(vm, &pair[0].subscript, 0))?;
            container = Reached::behind(peek::content(element), &pair[1])?;
        }
        Some((container, last, Any::read(vm, &last.subscript, 0)))
    }
}

impl Route for Walk {
    #[inline(always)]
    fn taken(path: &Operands) -> usize {
        Any::taken(&path.left) + path.steps.last().map_or(0, |step| Any::taken(&step.subscript))
    }

    #[inline(always)]
    fn find<'a>(vm: &'a Machine, path: &Operands) -> Option<&'a Value> {
        Walk::last(vm, path).and_then(|(container, step, subscript)| container.element(step, subscript))
    }

    #[inline(always)]
    fn find_mut<'a>(vm: &'a Machine, path: &Operands) -> Option<&'a mut Value> {
        match Walk::last(vm, path)? {
            (Reached::Array(array), _, subscript) => in_array_mut(array, subscript, true),
            (Reached::Hash(hash), step, subscript) => {
                let found = find_key(peek::table(hash)?, step, subscript)?;
                let table = peek::table_mut(hash)?;
                let position = found.unwrap_or_else(|| table.append(convert::plain_text(subscript)));
                table.at_mut(position)
            }
        }
    }
}

/// Binds `$route` to the type that suits a path, in `$function`.
macro_rules! by_route {
    ($path:expr, $route:ident => $function:expr) => {
        match $path.steps {
            _ if $path.left.is_stack() || $path.starts_at_container && $path.left.kind == Kind::Global => {
                type $route = Walk;
                $function
            }
            [step] if step.on_array => by_kind!($path.left, [Local], Start => by_kind!(step.subscript, [Local], Subscript => {
                type $route = Index<Start, Subscript>;
                $function
            })),
            [step] if step.subscript.kind == Kind::Constant => by_kind!($path.left, [Local], Start => {
                type $route = Field<Start>;
                $function
            }),
            _ => {
                type $route = Walk;
                $function
            }
        }
    };
}

/// Whether `R` is the route that has nothing but the slow path behind it.
#[inline(always)]
fn is_walk<R: 'static>() -> bool {
    std::any::TypeId::of::<R>() == std::any::TypeId::of::<Walk>()
}

pub fn read_for(op: OpRef) -> Pp {
    let path = op.operands.get();
    match op.access() {
        _ if op.was.get() == OpCode::Exists => exists,
        _ if op.was.get() == OpCode::Delete => delete,
        Access::Read => {
            by_route!(path, Path => by_kind!(path.target, [Stack, Local], Target => read::<Path, Target, false>))
        }
        Access::Vivify(_) => by_route!(path, Path => read::<Path, Stack, true>),
        Access::Modify | Access::Argument => alias,
    }
}

/// `( start? subscript? -- value? )`
#[inline(never)]
fn read<R: Route + 'static, Target: Place, const NEEDS_VALUE: bool>(vm: &mut Machine, op: OpRef) -> Next {
    let path = op.operands.get();
    let is_readable = |element: &&Value| {
        if NEEDS_VALUE { element.is_reference() } else { element.is_direct() || matches!(element, Value::Missing) }
    };
    if can_deliver::<Target>(vm, &path.target)
        && let Some(element) = R::find(vm, path).map(peek::content).filter(is_readable)
    {
        let value = element.clone().or_undef();
        if is_walk::<R>() {
            discard_operands(vm, R::taken(path))
        } else {
            super::operands::forget_operands(vm, R::taken(path))
        }
        return deliver::<Target>(vm, op, value);
    }
    if is_walk::<R>() { slowly(vm, op, read_slowly) } else { read::<Walk, Target, NEEDS_VALUE>(vm, op) }
}

/// `( start? subscript? -- element )`
fn alias(vm: &mut Machine, op: OpRef) -> Next {
    let path = op.operands.get();
    let may_create =
        op.access() == Access::Modify || Walk::find(vm, path).is_some_and(|element| !matches!(element, Value::Missing));
    let Some(cell) = may_create.then(|| Walk::find_mut(vm, path)).flatten().map(Value::promote) else {
        return slowly(vm, op, read_slowly);
    };
    discard_operands(vm, Walk::taken(path));
    vm.push_if_wanted(op, Value::Alias(cell));
    vm.proceed(op.next.get())
}

/// `( start? subscript? -- exists )`
fn exists(vm: &mut Machine, op: OpRef) -> Next {
    let path = op.operands.get();
    let Some(exists) = Walk::find(vm, path).map(|element| !matches!(element, Value::Missing)) else {
        return slowly(vm, op, read_slowly);
    };
    discard_operands(vm, Walk::taken(path));
    vm.push_if_wanted(op, exists.into());
    vm.proceed(op.next.get())
}

/// `( start? subscript? -- value? )`
fn delete(vm: &mut Machine, op: OpRef) -> Next {
    let path = op.operands.get();
    let remove = |(container, step, key)| {
        let Reached::Hash(hash) = container else { return None };
        let Some(position) = find_key(peek::table(hash)?, step, key)? else { return Some(Value::Undef) };
        let value = Some(peek::content(peek::table(hash)?.at(position)?)).filter(|value| value.is_direct())?.clone();
        peek::table_mut(hash)?.remove_at(position).map(|_| value)
    };
    let Some(value) = Walk::last(vm, path).filter(|_| vm.stack.has_room(1)).and_then(remove) else {
        return slowly(vm, op, read_slowly);
    };
    discard_operands(vm, Walk::taken(path));
    deliver::<Stack>(vm, op, value)
}

fn read_slowly(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let (container, subscript) = vm.follow_path(op.operands.get())?;
    let element = elements::access(vm, op, op.was.get(), &container, &subscript)?;
    deliver_slowly(vm, op, element)
}

pub fn store_for(op: OpRef) -> Pp {
    let path = op.operands.get();
    if op.want() != Want::Void {
        return store::<Walk, Any>;
    }
    by_route!(path, Path => by_kind!(path.right, [Stack, Local], Source => store::<Path, Source>))
}

/// `( value? start? subscript? -- value? )`
#[inline(never)]
fn store<R: Route + 'static, Source: Place>(vm: &mut Machine, op: OpRef) -> Next {
    let path = op.operands.get();
    let source = Source::read(vm, &path.right, R::taken(path));
    if source.is_direct()
        && let Some(element) = R::find_mut(vm, path).and_then(peek::content_mut)
    {
        let old = std::mem::replace(element, source.clone());
        if is_walk::<R>() {
            let result = (op.want() != Want::Void).then(|| element.clone());
            discard_operands(vm, op.arity());
            vm.stack.extend(result);
        } else {
            // The subscript is a number, and the value now has a second owner.
            (0..R::taken(path) + Source::taken(&path.right)).for_each(|_| vm.stack.pop().discard_shared());
        }
        return proceed_after_replacing(vm, op, old);
    }
    if is_walk::<R>() { slowly(vm, op, store_slowly) } else { store::<Walk, Any>(vm, op) }
}

fn store_slowly(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let (container, subscript) = vm.follow_path(op.operands.get())?;
    let value = vm.operand_place(&op.operands.get().right);
    let (value, floor) = (vm.fetch(value)?, released::length());
    container.store(vm, &subscript, value)?;
    destruction::drain(vm, floor)?;
    if op.want() == Want::Void {
        Ok(())
    } else {
        container.fetch(vm, &subscript).and_then(|stored| vm.give(op, stored))
    }
}

pub fn update_for(op: OpRef) -> Pp {
    let code = match op.was.get() {
        OpCode::PreIncrement | OpCode::PostIncrement => OpCode::Add,
        OpCode::PreDecrement | OpCode::PostDecrement => OpCode::Subtract,
        code => code,
    };
    let is_integral = op.original().has(Flags::INTEGER);
    let hot = by_operation!(code, [Add, Subtract], Operator => Some(by_route!(op.operands.get(), Path => update::<Operator, Path> as Pp)), else None);
    hot.filter(|_| !is_integral && op.want() == Want::Void).unwrap_or_else(|| {
        by_operation!(
            code,
            [Add, Subtract, Multiply, Divide, Modulo, BitAnd, BitOr, BitXor],
            Operator => if is_integral { update::<Integral<Operator>, Walk> } else { update::<Operator, Walk> },
            else update::<Unspecialized, Walk>
        )
    })
}

/// `( value? start? subscript? -- result? )`
#[inline(never)]
fn update<Operator: Operation, R: Route + 'static>(vm: &mut Machine, op: OpRef) -> Next {
    let path = op.operands.get();
    let operand = Any::read(vm, &path.right, R::taken(path));
    if let Some(element) = R::find_mut(vm, path).and_then(peek::content_mut) {
        // Counting and summing start from nothing without a warning.
        let starts_at_zero = || {
            matches!(
                op.was.get(),
                OpCode::Add | OpCode::Subtract | OpCode::PreIncrement | OpCode::PreDecrement | OpCode::PostIncrement
            )
        };
        let old = if is_walk::<R>() && !element.is_defined() && starts_at_zero() { &Value::Int(0) } else { &*element };
        if is_walk::<R>()
            && op.want() == Want::Void
            && Operator::apply(old, operand).is_none()
            && let Some(new) = quiet_result(op, old, operand)
        {
            element.overwrite(new);
            discard_operands(vm, op.arity());
            return op.next.get();
        }
        if let Some(new) = Operator::apply(old, operand) {
            let is_postfix = matches!(op.was.get(), OpCode::PostIncrement | OpCode::PostDecrement);
            let result =
                (is_walk::<R>() && op.want() != Want::Void).then(|| if is_postfix { old.clone() } else { new.into() });
            std::mem::forget(std::mem::replace(element, new.into()));
            if is_walk::<R>() {
                discard_operands(vm, op.arity())
            } else {
                super::operands::forget_operands(vm, op.arity())
            }
            vm.stack.extend(result);
            return vm.proceed(op.next.get());
        }
    }
    if is_walk::<R>() { slowly(vm, op, update_slowly) } else { update::<Operator, Walk>(vm, op) }
}

fn update_slowly(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let (container, subscript) = vm.follow_path(op.operands.get())?;
    let operand = vm.operand_place(&op.operands.get().right);
    let element = Value::Alias(container.place(vm, &subscript)?);
    let result = match op.original() {
        original if original.has(Flags::STACKED) => operators::apply_binary(vm, original, element, operand)?,
        original => assignment::step_place(vm, original, element)?,
    };
    vm.give(op, result)
}

/// `( array value -- )`
pub fn push_one(vm: &mut Machine, op: OpRef) -> Next {
    if !vm.stack.peek(0).is_direct() || !matches!(vm.stack.peek(1), Value::ArrayRef(array) if array.header().is_plain())
    {
        return slowly(vm, op, |vm, _| vm.apply(Function::List(lists::push), vm.stack.height() - 2, Want::Void));
    }
    let (value, array) = (vm.stack.pop(), vm.stack.pop());
    if let Value::ArrayRef(array) = &array {
        array.elements_mut().push(value);
    }
    array.discard();
    vm.proceed(op.next.get())
}
