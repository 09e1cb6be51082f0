//! The trace: each op as it runs, under its label in the listing, with the stack that it leaves.
//!
//! ```text
//! # -e:1: 1 < $n < 10
//! 7  <$> const(IV 1)            1
//! 8  <$> gvsv(*n)               1 5
//! 9  <1> cmpchain_dup           5 1 5
//! ```

use std::io::Write;
use std::rc::Rc;

use hashbrown::HashMap;

use super::line::{self, Labels};
use super::values::Printer;
use super::watch::{self, Watcher};
use crate::machine::{Machine, Next};
use crate::optree::OpRef;
use crate::runtime::sources::Sources;
use crate::value::{Code, Str};

/// Of a longer stack, only the top is shown.
const SHOWN: usize = 16;

#[derive(Default)]
struct Trace {
    /// The subs to trace. With none, all code is.
    subs: Vec<String>,
    /// By the address of a body, which its sub keeps from being used again.
    labels: HashMap<usize, (Option<Code>, Rc<Labels>)>,
    /// The line for the op that is running, which waits for its stack.
    unfinished: Option<String>,
    last_place: Option<(Str, u32)>,
}

pub fn start(vm: &mut Machine, subs: &[String]) {
    vm.extension::<Trace>().subs = subs.to_vec();
    watch::attach::<Trace>(vm, false);
}

impl Watcher for Trace {
    fn step(vm: &mut Machine, op: OpRef) -> Next {
        // An op that calls back, or that goes straight on to the next, has not returned yet.
        finish_line(vm);
        if is_traced(vm, op) {
            quote_source(vm, op);
            let head = labels(vm).map(|labels| line::head(op, &labels));
            vm.extension::<Trace>().unfinished = head;
        }
        let next = watch::resume(vm, op);
        finish_line(vm);
        next
    }
}

fn is_traced(vm: &mut Machine, op: OpRef) -> bool {
    let name = watch::frame_name(vm.frame()).unwrap_or_default();
    let is_named =
        |sub: &String| name.strip_suffix(sub).is_some_and(|owner| owner.is_empty() || owner.ends_with([':', '#', '.']));
    let (subs, site) = (&vm.extension::<Trace>().subs, op.site.get());
    let is_built_in = site.pragmas.file.bytes().starts_with(b"/perlite/");
    if subs.is_empty() { !is_built_in } else { subs.iter().any(is_named) }
}

fn labels(vm: &mut Machine) -> Option<Rc<Labels>> {
    let (body, owner) = (vm.frame().body()?, vm.frame().code.clone());
    let learn = || {
        let mut labels = Labels::default();
        labels.learn(body.root.get(), body.start.get().unwrap_or(body.root.get()));
        (owner, Rc::new(labels))
    };
    Some(vm.extension::<Trace>().labels.entry(std::ptr::from_ref(body).addr()).or_insert_with(learn).1.clone())
}

fn quote_source(vm: &mut Machine, op: OpRef) {
    let (file, line) = (op.site.get().pragmas.file.clone(), op.site.get().line.get());
    let place = Some((file.clone(), line));
    if line::belongs_to_a_line(op) && std::mem::replace(&mut vm.extension::<Trace>().last_place, place.clone()) != place
    {
        emit(&format!("# {file}:{line}: {}", vm.extension::<Sources>().quote(&file, line)));
    }
}

fn finish_line(vm: &mut Machine) {
    if let Some(head) = vm.extension::<Trace>().unfinished.take() {
        emit(&format!("{head:<39} {}", operands(vm)));
    }
}

/// The running frame's part of the stack, with a bar for each mark.
fn operands(vm: &Machine) -> String {
    let (stack, marks) = (vm.stack.all(), vm.marks.get(vm.frame().marks as usize..).unwrap_or_default());
    let first = vm.operand_base().max(stack.len().saturating_sub(SHOWN));
    let mut words = Vec::from_iter((first > vm.operand_base()).then(|| "...".to_owned()));
    for index in first..=stack.len() {
        words.extend(marks.iter().filter(|mark| **mark == index).map(|_| "|".into()));
        words.extend(stack.get(index).map(|value| Printer::brief(stack).show(value)));
    }
    words.join(" ")
}

fn emit(line: &str) {
    // There is nowhere to report a failure to write this.
    _ = std::io::stderr().write_all(format!("{}\n", line.trim_end()).as_bytes());
}
