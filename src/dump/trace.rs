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
use crate::value::{Erased, Str};

/// Of a longer stack, only the top is shown.
const SHOWN: usize = 16;

#[derive(Default)]
pub struct Trace {
    /// The subs to trace. With none, all code is.
    subs: Vec<String>,
    /// By the address of a body, which is held so that no other takes it.
    labels: HashMap<usize, (Option<Erased>, Rc<Labels>)>,
    /// Those of the last op to be shown.
    last_labels: Option<Rc<Labels>>,
    /// The line for the op that is running, which waits for its stack.
    unfinished: Option<String>,
    last_place: Option<(Str, u32)>,
}

pub fn start(vm: &mut Machine, subs: &[String]) {
    vm.extension::<Trace>().subs = subs.to_vec();
}

impl Watcher for Trace {
    fn step(vm: &mut Machine, op: OpRef) -> Next {
        // An op that calls back, or that goes straight on to the next, has not returned yet.
        finish_line(vm);
        if let Some(labels) = is_traced(vm, op).then(|| labels(vm)).flatten() {
            announce_body(vm, &labels);
            quote_source(vm, op);
            vm.extension::<Trace>().unfinished = Some(line::head(op, &labels));
        }
        let next = watch::resume(vm, op);
        finish_line(vm);
        next
    }
}

fn is_traced(vm: &mut Machine, op: OpRef) -> bool {
    let name = vm.frame().name().unwrap_or_default();
    let is_named = |sub: &String| {
        name.strip_suffix(sub).is_some_and(|owner| owner.is_empty() || owner.ends_with([':', '#', '.', ' ']))
    };
    let subs = &vm.extension::<Trace>().subs;
    if subs.is_empty() { !op.site.get().is_built_in() } else { subs.iter().any(is_named) }
}

fn labels(vm: &mut Machine) -> Option<Rc<Labels>> {
    let (body, owner) = (vm.frame().any_body()?, watch::hold_code(vm.frame()));
    let learn = || {
        let mut labels = Labels::default();
        labels.learn(body.root.get(), body.start.get().unwrap_or(body.root.get()));
        (owner, Rc::new(labels))
    };
    Some(vm.extension::<Trace>().labels.entry(std::ptr::from_ref(body).addr()).or_insert_with(learn).1.clone())
}

/// Each body has its own labels, so the trace says when it moves to another.
fn announce_body(vm: &mut Machine, labels: &Rc<Labels>) {
    if vm.extension::<Trace>().last_labels.replace(labels.clone()).is_some_and(|last| !Rc::ptr_eq(&last, labels)) {
        emit(&format!("{}:", vm.frame().name().unwrap_or_default()));
    }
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
        // What one language leaves for the other is not yet translated.
        let was_ruby = vm.extension::<Trace>().last_labels.as_ref().is_some_and(|labels| labels.is_ruby);
        let stack = if was_ruby == vm.frame().activation.is_some() { operands(vm) } else { String::new() };
        emit(&format!("{head:<39} {stack}"));
    }
}

/// The running frame's part of the stack, with a bar for each mark. Ruby has no marks.
fn operands(vm: &Machine) -> String {
    let (frame, stack) = (vm.frame(), vm.stack.all());
    let ruby = if frame.activation.is_some() { vm.ruby_side.state } else { None };
    let marks = if ruby.is_none() { vm.marks.get(frame.marks as usize..).unwrap_or_default() } else { &[] };
    let base = frame.any_body().map_or(stack.len(), |body| (frame.base + body.slot_count.get()) as usize);
    let first = base.max(stack.len().saturating_sub(SHOWN));
    let mut words = Vec::from_iter((first > base).then(|| "...".to_owned()));
    for index in first..=stack.len() {
        words.extend(marks.iter().filter(|mark| **mark == index).map(|_| "|".into()));
        words.extend(stack.get(index).map(|value| match ruby {
            Some(state) => Printer::brief(stack).ruby(state, value),
            None => Printer::brief(stack).perl(value),
        }));
    }
    words.join(" ")
}

fn emit(line: &str) {
    // There is nowhere to report a failure to write this.
    _ = std::io::stderr().write_all(format!("{}\n", line.trim_end()).as_bytes());
}
