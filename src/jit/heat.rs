//! Finds the hot bodies, and decides when each is recorded and compiled.
//!
//! The run loop is sampled, and a body's *heat* is the number of samples that have found it in the interpreter.
//! Compiling normally waits until it would already have saved four times its cost. Where a few bodies have most of the
//! latest samples, it waits only until it would have saved its cost, and a small budget pays for compiling even sooner.
//!
//! Exits from native code add heat too, and lead to a new recording. Each recording needs at least as much heat as the
//! last, and their number is limited, so compiling cannot go on for ever.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use super::emit::Compiler;
use super::entries::{Installed, past_entries};
use super::plan::Treatment;
use super::unit::{Phase, unit_of};
use crate::machine::{Jit, JitMode, Machine, Next};
use crate::optree::{Body, Control, Instruction, OpRef};
use crate::runtime::process::signals;

/// About how many trips of the run loop there are to a sample.
pub const SAMPLE_PERIOD: u32 = 500;
/// About how long they take, in nanoseconds.
pub const SAMPLE_TIME: u64 = 15_000;
/// The heat at which a body is first recorded.
const FIRST_HEAT: u32 = 1024;
/// A body that has had all the latest samples is expected to go on for so many times as long.
const MOST_BOOST: u32 = 32;
const LATEST_SAMPLES: usize = 64;
/// A body's heat is boosted only if it has at least one in so many of the latest samples.
const LEAST_SHARE: usize = 8;
/// How many times its cost a body must have lost, if nothing boosts its heat.
pub const PATIENCE: u32 = 4;
/// The nanoseconds that may go to compiling bodies before they have earned it. A hundredth of the time in the
/// interpreter is added.
const EARLY_BUDGET: u64 = 7_000_000;
const EXITS_TO_A_SAMPLE: u32 = 64;

/// What the tier keeps for one machine.
#[derive(Default)]
pub struct Tier {
    pub settings: Jit,
    /// `None` inside means that Cranelift has no back end here, or that the system has refused executable memory.
    pub compiler: Option<Option<Rc<Compiler>>>,
    samples: u64,
    /// The bodies that the latest samples have found, by address.
    latest: VecDeque<usize>,
    /// The cost of what has been compiled early.
    spent_early: u64,
}

impl Tier {
    /// Notes a sample of the body at this address.
    fn note(&mut self, body: usize) {
        self.latest.truncate(LATEST_SAMPLES - 1);
        self.latest.push_front(body);
    }

    /// By how much to multiply the heat of a body. A program that keeps to a few bodies is likely to go on with them.
    fn boost(&self, body: usize) -> u32 {
        let count = |body: &usize| self.latest.iter().filter(|latest| *latest == body).count();
        if count(&body) * LEAST_SHARE < self.latest.len() {
            return 1;
        }
        // The chance that two of the samples have found the same body measures how few there are.
        let equal_pairs: usize = self.latest.iter().map(count).sum();
        (MOST_BOOST * equal_pairs as u32 / self.latest.len().pow(2) as u32).max(1)
    }

    /// Whether compiling early is affordable. If so, it is charged.
    fn charge_early(&mut self, cost: u64) -> bool {
        let is_affordable = self.spent_early + cost <= EARLY_BUDGET + self.samples * SAMPLE_TIME / 100;
        self.spent_early += if is_affordable { cost } else { 0 };
        is_affordable
    }
}

/// Takes note that the run loop is about to run `op`, and then runs it.
pub fn sample(vm: &mut Machine, op: OpRef) -> Next {
    let tier = vm.extension::<Tier>();
    tier.samples += 1;
    // A period that varies cannot keep step with a loop.
    let jitter = (tier.samples.wrapping_mul(0x9E37_79B9) >> 8) as u32 % SAMPLE_PERIOD;
    let is_eager = tier.settings.mode == JitMode::Eager;
    vm.start_sampling(if is_eager { 1 } else { SAMPLE_PERIOD / 2 + jitter });
    let is_detour = matches!(op.instruction(), Instruction::Pause | Instruction::Native(_));
    let entry = match vm.frame().any_body() {
        Some(body) if is_eager && !is_detour => hurry(vm, body, op),
        Some(body) if !is_detour && !is_left_to_interpreter(body, op) => {
            warm(vm, body);
            None
        }
        _ => None,
    };
    vm.execute(entry.unwrap_or(op))
}

fn is_left_to_interpreter(body: &'static Body, op: OpRef) -> bool {
    let Some(unit) = body.native_unit.get().and_then(|_| unit_of(body)).map(RefCell::borrow) else { return false };
    let node = unit.plan.as_ref().and_then(|plan| plan.node(op));
    unit.installed.is_some() && node.is_some_and(|node| node.treatment != Treatment::Native)
}

fn warm(vm: &mut Machine, body: &'static Body) {
    let (tier, address) = (vm.extension::<Tier>(), super::layout::address_of(body));
    tier.note(address);
    body.heat.update(|heat| heat.saturating_add(1));
    let heat = body.heat.get();
    // Looking at every sample would cost more than it gains.
    if heat < FIRST_HEAT / MOST_BOOST || !heat.is_multiple_of(8) {
        return;
    }
    let boost = tier.boost(address);
    let expected = heat.saturating_mul(boost);
    let Some(mut unit) = (expected >= FIRST_HEAT).then(|| unit_of(body)).flatten().map(RefCell::borrow_mut) else {
        return;
    };
    match (unit.phase, &unit.plan) {
        (Phase::Warming, _) if expected >> (unit.recordings / 2) >= FIRST_HEAT => unit.start_recording(body),
        (Phase::Waiting(needed), Some(plan))
            if heat.saturating_mul(boost.min(PATIENCE)) >= needed
                || expected >= needed && tier.charge_early(plan.cost()) =>
        {
            unit.compile(vm, body)
        }
        _ => {}
    }
}

/// Compiles a body as soon as it runs, and again as soon as there is feedback. Returns the entry to go on at, if any.
fn hurry(vm: &mut Machine, body: &'static Body, op: OpRef) -> Next {
    let mut unit = unit_of(body)?.borrow_mut();
    let is_start = body.start.get().is_some_and(|start| std::ptr::eq(start, op));
    match unit.phase {
        Phase::Warming if unit.recordings == 0 => {
            unit.plan = unit.plan(vm, body, &ops_of(body));
            unit.compile(vm, body);
            unit.phase = Phase::Unprofiled;
            return unit.installed.as_ref()?.entry_before(op);
        }
        Phase::Unprofiled if is_start || op.control() == Control::Loop => {
            unit.installed.take().into_iter().for_each(Installed::remove);
            unit.start_recording(body);
        }
        Phase::Warming if unit.exits > 0 => unit.start_recording(body),
        _ => {}
    }
    None
}

/// The ops that can run, but for back edges.
fn ops_of(body: &Body) -> Vec<OpRef> {
    let (mut ops, mut seen, mut pending) = (Vec::new(), hashbrown::HashSet::new(), vec![body.start.get()]);
    while let Some(link) = pending.pop() {
        let Some(op) = past_entries(link).filter(|op| op.control() != Control::Loop) else { continue };
        if seen.insert(super::layout::address_of(op)) {
            ops.push(op);
            pending.extend([op.other.get(), op.next.get()]);
        }
    }
    ops
}

#[cold]
pub fn note_exit(vm: &mut Machine, op: OpRef) {
    let Some((body, unit)) = vm.frame().any_body().and_then(|body| Some((body, unit_of(body)?))) else { return };
    if signals::are_pending() {
        return;
    }
    let mut unit = unit.borrow_mut();
    if let Some(feedback) = unit.profile.borrow_mut().get_mut(op) {
        feedback.exits = feedback.exits.saturating_add(1);
    }
    unit.exits = unit.exits.wrapping_add(1);
    unit.overlaps = true;
    let is_due = unit.exits % EXITS_TO_A_SAMPLE == 0;
    drop(unit);
    if is_due && vm.extension::<Tier>().settings.mode != JitMode::Eager {
        warm(vm, body);
    }
}
