//! One op as text, in each style.

use hashbrown::HashMap;

use super::{Order, Style, perl, ruby};
pub use crate::optree::class;
use crate::optree::{OpClass, OpCode, OpRef};

pub fn identity(op: OpRef) -> usize {
    std::ptr::from_ref(op).addr()
}

/// The number of each op that runs, and the parent of each op.
#[derive(Default)]
pub struct Labels {
    numbers: HashMap<usize, usize>,
    parents: HashMap<usize, OpRef>,
    pub is_ruby: bool,
    /// Ops are shown as the instructions that they run.
    pub shows_instructions: bool,
}

impl Labels {
    /// Numbers ops along the thread, taking each conditional side as soon as its branch is met.
    pub fn learn(&mut self, root: OpRef, start: OpRef) {
        self.is_ruby = root.code().is_ruby();
        let mut waiting = vec![start];
        while let Some(op) = waiting.pop() {
            if !self.numbers.contains_key(&identity(op)) {
                self.numbers.insert(identity(op), self.numbers.len() + 1);
                waiting.extend(op.next.get());
                waiting.extend(conditional_side(op).into_iter().chain(loop_targets(op)).rev());
            }
        }
        root.any(|parent| {
            self.parents.extend(parent.kids().iter().map(|kid| (identity(kid), parent)));
            false
        });
    }

    pub fn parent(&self, op: OpRef) -> Option<OpRef> {
        self.parents.get(&identity(op)).copied()
    }

    /// Whether the op is to be shown as its instruction.
    pub fn runs_instruction(&self, op: OpRef) -> bool {
        (self.shows_instructions || op.is(OpCode::Instruction))
            && !matches!(op.instruction(), crate::optree::Instruction::Generic(_))
    }

    pub fn runs(&self, op: OpRef) -> bool {
        self.numbers.contains_key(&identity(op))
    }

    /// The op's number in base 36, or `-` if it never runs.
    pub fn of(&self, op: OpRef) -> String {
        let Some(&number) = self.numbers.get(&identity(op)) else { return "-".into() };
        let digits = (0..=number.ilog(36)).rev().map(|place| number / 36usize.pow(place) % 36);
        digits.filter_map(|digit| char::from_digit(digit as u32, 36)).collect()
    }
}

/// The start of code that the op may run besides its `next`.
pub fn conditional_side(op: OpRef) -> Option<OpRef> {
    if op.code().starts_transform() || matches!(op.code(), OpCode::Flip | OpCode::Restart | OpCode::ExitLabel) {
        return None;
    }
    op.other.get()
}

/// Where `redo`, `next` and `last` go, if `op` enters a loop.
pub fn loop_targets(op: OpRef) -> Vec<OpRef> {
    if class(op) != OpClass::Loop {
        return Vec::new();
    }
    let Some(region) = op.own_region() else { return Vec::new() };
    let targets = &region.targets;
    [&targets.redo, &targets.next, &targets.exit].into_iter().filter_map(|target| target.get()).collect()
}

/// The class's symbol in Concise, and its name in Terse.
fn class_names(op: OpRef) -> (char, &'static str) {
    match class(op) {
        OpClass::Base => ('0', "OP"),
        OpClass::Unop => ('1', "UNOP"),
        OpClass::UnopAux => ('+', "UNOP_AUX"),
        OpClass::Binop => ('2', "BINOP"),
        OpClass::Logop => ('|', "LOGOP"),
        OpClass::Listop => ('@', "LISTOP"),
        OpClass::Pmop => ('/', "PMOP"),
        OpClass::Svop => ('$', "SVOP"),
        OpClass::Pvop => ('"', "PVOP"),
        OpClass::Loop => ('{', "LOOP"),
        OpClass::Cop => (';', "COP"),
        OpClass::Methop => ('.', "METHOP"),
    }
}

/// The name, with what the op holds or points at.
fn title(op: OpRef, labels: &Labels) -> String {
    let links = match (class(op), op.other.get(), loop_targets(op).as_slice()) {
        (OpClass::Logop, Some(other), _) => format!("(other->{})", labels.of(other)),
        (_, _, &[redo, next, last]) => {
            format!("(next->{} last->{} redo->{})", labels.of(next), labels.of(last), labels.of(redo))
        }
        _ => String::new(),
    };
    if labels.runs_instruction(op) {
        let title = super::instructions::title(op, &links, labels);
        let jump = if matches!(op.code(), OpCode::Restart | OpCode::ExitLabel) { op.other.get() } else { None };
        return title + &jump.map_or(String::new(), |target| format!(" to {}", labels.of(target)));
    }
    let former = if op.is(OpCode::Null) && op.was.get() != OpCode::Null {
        format!("ex-{}", op.was.get().info().name)
    } else {
        perl::name(op)
    };
    let argument = if labels.is_ruby { ruby::argument } else { perl::argument };
    format!("{former}{links}{}", argument(op, labels))
}

/// What enters and leaves a whole body has only the line on which compiling it ended.
pub fn belongs_to_a_line(op: OpRef) -> bool {
    !matches!(op.code(), OpCode::Enter | OpCode::Leave | OpCode::LeaveSub | OpCode::LeaveFrame)
}

/// A line of Concise's execution order, without its flags.
pub fn head(op: OpRef, labels: &Labels) -> String {
    format!("{:2} <{}> {}", labels.of(op), class_names(op).0, title(op, labels))
}

pub fn concise(op: OpRef, level: usize, order: Order, labels: &Labels) -> String {
    let (indent, next) = match order {
        Order::Exec => (4, String::new()),
        _ => (3, format!(" ->{}", op.next.get().map_or("(end)".into(), |next| labels.of(next)))),
    };
    let margin = " ".repeat(indent * level);
    format!(
        "{:2} {margin}<{}> {} {}{next}",
        labels.of(op),
        class_names(op).0,
        title(op, labels),
        perl::flags(op, labels)
    )
}

pub fn terse(op: OpRef, level: usize, labels: &Labels) -> String {
    format!(
        "{}{} ({:#x}) {} {}",
        "    ".repeat(level),
        class_names(op).1,
        identity(op),
        perl::name(op),
        if labels.is_ruby { ruby::argument(op, labels) } else { perl::terse_argument(op) }
    )
}

/// The form for a tree drawn sideways.
pub fn short(op: OpRef, style: Style, labels: &Labels) -> String {
    match (style, labels.of(op).as_str()) {
        (Style::Terse, _) => format!("{} {}", class_names(op).1, perl::name(op)),
        (_, "-") => title(op, labels),
        (_, label) => format!("<{label}>{}", title(op, labels)),
    }
}

/// Says that execution goes on at `target`, and not on the next line.
pub fn goto(target: OpRef, level: usize, style: Style, labels: &Labels) -> String {
    let margin = "    ".repeat(level);
    match style {
        Style::Terse => format!("{margin}goto {} ({:#x})", class_names(target).1, identity(target)),
        _ => format!("  {margin}     goto {}", labels.of(target)),
    }
}
