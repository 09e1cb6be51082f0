//! perl's peephole over the thread: a mark followed by consecutive lexicals becomes one `padrange`.

use crate::optree::{Access, Body, Detail, Flags, Home, OpCode, OpRef};
use crate::runtime::Want;

/// Runs after threading.
pub fn combine(body: &Body) {
    body.root.get().any(|op| {
        if op.is(OpCode::PushMark) {
            combine_at(body, op);
        }
        false
    });
}

fn combine_at(body: &Body, mark: OpRef) {
    let after_arguments = skip_arguments(mark);
    let (pads, following) = consecutive_pads(after_arguments.unwrap_or(mark).next.get());
    if pads.len() < if after_arguments.is_some() { 1 } else { 2 } {
        return;
    }
    mark.code.set(OpCode::PadRange);
    mark.flagged(pads[0].flags.get() & Flags::INTRO).next.set(following);
    mark.want.set(Want::List);
    if after_arguments.is_some() {
        mark.flagged(Flags::SHARES_ARGUMENTS);
    }
    // `my ($x, $y);` has nothing to push, and so needs neither its mark nor its `list`.
    if let Some(list) = following.filter(|list| list.is(OpCode::List) && list.want() == Want::Void)
        && std::ptr::eq(list.kid(0), mark)
    {
        mark.want.set(Want::Void);
        mark.next.set(list.next.get());
    }
    mark.detailed(Detail::Pads(body.arena.keep(pads)));
}

/// If `mark` starts the list `@_`, the mark of the list that it is assigned to.
fn skip_arguments(mark: OpRef) -> Option<OpRef> {
    let glob = mark.next.get().filter(|op| op.is(OpCode::Gv) && op.glob().is_some_and(|glob| glob.name == *"_"))?;
    let array = glob.next.get().filter(|op| op.is(OpCode::Rv2Av) && op.want() == Want::List)?;
    let is_plain = array.access() == Access::Read && !array.has(Flags::WHOLE | Flags::INTRO);
    array.next.get().filter(|op| is_plain && op.is(OpCode::PushMark))
}

fn consecutive_pads(mut link: Option<OpRef>) -> (Vec<OpRef>, Option<OpRef>) {
    let mut pads: Vec<OpRef> = Vec::new();
    while let Some(op) = link.filter(|op| continues(pads.last().copied(), op)) {
        pads.push(op);
        link = op.next.get();
    }
    (pads, link)
}

fn continues(previous: Option<OpRef>, op: OpRef) -> bool {
    let is_flat = match op.code() {
        OpCode::PadSv => !matches!(op.access(), Access::Vivify(_)),
        OpCode::PadAv | OpCode::PadHv => {
            op.want() == Want::Void || !op.has(Flags::WHOLE) && op.access() == Access::Read
        }
        _ => false,
    };
    let follows = |previous: OpRef| {
        let homes = previous.lexical().zip(op.lexical()).map(|(first, second)| (first.home, second.home));
        matches!(homes, Some((Home::Local(first), Home::Local(second))) if first + 1 == second)
            && previous.has(Flags::INTRO) == op.has(Flags::INTRO)
            && (previous.want() == Want::Void) == (op.want() == Want::Void)
    };
    is_flat && previous.is_none_or(follows)
}
