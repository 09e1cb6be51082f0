//! Turns a plan into Cranelift's IR, and that into machine code. What each instruction becomes is in `perl/` and `ruby/`.
//!
//! The emitter goes through the plan once, with a [`State`] of what is known at each op. That passes along straight code,
//! is narrowed to the kinds of values where paths meet, and is empty at an entry.
//!
//! The function takes the machine, the index of an entry and how much deeper native frames may go, and returns a
//! [`RawOutcome`](super::executable::RawOutcome).

mod control;
pub mod frames;
pub mod inlining;
pub mod ir;
pub mod numbers;
mod operands;
mod state;
pub mod values;

use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering};

use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::entries::{FIRST_ORDINARY, Listed};
use super::executable::RunningCount;
use super::feedback::{self, Feedback, Input, Profile};
use super::layout::{Layout, address_of};
use super::plan::{Plan, Treatment};
use crate::machine::Frame;
use crate::optree::ruby::Scope;
use crate::optree::{Body, OpRef};
use control::Blocks;
pub use control::Fork;
use ir::{Block, Ir, Word};
pub use operands::{ABSENT, Absence, Purpose, Variable};
pub use state::{Place, State, Storage};

/// By the native code of one instruction.
pub const MOST_PUSHED: usize = 4;

pub struct Compiler {
    target: OwnedTargetIsa,
    layout: Layout,
    /// Kept for its storage.
    context: RefCell<Context>,
}

/// The body that is being compiled, and what is known of it.
pub struct Subject<'a> {
    pub compiler: &'a Compiler,
    pub body: &'static Body,
    /// Present if the body is Ruby's.
    pub scope: Option<&'static Scope>,
    pub state: Option<&'static crate::runtime::ruby::State>,
    /// It is not a file or an `eval`.
    pub is_sub: bool,
    pub profile: &'a Profile,
    /// Those of the bodies that it has been seen to call, and that they have.
    pub callees: &'a [&'a Profile],
    /// Which recording is the latest. Zero means that there has been none.
    pub recording: u32,
    pub is_eager: bool,
}

/// What machine code refers to, and so must last as long.
#[derive(Default)]
pub struct Data {
    pub running: RunningCount,
    #[expect(clippy::vec_box, reason = "the code holds the address of each")]
    frames: Vec<Box<Frame>>,
}

pub struct Assembled {
    bytes: Vec<u8>,
    data: Data,
    pub listing: Option<String>,
}

impl Assembled {
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub fn into_parts(self) -> (Vec<u8>, Data) {
        (self.bytes, self.data)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    Wanted,
    Unwanted,
}

impl Compiler {
    /// `None` means that Cranelift has no back end for this processor, or none that has been tried with this code.
    pub fn new(layout: Layout) -> Option<Compiler> {
        if !cfg!(any(target_arch = "x86_64", target_arch = "aarch64")) || !cfg!(target_os = "linux") {
            return None;
        }
        let mut flags = settings::builder();
        // The emitter folds and reuses as it goes, and Cranelift's optimiser would find little more for its time.
        flags.set("opt_level", "none").ok()?;
        flags.set("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }).ok()?;
        flags.set("unwind_info", "false").ok()?;
        let target = cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()?;
        Some(Compiler { target, layout, context: RefCell::new(Context::new()) })
    }

    pub fn compile(&self, subject: &Subject, plan: &Plan, listing: Listing) -> Result<(Assembled, Listed), String> {
        let is_unprofiled = subject.recording == 0;
        let is_entry = |op: OpRef| is_unprofiled && plan.start.is_some_and(|start| std::ptr::eq(start, op));
        let ordinary: Vec<OpRef> =
            plan.nodes.iter().filter(|node| node.is_entry || is_entry(node.op)).map(|node| node.op).collect();
        let first_id = new_ids(FIRST_ORDINARY + ordinary.len());
        // A loop that piles values up checks for itself.
        let (room, start) = (plan.native_count() * MOST_PUSHED + 2, if is_unprofiled { None } else { plan.start });
        let listed = Listed { first_id, room, start, ordinary };
        let blank = Feedback::default();
        let mut emitter = Emitter::new(subject, Some((plan, &listed)), &blank);
        emitter.emit_all(plan, &listed).ok_or("an instruction that was planned has no code")?;
        let (mut context, Emitter { ir, data, .. }) = (self.context.borrow_mut(), emitter);
        context.clear();
        context.func = ir.finish();
        context.set_disasm(listing == Listing::Wanted);
        let ir_text = (listing == Listing::Wanted).then(|| context.func.display().to_string());
        let code = context
            .compile(&*self.target, &mut ControlPlane::default())
            .map_err(|fault| format!("{:?}", fault.inner))?;
        if !code.buffer.relocs().is_empty() {
            return Err("this processor needs a library for an instruction".into());
        }
        let listing = ir_text.map(|ir| format!("{ir}\n{}", code.vcode.as_deref().unwrap_or_default()));
        Ok((Assembled { bytes: code.code_buffer().to_vec(), data, listing }, listed))
    }
}

/// The first of so many numbers that nothing else in the process has.
fn new_ids(count: usize) -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(count as u64, Ordering::Relaxed)
}

/// What native code for one op would be like.
#[derive(Default)]
pub struct DryRun {
    pub successors: SmallVec<[OpRef; 2]>,
    /// In the ordinary course of things, the interpreter will sometimes run it.
    pub rejoins: bool,
    /// In instructions of the IR.
    pub size: usize,
}

/// Emits one op and throws the code away. `None` means that it has none, for what it has been seen with.
pub fn dry_run<'a>(subject: &'a Subject<'a>, op: OpRef, feedback: &'a Feedback) -> Option<DryRun> {
    if let crate::optree::Instruction::Generic(_) = op.instruction() {
        return None;
    }
    let mut emitter = Emitter::new(subject, None, feedback);
    emitter.state = emitter.state_from_machine();
    emitter.instruction(op, feedback)?;
    Some(DryRun { size: emitter.ir.size(), ..emitter.dry_run })
}

pub struct Emitter<'a> {
    pub ir: Ir,
    pub subject: &'a Subject<'a>,
    pub layout: &'a Layout,
    /// Absent in a dry run.
    plan: Option<(&'a Plan, &'a Listed)>,
    dry_run: DryRun,
    data: Data,
    pub vm: Word,
    entry_index: Word,
    pub depth_left: Word,
    blocks: Blocks,
    /// Where the code of each op that has been reached starts, and what is known there.
    pending: HashMap<usize, (Block, State)>,
    /// The calls that are being inlined, the innermost last.
    inlinings: Vec<inlining::Inlining>,
    inlining_budget: u32,

    // Of the op that is being emitted
    pub op: OpRef,
    pub feedback: &'a Feedback,
    inputs: SmallVec<[Input; 4]>,
    treatment: Treatment,
    /// Where a failed guard goes, once one has needed it. It is good only while the stack stays as it is.
    failure: Option<Block>,
    pub state: State,
}

impl<'a> Emitter<'a> {
    fn new(subject: &'a Subject<'a>, plan: Option<(&'a Plan, &'a Listed)>, feedback: &'a Feedback) -> Emitter<'a> {
        let (ir, parameters) = Ir::new(subject.compiler.target.default_call_conv(), 3);
        Emitter {
            blocks: Blocks::new(&ir),
            ir,
            subject,
            layout: &subject.compiler.layout,
            plan,
            dry_run: DryRun::default(),
            data: Data::default(),
            vm: parameters[0],
            entry_index: parameters[1],
            depth_left: parameters[2],
            pending: HashMap::new(),
            inlinings: Vec::new(),
            inlining_budget: 0,
            op: subject.body.root.get(),
            feedback,
            inputs: SmallVec::new(),
            treatment: Treatment::Native,
            failure: None,
            state: State::new(Word::Constant(0), Word::Constant(0)),
        }
    }

    fn emit_all(&mut self, plan: &Plan, listed: &Listed) -> Option<()> {
        let blank = self.feedback;
        self.emit_entries(listed);
        for node in &plan.nodes {
            let Some((block, state)) = self.pending.get(&address_of(node.op)).cloned() else { continue };
            self.ir.switch_to(block, ir::Heat::Hot);
            (self.state, self.treatment) = (state, node.treatment);
            self.instruction(node.op, self.subject.profile.get(node.op).unwrap_or(blank))?;
        }
        self.emit_exits();
        Some(())
    }

    fn instruction(&mut self, op: OpRef, feedback: &'a Feedback) -> Option<()> {
        (self.op, self.feedback, self.inputs, self.failure) = (op, feedback, feedback::inputs(op), None);
        match (self.subject.scope, self.is_inlining()) {
            (Some(_), false) => self.ruby_instruction(),
            (Some(_), true) => self.inlined_ruby_instruction(),
            (None, false) => self.perl_instruction(),
            (None, true) => self.inlined_perl_instruction(),
        }
    }

    pub fn expect_to_rejoin(&mut self) {
        self.dry_run.rejoins |= !self.is_inlining();
    }

    /// How many values the code may push without checking for room.
    pub fn room(&self) -> usize {
        self.plan.map_or(0, |(_, listed)| listed.room)
    }

    /// Whether the op has been left often, and so should have the code that is least likely to fail.
    pub fn exits_often(&self) -> bool {
        self.feedback.exits >= super::plan::FREQUENT_EXITS
    }

    /// Whether there is no feedback, so that anything is to be expected.
    pub fn is_unprofiled(&self) -> bool {
        self.feedback.count == 0
    }

    pub fn is_wanted(&self) -> bool {
        self.op.want() != crate::runtime::Want::Void
    }
}
