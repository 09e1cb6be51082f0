//! `formline` and `write`.

use super::patterns::compiled;
use crate::machine::{Frame, Machine};
use crate::optree::{Body, Capture, Detail, Enclosure, Home, Lexical, OpRef};
use crate::runtime::perl::io::Handle;
use crate::runtime::perl::text::formats::{self, pages};
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::{Flow, Function, Host, Referent, Want};
use crate::value::{Code, Definition, Value};

/// `( mark picture? values -- truth )`. In a format, the op has its picture, and tells whether a field had content.
pub fn formline(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let mark = vm.pop_mark();
    if !matches!(op.detail.get(), Detail::Compiled(_)) {
        return vm.apply(Function::Aliasing(formats::formline), mark, vm.want(op));
    }
    let values: Vec<Value> = vm.take_places(mark);
    let has_content = formats::fill(vm, compiled(op), &values)?;
    vm.give(op, has_content)
}

/// `( handle? -- success )`
pub fn write(vm: &mut Machine, op: OpRef) -> Flow<()> {
    let handle = (op.arity() > 0).then(|| vm.pop_value()).transpose()?;
    let handle = Handle::of_or_selected(vm, handle.as_ref())?;
    let success = pages::write(vm, &handle, |vm, format| {
        let format = match closed_over(vm, format) {
            Some(closure) => closure,
            None => without_frame(vm, format)?,
        };
        vm.call(&format, &[], Want::Void).map(drop)
    })?;
    vm.give(op, success)
}

/// The format as a closure over the innermost running call of the code in which it was written.
fn closed_over(vm: &mut Machine, format: &Code) -> Option<Code> {
    let Definition::Compiled { body: erased, .. } = format.definition.borrow().clone() else { return None };
    let body: &Body = erased.get()?;
    let enclosing = *compiled::<Enclosure>(body.root.get()).get()?;
    let is_enclosing = |frame: &Frame| frame.body().is_some_and(|body| std::ptr::eq(body, enclosing));
    let frame = vm.frames().iter().rposition(is_enclosing)?;
    let captures = body.captures.iter().map(|capture| match capture {
        Capture::Outer(lexical) | Capture::Weak(lexical) => share(vm, frame, lexical),
        Capture::Fresh(sigil) => Capture::fresh(*sigil),
    });
    Some(Code::with(format.label(), Definition::Compiled { captures: captures.collect(), body: erased }))
}

/// The format while the code around it is not running. If that is a sub, its variables are gone.
fn without_frame(vm: &mut Machine, format: &Code) -> Flow<Code> {
    let Definition::Compiled { body: erased, mut captures } = format.definition.borrow().clone() else {
        return Ok(format.clone());
    };
    let is_in_sub = |body: &&Body| {
        compiled::<Enclosure>(body.root.get()).get().is_some_and(|enclosing| enclosing.label.origin.is_some())
    };
    let Some(body) = erased.get::<Body>().filter(is_in_sub) else { return Ok(format.clone()) };
    for (capture, variable) in body.captures.iter().zip(&mut captures) {
        if let Capture::Outer(lexical @ Lexical { name, home: Home::Local(_) }) = capture {
            let kind = if lexical.sigil() == b'&' { "Subroutine" } else { "Variable" };
            warnings::warn(vm, Category::Closure, format_args!("{kind} \"{name}\" is not available"))?;
            // A lexical sub keeps its declaration, which names it in the error.
            if lexical.sigil() != b'&' {
                *variable = Capture::fresh(lexical.sigil());
            }
        }
    }
    Ok(Code::with(format.label(), Definition::Compiled { body: erased, captures }))
}

/// A lexical of any frame, in the form in which a closure holds it.
fn share(vm: &mut Machine, frame: usize, lexical: &Lexical) -> Value {
    let Frame { base, .. } = vm.frames()[frame];
    let variable = match lexical.home {
        Home::Captured(index) => return vm.captures_of(frame)[index as usize].clone(),
        Home::Local(slot) => &mut vm.stack.all_mut()[(base + slot) as usize],
    };
    match (lexical.sigil(), &variable) {
        (b'@', Value::Undef) => *variable = Referent::Array.create(),
        (b'%', Value::Undef) => *variable = Referent::Hash.create(),
        (b'@' | b'%', _) => {}
        _ => _ = variable.promote(),
    }
    variable.clone()
}
