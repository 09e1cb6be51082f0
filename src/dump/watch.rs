//! Watching ops as they run, which the trace and the profile both do.
//!
//! Each op of a watched body gets the watcher as its function, and its own is looked up again each time. So the run
//! loop and the ops know nothing of it, and a program that is not watched pays nothing.

use crate::machine::{Frame, Machine, Next, Pp, action};

use crate::optree::{Body, OpRef};
use crate::value::{Definition, Erased};

/// Something that is told of each op before it runs, and has it run by calling [`resume`].
pub trait Watcher {
    fn step(vm: &mut Machine, op: OpRef) -> Next;
}

pub fn divert(body: &'static Body, watcher: Pp) {
    let watcher = action(watcher);
    // A call that skipped the body would go unseen.
    body.accessor.set(None);
    body.root.get().any(|op| {
        op.action.set(watcher);
        false
    });
}

/// Runs the op's own function, which may go straight on to later ops.
#[inline]
pub fn resume(vm: &mut Machine, op: OpRef) -> Next {
    crate::pp::function_for(op)(vm, op)
}

/// Keeps a frame's ops, and so their addresses, without keeping the variables that it has captured.
pub fn hold_code(frame: &Frame) -> Option<Erased> {
    frame.activation.map(|activation| activation.scope.held()).or_else(|| {
        match &*frame.code.as_ref()?.definition.borrow() {
            Definition::Compiled { body, .. } => Some(body.clone()),
            _ => None,
        }
    })
}
