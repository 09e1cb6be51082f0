//! perl's peephole over the thread: a mark followed by neighbouring lexicals becomes one `padrange`.

use hashbrown::HashMap;

use super::blocks::{is_bare_declaration, is_unlabelled_state};
use crate::optree::perl::operator;
use crate::optree::thread::is_idle;
use crate::optree::{Access, Body, Detail, Flags, Home, OpCode, OpRef};
use crate::runtime::Want;

/// Runs after threading. Later statements come first, so a declaration can take in the ranges that follow it.
pub fn combine(body: &Body) {
    let pad = Pad::of(body.root.get().original());
    body.root.get().any(|op| {
        if let Some(mark) = op.kids().first().filter(|mark| mark.is(OpCode::PushMark) && !is_idle(mark)) {
            combine_at(body, &pad, op, mark);
        }
        false
    });
}

/// Where each variable would be in perl's pad, which also holds the globs and the temporaries of ops.
struct Pad(HashMap<(bool, u32), usize>);

impl Pad {
    fn of(root: OpRef) -> Pad {
        let mut entries = Vec::new();
        root.any(|op| {
            entries.extend((op.lexical().is_some() || takes_entry(op)).then_some(op));
            false
        });
        entries.sort_by_key(|op| (op.span.get().end, op.lexical().is_none()));
        let (mut positions, mut length) = (HashMap::new(), 0);
        for key in entries.into_iter().map(Pad::key) {
            if key.is_none_or(|key| *positions.entry(key).or_insert(length) == length) {
                length += 1;
            }
        }
        Pad(positions)
    }

    fn key(op: OpRef) -> Option<(bool, u32)> {
        Some(match op.lexical()?.home {
            Home::Local(slot) => (false, slot),
            Home::Captured(index) => (true, index),
        })
    }

    fn are_neighbours(&self, first: OpRef, second: OpRef) -> bool {
        let position = |op| self.0.get(&Pad::key(op)?);
        position(first).zip(position(second)).is_some_and(|(first, second)| first + 1 == *second)
    }
}

fn takes_entry(op: OpRef) -> bool {
    use OpCode::*;
    match op.code() {
        Rv2Av | Rv2Hv => !op.has(Flags::IMPLIED),
        Gv => op.glob().is_some_and(|glob| glob.name != *"_"),
        EnterSub | ListAssign | AnonCode | Stringify | Negate | PostIncrement | PostDecrement | MapStart
        | GrepStart => true,
        Shift | Pop | WantArray | Bless | Die | Warn => false,
        code => {
            code.info().prototype.is_some()
                || operator::binary(code).is_some_and(|operator| operator.three_way().is_none())
        }
    }
}

fn combine_at(body: &Body, pad: &Pad, owner: OpRef, mark: OpRef) {
    let after_arguments = skip_arguments(mark);
    let (mut pads, mut following) = (Vec::<OpRef>::new(), after_arguments.unwrap_or(mark).next.get());
    while let Some(op) = following.filter(|op| is_pushed_as_it_is(owner, op) && continues(pad, pads.last(), op)) {
        pads.push(op);
        following = op.next.get();
    }
    if pads.len() < if after_arguments.is_some() { 1 } else { 2 } {
        return;
    }
    let is_void = pads[0].want() == Want::Void;
    if is_void {
        // `my ($x, $y);` has nothing to push, and so needs neither its mark nor its `list`.
        let Some(list) = following.filter(|list| std::ptr::eq(*list, owner) && list.want() == Want::Void) else {
            return;
        };
        following = take_declarations(pad, &mut pads, list.next.get());
    }
    mark.code.set(OpCode::PadRange);
    mark.flagged(pads[0].flags.get() & Flags::INTRO).next.set(following);
    mark.want.set(if is_void { Want::Void } else { Want::List });
    if after_arguments.is_some() {
        mark.flagged(Flags::SHARES_ARGUMENTS);
    }
    mark.detailed(Detail::Pads(body.arena.keep(pads)));
}

/// Adds to `pads` the statements from `state` on that only declare the next variables. Returns what follows them.
fn take_declarations(pad: &Pad, pads: &mut Vec<OpRef>, mut state: Option<OpRef>) -> Option<OpRef> {
    while let Some(op) = state.filter(|state| is_unlabelled_state(state)).and_then(|state| state.next.get()) {
        let declared = match op.detail.get() {
            Detail::Pads(more) => more.as_slice(),
            _ if op.next.get().is_some_and(|next| next.is(OpCode::NextState)) => &[op],
            _ => break,
        };
        if !is_bare_declaration(declared[0]) || !continues(pad, pads.last(), declared[0]) {
            break;
        }
        pads.extend(declared);
        state = op.next.get();
    }
    state
}

/// If `mark` starts the list `@_`, the mark of the list that it is assigned to.
fn skip_arguments(mark: OpRef) -> Option<OpRef> {
    let is_arguments = |op: &OpRef| op.glob().is_some_and(|glob| glob.name == *"_" && glob.package == *"main");
    let glob = mark.next.get().filter(|op| op.is(OpCode::Gv) && is_arguments(op))?;
    let array = glob.next.get().filter(|op| op.is(OpCode::Rv2Av) && op.want() == Want::List)?;
    let is_plain = array.access() == Access::Read && !array.has(Flags::WHOLE | Flags::INTRO | Flags::LATE);
    if !is_plain {
        return None;
    }
    let second = array.next.get()?;
    match second.detail.get() {
        _ if second.is(OpCode::PushMark) => Some(second),
        // It was met first, and must give its variables back.
        Detail::Pads(pads) if second.want() == Want::List && !second.has(Flags::SHARES_ARGUMENTS) => {
            second.next.set(Some(pads[0]));
            second.unflagged(Flags::INTRO).detailed(Detail::None).code.set(OpCode::PushMark);
            Some(second)
        }
        _ => None,
    }
}

fn is_pushed_as_it_is(owner: OpRef, op: OpRef) -> bool {
    use OpCode::*;
    let is_changed = op.access() == Access::Modify
        || matches!(owner.code(), Push | Unshift | Splice) && std::ptr::eq(owner.kid(1), op);
    match op.code() {
        _ if op.has(Flags::OUR) => false,
        PadSv => !matches!(op.access(), Access::Vivify(_)),
        PadAv | PadHv => op.want() == Want::Void || op.has(Flags::WHOLE) && is_changed,
        _ => false,
    }
}

fn continues(pad: &Pad, previous: Option<&OpRef>, op: OpRef) -> bool {
    previous.is_none_or(|previous| {
        pad.are_neighbours(previous, op)
            && previous.has(Flags::INTRO) == op.has(Flags::INTRO)
            && (previous.want() == Want::Void) == (op.want() == Want::Void)
    })
}
