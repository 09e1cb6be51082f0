//! What the native tier keeps for one body, and the step from its plan to installed code.
//!
//! A body that cannot be compiled is *settled*: it stays with the interpreter, and is not tried again.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Instant;

use super::emit::{Compiler, Subject};
use super::entries::Installed;
use super::executable::Executable;
use super::feedback::Profile;
use super::heat::Tier;
use super::layout::Layout;
use super::plan::Plan;
use super::report;
use crate::machine::{JitMode, Machine};
use crate::optree::{Body, OpRef};

/// A larger body would take Cranelift too long, and its native frame too much room.
const MOST_OPS: usize = 4000;

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Phase {
    #[default]
    Warming,
    /// Under [`JitMode::Eager`], it has been compiled with no feedback, until it loops or is called again.
    Unprofiled,
    Recording,
    /// It has a plan that will pay once there has been this much heat.
    Waiting(u32),
    Settled,
}

pub struct Unit {
    pub phase: Phase,
    pub profile: Rc<RefCell<Profile>>,
    /// How many recordings have started.
    pub recordings: u32,
    /// How many ops have run in this recording, and how many different ones.
    pub recorded: (u32, u32),
    /// This recording has met code that an earlier one has.
    pub overlaps: bool,
    pub exits: u32,
    pub plan: Option<Plan>,
    pub installed: Option<Installed>,
}

pub fn unit_of(body: &'static Body) -> Option<&'static RefCell<Unit>> {
    body.native_unit.get_or_init(|| Box::new(RefCell::new(Unit::new(body)))).downcast_ref()
}

/// Gives a body back to the interpreter, because what its instructions mean has changed.
pub fn discard_code(body: &'static Body) {
    body.inlined_as.set(0);
    let Some(mut unit) = body.native_unit.get().and_then(|_| unit_of(body)).map(RefCell::borrow_mut) else { return };
    unit.installed.take().into_iter().for_each(Installed::remove);
    (unit.plan, unit.phase) = (None, if unit.phase == Phase::Settled { Phase::Settled } else { Phase::Warming });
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

    pub fn plan(&self, vm: &mut Machine, body: &'static Body, ops: &[OpRef]) -> Option<Plan> {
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

    pub fn compile(&mut self, vm: &mut Machine, body: &'static Body) {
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
