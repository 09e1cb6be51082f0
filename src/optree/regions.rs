//! Regions: the blocks, loops and exception handlers of a body, as a static tree.
//!
//! Every op knows the innermost region around it, so leaving a block by `last`, `return` or `die` walks
//! this tree, and entering one pushes nothing. What a region must remember while it runs lives in frame
//! slots after the variables.

use std::cell::Cell;

use super::context::value_kids;
use super::{Body, Flags, Iteration, OpCode, OpRef, descend};
use crate::runtime::Want;
use crate::value::Str;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RegionKind {
    Block,
    /// A block that loop controls can leave, as they would a loop that runs once.
    BareBlock,
    Loop,
    /// A loop made by a statement modifier, which loop controls pass by.
    ModifierLoop,
    /// The block of a `map` or `grep`.
    Transform,
    /// `eval {}`: it catches exceptions, and `return` leaves it.
    Eval,
    /// `try {}`: it catches exceptions, and `return` passes through it.
    Try,
    /// Code that native code runs and waits for, such as a `sort` block. Unwinding stops here, and resumes
    /// once the native code has returned.
    Barrier,
    /// Ruby's regions keep no state, since the verifier knows the height of the stack at each of their ops.
    /// This one is a place to jump to the start or the end of.
    Label,
    /// The code before a `rescue`: it catches exceptions.
    Rescued,
    /// The code before an `ensure`: it catches every kind of unwinding.
    Ensured,
    /// A `rescue` or `ensure` clause. Its one variable holds what was caught, which is `$!`.
    Handler,
}

impl RegionKind {
    pub fn repeats(self) -> bool {
        matches!(self, RegionKind::Loop | RegionKind::ModifierLoop)
    }

    pub fn takes_loop_control(self) -> bool {
        matches!(self, RegionKind::Loop | RegionKind::BareBlock)
    }
}

/// The slots that a running region keeps, counted from [`Region::state`].
#[derive(Clone, Copy)]
pub enum State {
    /// The heights of the stack and of the marks on entry.
    Checkpoint,
    /// Temporaries of the enclosing statement, which must outlive the region's own statements.
    Temporaries,
    /// The array that is being walked, or the end of the range.
    Items,
    Index,
}

pub struct Region {
    pub kind: RegionKind,
    pub label: Option<Str>,
    pub iteration: Option<&'static Iteration>,
    /// The variables declared directly in it. They are cleared when it ends, or goes round again.
    pub variables: Vec<u32>,
    pub layout: Layout,
    pub targets: Targets,
}

/// Filled in by [`lay_out`].
#[derive(Default)]
pub struct Layout {
    pub parent: Cell<Option<&'static Region>>,
    /// 1 for a region directly in its body.
    pub depth: Cell<u32>,
    state: Cell<u32>,
    state_size: Cell<u32>,
    /// It directly contains something that must be undone or run at its end: a `local`, a match or a `defer`.
    pub has_saves: Cell<bool>,
}

/// Filled in by threading.
#[derive(Default)]
pub struct Targets {
    pub redo: Cell<Option<OpRef>>,
    pub next: Cell<Option<OpRef>>,
    /// The op that ends the region.
    pub exit: Cell<Option<OpRef>>,
    /// The `catch` of a `try`.
    pub handler: Cell<Option<OpRef>>,
    pub(super) back_edge: Cell<Option<OpRef>>,
}

impl Region {
    pub fn new(kind: RegionKind, variables: Vec<u32>) -> Region {
        let (layout, targets) = Default::default();
        Region { kind, label: None, iteration: None, variables, layout, targets }
    }

    /// The region at whose end a match made in `region` is forgotten. A match outlives a loop modifier.
    #[inline]
    pub fn keeping_matches(region: Option<&'static Region>) -> Option<&'static Region> {
        Region::outward(region).find(|region| region.kind != RegionKind::ModifierLoop)
    }

    #[inline(always)]
    pub fn state(&self, part: State) -> u32 {
        self.layout.state.get() + part as u32
    }

    #[inline(always)]
    pub fn state_slots(&self) -> std::ops::Range<u32> {
        self.layout.state.get()..self.layout.state.get() + self.layout.state_size.get()
    }

    /// Whether a `when` inside it leaves it, or ends its iteration: true of `given`, and of `foreach` over a package
    /// variable.
    pub fn is_topicalizer(&self) -> bool {
        let sets_global = self.iteration.as_ref().is_some_and(|iteration| iteration.global.is_some());
        self.kind == RegionKind::Loop && sets_global
            || self.label.as_ref().is_some_and(|label| *label == *super::context::GIVEN)
    }

    /// This region, and those around it.
    pub fn outward(innermost: Option<&'static Region>) -> impl Iterator<Item = &'static Region> {
        std::iter::successors(innermost, |region| region.layout.parent.get())
    }

    /// The regions that a jump from `op` leaves on its way to `target`, or out of the body.
    pub fn crossed(op: OpRef, target: Option<&'static Region>) -> impl Iterator<Item = &'static Region> {
        Region::outward(op.region.get())
            .take_while(move |region| target.is_none_or(|target| !std::ptr::eq(target, *region)))
    }
}

/// Gives each op its region, and each region its place in the frame.
pub fn lay_out(body: &Body) {
    let root = body.root.get();
    mark_tail(root.kids().last().copied());
    let end = visit(root, None, body.slot_count.get());
    body.slot_count.set(end);
}

/// A block that ends its body needs no exit of its own: leaving the frame does it all.
fn mark_tail(last: Option<OpRef>) {
    let mut pending = Vec::from_iter(last);
    while let Some(op) = pending.pop() {
        if op.want() == Want::Caller && !matches!(op.code(), OpCode::LeaveTry | OpCode::Catch | OpCode::LeaveLoop) {
            pending.extend(value_kids(op.flagged(Flags::TAIL)));
        }
    }
}

/// Returns the end of the slots that the regions under `op` need, given that they start at `free`.
fn visit(op: OpRef, around: Option<&'static Region>, free: u32) -> u32 {
    op.region.set(around);
    if leaves_work(op)
        && let Some(region) = around
    {
        region.layout.has_saves.set(true);
        if matches!(op.code(), OpCode::Match | OpCode::Substitute) {
            Region::keeping_matches(around).inspect(|keeper| keeper.layout.has_saves.set(true));
        }
    }
    let closed = if closes_region(op) { op.own_region() } else { None };
    let Some(region) = closed else {
        return descend(|| op.kids().iter().map(|kid| visit(kid, around, free)).fold(free, u32::max));
    };
    let layout = &region.layout;
    layout.parent.set(around);
    layout.depth.set(around.map_or(1, |parent| parent.layout.depth.get() + 1));
    layout.state.set(free);
    layout.state_size.set(state_size(op, region));
    let free = region.state_slots().end;
    op.region.set(Some(region));
    descend(|| op.kids().iter().map(|kid| visit_member(kid, region, free)).fold(free, u32::max))
}

/// The list of a `foreach`, `map` or `grep` is evaluated before its region starts.
fn visit_member(op: OpRef, region: &'static Region, free: u32) -> u32 {
    let outside = region.layout.parent.get();
    let block_index = match op.code() {
        OpCode::EnterIter => None,
        code if code.starts_transform() => Some(1),
        _ => return visit(op, Some(region), free),
    };
    op.region.set(outside);
    let place = |index| if Some(index) == block_index { Some(region) } else { outside };
    op.kids().iter().enumerate().map(|(index, kid)| visit(kid, place(index), free)).fold(free, u32::max)
}

fn closes_region(op: OpRef) -> bool {
    use OpCode::*;
    matches!(op.code(), Leave | LeaveLoop | LeaveTry | MapWhile | GrepWhile | AnyWhile | SubstCont | Label | Attempt)
}

fn leaves_work(op: OpRef) -> bool {
    use OpCode::*;
    match op.code() {
        Match | Substitute | Defer => true,
        PadSv | PadAv | PadHv | PadRange => false,
        // A nulled `local` still has a live op below it.
        Null => false,
        _ => op.has(Flags::INTRO) && op.folded().target.is_stack(),
    }
}

fn state_size(exit: OpRef, region: &Region) -> u32 {
    match region.kind {
        _ if region.iteration.is_some() => State::Index as u32 + 1,
        RegionKind::Block if exit.want() == Want::Void || exit.has(Flags::TAIL) => 0,
        RegionKind::ModifierLoop => 0,
        _ if exit.code().is_ruby() => 0,
        _ => State::Temporaries as u32 + 1,
    }
}

/// The loop around `op` that a loop control with this label applies to, or a barrier that is in its way.
pub fn find_loop(op: OpRef, label: Option<&Str>) -> Option<&'static Region> {
    let is_target = |region: &Region| match label {
        Some(label) if *label == *super::context::GIVEN => region.is_topicalizer(),
        _ => region.kind.takes_loop_control() && (label.is_none() || region.label.as_ref() == label),
    };
    Region::outward(op.region.get()).find(|region| region.kind == RegionKind::Barrier || is_target(region))
}
