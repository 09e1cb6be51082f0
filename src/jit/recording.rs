//! Records what the instructions of a hot body work on, and plans its code when enough has been seen.
//!
//! While a body is recorded, all its ops run through [`record`]. Linking it again ends that.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use hashbrown::HashSet;

use super::feedback::Profile;
use super::heat::{PATIENCE, SAMPLE_TIME, Tier};
use super::layout::address_of;
use super::unit::{Phase, Unit, unit_of};
use super::{perl, report, ruby};
use crate::machine::{JitMode, Machine, Next, action};
use crate::optree::{Body, Instruction, OpRef, Region};
use crate::pp::perl::instructions::calls::call_method;

/// A recording ends once it has run each of its ops about so many times, and this many in all.
const RECORDED_PASSES: u32 = 8;
const FEWEST_RECORDED: u32 = 600;
const MOST_RECORDINGS: u32 = 24;
const MOST_OPS_TO_INLINE: usize = 100;

/// The function of every op of a body that is being recorded.
fn record(vm: &mut Machine, op: OpRef) -> Next {
    if let Some((body, unit)) = vm.frame().any_body().and_then(|body| Some((body, unit_of(body)?))) {
        let mut unit = unit.borrow_mut();
        if unit.phase == Phase::Recording && !matches!(op.instruction(), Instruction::Pause) {
            unit.observe(vm, op);
            let (runs, ops) = unit.recorded;
            let is_eager = vm.extension::<Tier>().settings.mode == JitMode::Eager;
            if runs >= if is_eager { 2 * ops } else { FEWEST_RECORDED.max(RECORDED_PASSES * ops) } {
                unit.finish_recording(vm, body);
            }
        }
    }
    match op.instruction() {
        // An accessor must run in a frame of its own to be recorded.
        Instruction::Call(callee) if callee.is_method() => call_method::<true>(vm, op),
        _ => crate::pp::function_for(op)(vm, op),
    }
}

/// The profile of a body that is called from one that is being recorded. A small one starts being recorded too.
fn profile_to_inline(callee: &'static Body) -> Option<Weak<RefCell<Profile>>> {
    let mut count = 0;
    let mut is_large = || {
        callee.root.get().any(|_| {
            count += 1;
            count > MOST_OPS_TO_INLINE
        })
    };
    callee.start.get()?;
    if callee.native_unit.get().is_none() && is_large() {
        return None;
    }
    let mut unit = unit_of(callee)?.borrow_mut();
    if unit.phase == Phase::Warming && unit.recordings == 0 {
        unit.start_recording(callee);
    }
    Some(Rc::downgrade(&unit.profile))
}

/// By its address.
fn outermost_loop(op: OpRef) -> Option<usize> {
    Region::outward(op.region.get()).filter(|region| region.kind.repeats()).last().map(address_of)
}

impl Unit {
    pub fn start_recording(&mut self, body: &'static Body) {
        if self.recordings == MOST_RECORDINGS {
            self.phase = Phase::Settled;
            return;
        }
        (self.phase, self.recorded, self.overlaps) = (Phase::Recording, (0, 0), false);
        self.recordings += 1;
        body.root.get().any(|op| {
            op.action.set(action(record));
            false
        });
    }

    fn observe(&mut self, vm: &Machine, op: OpRef) {
        let mut profile = self.profile.borrow_mut();
        let feedback = profile.entry(op);
        if feedback.recording != self.recordings {
            self.overlaps |= feedback.recording != 0;
            (feedback.recording, feedback.count, feedback.irregular) = (self.recordings, 0, 0);
            self.recorded.1 += 1;
        }
        feedback.count += 1;
        self.recorded.0 += 1;
        let is_ruby = vm.frame().activation.is_some();
        if let Some(callee) =
            if is_ruby { ruby::observe(vm, op, &mut profile) } else { perl::observe(vm, op, feedback) }
        {
            let is_recursive = std::ptr::eq(callee, profile.body);
            let known = if is_recursive { Some(Rc::downgrade(&self.profile)) } else { profile_to_inline(callee) };
            profile.note_callee(op, callee, known);
        }
    }

    /// The recorded ops that are likely to run again. A program that has gone on to another loop has no more use for
    /// the code of the last, unless a third loop is around both.
    fn ops_in_use(&self) -> Vec<OpRef> {
        let profile = self.profile.borrow();
        let is_recent = |op: &OpRef| profile.get(op).is_some_and(|it| it.recording == self.recordings);
        let loops: HashSet<usize> = profile.ops.iter().copied().filter(is_recent).filter_map(outermost_loop).collect();
        let is_in_use = |op: &OpRef| is_recent(op) || outermost_loop(op).is_some_and(|it| loops.contains(&it));
        profile.ops.iter().copied().filter(|op| self.overlaps || is_in_use(op)).collect()
    }

    fn finish_recording(&mut self, vm: &mut Machine, body: &'static Body) {
        crate::pp::link(body);
        let ops = self.ops_in_use();
        let Some(plan) = self.plan(vm, body, &ops) else { return self.phase = Phase::Settled };
        let (saved, spent) = plan.saving();
        let settings = &vm.extension::<Tier>().settings;
        let is_eager = settings.mode == JitMode::Eager;
        if !is_eager && saved * 8 < spent {
            report::log(vm, || {
                format!(
                    "left to the interpreter: {} of {} instructions have native code",
                    plan.native_count(),
                    ops.len()
                )
            });
            // The next recording waits for twice the heat, and one for four times.
            (self.phase, self.recordings) = (Phase::Warming, MOST_RECORDINGS.min(self.recordings + 3));
            return;
        }
        let saved_by_sample = SAMPLE_TIME * saved.max(1) as u64 / spent.max(1) as u64;
        self.phase =
            Phase::Waiting((u64::from(PATIENCE) * plan.cost() / saved_by_sample.max(1)).try_into().unwrap_or(u32::MAX));
        self.plan = Some(plan);
        if is_eager {
            self.compile(vm, body);
        }
    }
}
