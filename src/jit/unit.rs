//! The life of a body in the native tier: when it is recorded, compiled, and compiled again.
//!
//! Its *heat* is the number of samples of the run loop that have found it in the interpreter. Compiling waits until the
//! time that it would have saved so far is four times what it costs. A body that has most of the latest samples is
//! compiled sooner, within a budget. Exits are heat too, and lead to another recording. Each version needs more heat than
//! the last, and there are only so many.

use crate::pp::perl::instructions::calls::call_method;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::{Rc, Weak};
use std::time::Instant;

use super::emit::{Compiler, Subject};
use super::entries::{Installed, past_entries};
use super::executable::Executable;
use super::feedback::Profile;
use super::layout::Layout;
use super::plan::{Plan, Treatment};
use super::{perl, report, ruby};
use crate::machine::{Jit, JitMode, Machine, Next, action};
use crate::optree::{Body, Control, Instruction, OpRef};
use crate::runtime::process::signals;

/// About how many trips of the run loop there are to a sample.
pub const SAMPLE_PERIOD: u32 = 500;
/// About how long they take, in nanoseconds.
const SAMPLE_TIME: u64 = 15_000;
/// The heat at which a body is first recorded.
const FIRST_HEAT: u32 = 1024;
/// A body that has had all the latest samples is expected to go on for so many times as long.
const BOLDEST_FORECAST: u32 = 32;
const LATEST_SAMPLES: usize = 64;
/// Forecasts may lead to so many nanoseconds of compiling, and to a hundredth of the time in the interpreter.
const FREE_STAKE: u64 = 7_000_000;
const EXITS_TO_A_SAMPLE: u32 = 64;
/// A recording ends once it has run each of its ops about so many times, and this many in all.
const RECORDED_PASSES: u32 = 8;
const FEWEST_RECORDED: u32 = 600;
const MOST_RECORDINGS: u32 = 24;
/// A larger body would take Cranelift too long, and its native frame too much room.
const MOST_OPS: usize = 4000;
const MOST_OPS_TO_INLINE: usize = 100;

/// What the tier keeps for one machine.
#[derive(Default)]
pub struct Tier {
    pub settings: Jit,
    /// `None` inside means that Cranelift has no back end here, or that the system has refused executable memory.
    compiler: Option<Option<Rc<Compiler>>>,
    samples: u64,
    /// The bodies that the latest samples have found, by address.
    latest: VecDeque<usize>,
    /// The cost of what has been compiled on a forecast.
    staked: u64,
}

impl Tier {
    /// Notes a sample of the body at this address.
    fn note(&mut self, body: usize) {
        self.latest.truncate(LATEST_SAMPLES - 1);
        self.latest.push_front(body);
    }

    /// By how much to multiply the heat of a body. One that has much of the latest time is likely to go on.
    fn forecast(&self, body: usize) -> u32 {
        let found = self.latest.iter().filter(|latest| **latest == body).count();
        (BOLDEST_FORECAST * found.pow(2) as u32 / self.latest.len().pow(2) as u32).max(1)
    }

    /// Whether compiling on a forecast is affordable. If so, it is charged.
    fn stake(&mut self, cost: u64) -> bool {
        let is_affordable = self.staked + cost <= FREE_STAKE + self.samples * SAMPLE_TIME / 100;
        self.staked += if is_affordable { cost } else { 0 };
        is_affordable
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Default)]
enum Phase {
    #[default]
    Warming,
    /// Under [`JitMode::Eager`], it has been compiled with no feedback, until it loops or is called again.
    Unprofiled,
    Recording,
    /// It has a plan that will pay once there has been this much heat.
    Waiting(u32),
    Settled,
}

struct Unit {
    phase: Phase,
    profile: Rc<RefCell<Profile>>,
    /// How many recordings have started.
    recordings: u32,
    /// How many ops have run in this recording, and how many different ones.
    recorded: (u32, u32),
    /// This recording has met code that an earlier one has.
    overlaps: bool,
    exits: u32,
    plan: Option<Plan>,
    installed: Option<Installed>,
}

fn unit_of(body: &'static Body) -> Option<&'static RefCell<Unit>> {
    body.native_unit.get_or_init(|| Box::new(RefCell::new(Unit::new(body)))).downcast_ref()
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
    if heat < FIRST_HEAT / BOLDEST_FORECAST || !heat.is_multiple_of(8) {
        return;
    }
    let expected = heat.saturating_mul(tier.forecast(address));
    let Some(mut unit) = (expected >= FIRST_HEAT).then(|| unit_of(body)).flatten().map(RefCell::borrow_mut) else {
        return;
    };
    match (unit.phase, &unit.plan) {
        (Phase::Warming, _) if expected >> (unit.recordings / 2) >= FIRST_HEAT => unit.start_recording(body),
        (Phase::Waiting(needed), Some(plan)) if heat >= needed || expected >= needed && tier.stake(plan.cost()) => {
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

/// Gives a body back to the interpreter, because what its instructions mean has changed.
pub fn discard_code(body: &'static Body) {
    body.inlined_as.set(0);
    let Some(mut unit) = body.native_unit.get().and_then(|_| unit_of(body)).map(RefCell::borrow_mut) else { return };
    unit.installed.take().into_iter().for_each(Installed::remove);
    (unit.plan, unit.phase) = (None, if unit.phase == Phase::Settled { Phase::Settled } else { Phase::Warming });
}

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

/// The profiles of the callees of `own`, and of theirs, as far as any could be inlined.
fn callees_of(own: &Profile) -> Vec<Rc<RefCell<Profile>>> {
    const MOST: usize = 64;
    let (mut found, mut pending): (Vec<Rc<RefCell<Profile>>>, _) = (Vec::new(), VecDeque::from(own.callees.clone()));
    while let Some(callee) = pending.pop_front() {
        if let Some(callee) = callee.upgrade()
            && found.len() < MOST
            && !found.iter().any(|known| Rc::ptr_eq(known, &callee))
        {
            pending.extend(callee.borrow().callees.iter().cloned());
            found.push(callee);
        }
    }
    found
}

impl Unit {
    fn new(body: &'static Body) -> Unit {
        let (phase, recordings, recorded, overlaps, exits, plan, installed) = Default::default();
        let profile = Rc::new(RefCell::new(Profile::new(body)));
        Unit { phase, profile, recordings, recorded, overlaps, exits, plan, installed }
    }
    fn start_recording(&mut self, body: &'static Body) {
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

    fn finish_recording(&mut self, vm: &mut Machine, body: &'static Body) {
        crate::pp::link(body);
        // A program that has gone on to another loop has no more use for the code of the last.
        let ops: Vec<OpRef> = {
            let profile = self.profile.borrow();
            let is_recent = |op: &OpRef| profile.get(op).is_some_and(|it| it.recording == self.recordings);
            profile.ops.iter().copied().filter(|op| self.overlaps || is_recent(op)).collect()
        };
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
        self.phase = Phase::Waiting((4 * plan.cost() / saved_by_sample.max(1)).try_into().unwrap_or(u32::MAX));
        self.plan = Some(plan);
        if is_eager {
            self.compile(vm, body);
        }
    }

    fn plan(&self, vm: &mut Machine, body: &'static Body, ops: &[OpRef]) -> Option<Plan> {
        if ops.len() > MOST_OPS {
            report::log(vm, || format!("left to the interpreter: more than {MOST_OPS} instructions"));
            return None;
        }
        let compiler = compiler(vm)?;
        Some(self.with_subject(vm, &compiler, body, |subject| Plan::new(subject, ops)))
    }

    fn with_subject<R>(
        &self,
        vm: &mut Machine,
        compiler: &Compiler,
        body: &'static Body,
        act: impl FnOnce(&Subject) -> R,
    ) -> R {
        let is_eager = vm.extension::<Tier>().settings.mode == JitMode::Eager;
        let (scope, is_sub) = (vm.frame().activation.map(|activation| activation.scope), vm.frame().is_sub());
        let (profile, recording, state) = (&*self.profile.borrow(), self.recordings, vm.ruby_side.state);
        let held = callees_of(profile);
        let borrowed: Vec<_> = held.iter().map(|callee| callee.borrow()).collect();
        let callees = &borrowed.iter().map(|callee| &**callee).collect::<Vec<_>>();
        act(&Subject { compiler, body, scope, state, is_sub, profile, callees, recording, is_eager })
    }

    fn compile(&mut self, vm: &mut Machine, body: &'static Body) {
        // Its callees may have been recorded since the plan was made, and inlining them then takes other paths.
        if let (Phase::Waiting(_), Some(old)) = (self.phase, &self.plan) {
            self.plan = self.plan(vm, body, &old.nodes.iter().map(|node| node.op).collect::<Vec<_>>());
        }
        let (Some(plan), Some(compiler), started) = (&self.plan, compiler(vm), Instant::now()) else {
            return self.phase = Phase::Settled;
        };
        report::exits(vm, &self.profile.borrow());
        let wants_listing = report::wants_listing(vm);
        let installed = self.installed.take();
        installed.into_iter().for_each(Installed::remove);
        let (code, listed) =
            match self.with_subject(vm, &compiler, body, |subject| compiler.compile(subject, plan, wants_listing)) {
                Ok(compiled) => compiled,
                Err(fault) => {
                    report::log(vm, || format!("left to the interpreter: {fault}"));
                    return self.phase = Phase::Settled;
                }
            };
        report::compiled(vm, plan, &code, started.elapsed());
        let Some(code) = Executable::new(code) else {
            report::log(vm, || "left to the interpreter: the system refuses executable memory".into());
            vm.extension::<Tier>().compiler = Some(None);
            return self.phase = Phase::Settled;
        };
        (self.installed, self.phase, self.exits) = (Some(Installed::new(body, code, &listed)), Phase::Warming, 0);
        body.heat.set(0);
    }
}

fn compiler(vm: &mut Machine) -> Option<Rc<Compiler>> {
    if vm.extension::<Tier>().compiler.is_none() {
        let compiler = Compiler::new(Layout::of(vm)).map(Rc::new);
        if compiler.is_none() {
            report::log(vm, || "left to the interpreter: Cranelift has no back end for this processor".into());
        }
        vm.extension::<Tier>().compiler = Some(compiler);
    }
    vm.extension::<Tier>().compiler.clone().flatten()
}
