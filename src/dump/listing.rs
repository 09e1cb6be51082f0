//! The order of a listing's lines, and the labels by which they refer to each other.

use std::collections::VecDeque;
use std::fmt::Write;

use hashbrown::{HashMap, HashSet};

use super::line::{self, Labels, identity};
use super::{Dump, Order, Style, graph};
use crate::optree::verify::Fault;
use crate::optree::{OpClass, OpCode, OpRef, descend};

pub struct Listing<'a> {
    dump: &'a Dump,
    source_lines: Vec<&'a [u8]>,
    labels: Labels,
    /// The op that the previous line of an execution listing goes on to.
    expected: Option<OpRef>,
    /// An op to point at.
    marked: Option<OpRef>,
    /// The number of the last source line to be shown.
    quoted: usize,
    titles: Vec<String>,
    text: String,
}

/// A line of an execution listing, or the indented run that a branch leads to.
enum Entry {
    Op(OpRef),
    Run(usize),
}

impl<'a> Listing<'a> {
    pub fn new(dump: &'a Dump, source: &'a [u8]) -> Listing<'a> {
        let source_lines = source.split(|byte| *byte == b'\n').collect();
        let (labels, titles, text) = Default::default();
        Listing { dump, source_lines, labels, expected: None, marked: None, quoted: 0, titles, text }
    }

    pub fn heading(&mut self, heading: &str) {
        _ = writeln!(self.text, "{heading}");
    }

    /// Names the body that comes next.
    pub fn section(&mut self, title: String) {
        if self.dump.order != Order::Graph {
            self.heading(&format!("{title}:"));
        }
        self.titles.push(title);
    }

    /// Says something about a body. A graph has no place for it.
    pub fn remark(&mut self, remark: &str) {
        if self.dump.order != Order::Graph {
            self.heading(remark);
        }
    }

    /// Has the next body's ops labelled from 1, as the trace labels them.
    pub fn restart_labels(&mut self) {
        self.labels = Labels::default();
    }

    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    pub fn finish(self) -> String {
        if self.dump.order == Order::Graph { [graph::OPENING, &self.text, graph::CLOSING].concat() } else { self.text }
    }

    pub fn body(&mut self, root: OpRef, start: OpRef) {
        self.labels.shows_instructions = self.dump.fused;
        self.labels.learn(root, start);
        self.expected = None;
        match self.dump.order {
            Order::Basic => self.subtree(root, 0),
            Order::Exec => self.run(&runs_from(start), 0, 0, &loop_marks(root)),
            Order::Tree => self.tree_rows(root).into_iter().for_each(|row| self.heading(&row)),
            Order::Graph => {
                let title = self.titles.last().map_or("", String::as_str);
                graph::cluster(self.titles.len(), title, root, &self.labels).iter().for_each(|line| self.heading(line));
            }
        }
    }

    fn line(&mut self, op: OpRef, level: usize) {
        let number = op.site.get().line.get() as usize;
        // Ruby has no op that starts a statement, and lowering leaves none.
        let lacks_statements = self.dump.fused || self.labels.is_ruby;
        let starts_line =
            op.is(OpCode::NextState) || lacks_statements && line::belongs_to_a_line(op) && number != self.quoted;
        if self.dump.source && starts_line {
            self.quoted = number;
            let text = self.source_lines.get(number.wrapping_sub(1)).copied().unwrap_or_default();
            _ = writeln!(self.text, "# {number}: {}", String::from_utf8_lossy(text).trim_end());
        }
        let line = match self.dump.style {
            Style::Terse => line::terse(op, level, &self.labels),
            _ => line::concise(op, level, self.dump.order, &self.labels),
        };
        let pointer = if self.marked.is_some_and(|marked| std::ptr::eq(marked, op)) { "   <-- HERE" } else { "" };
        _ = writeln!(self.text, "{line}{pointer}");
    }

    fn subtree(&mut self, op: OpRef, level: usize) {
        self.line(op, level);
        descend(|| op.kids().iter().for_each(|kid| self.subtree(kid, level + 1)));
    }

    fn run(&mut self, runs: &[Vec<Entry>], index: usize, level: usize, marks: &HashMap<usize, &str>) {
        for entry in &runs[index] {
            let op = match entry {
                Entry::Op(op) => *op,
                Entry::Run(inner) => {
                    descend(|| self.run(runs, *inner, level + 1, marks));
                    continue;
                }
            };
            if let Some(target) = self.expected.filter(|expected| !std::ptr::eq(*expected, op)) {
                self.heading(&line::goto(target, level + 1, self.dump.style, &self.labels));
            }
            if self.dump.style == Style::Terse
                && let Some(mark) = marks.get(&identity(op))
            {
                self.heading(&format!("{mark} =>"));
            }
            self.line(op, level);
            self.expected =
                if matches!(line::class(op), OpClass::Logop | OpClass::Loop) { None } else { op.next.get() };
        }
    }

    /// The rows of a subtree, with its root at the left of the first.
    fn tree_rows(&self, op: OpRef) -> Vec<String> {
        let (name, count) = (line::short(op, self.dump.style, &self.labels), op.kids().len());
        let margin = " ".repeat(name.chars().count());
        let mut rows = Vec::new();
        for (index, kid) in op.kids().iter().enumerate() {
            let is_last = index + 1 == count;
            let joint = match (index, is_last) {
                (0, true) => format!("{name}---"),
                (0, false) => format!("{name}-+-"),
                (_, true) => format!("{margin} `-"),
                (_, false) => format!("{margin} |-"),
            };
            let below = format!("{margin}{}", if is_last { "   " } else { " | " });
            let kid_rows = descend(|| self.tree_rows(kid)).into_iter().enumerate();
            rows.extend(kid_rows.map(|(row, text)| format!("{}{text}", if row == 0 { &joint } else { &below })));
        }
        if rows.is_empty() { vec![name] } else { rows }
    }
}

/// Splits the thread into runs. A branch's conditional side gets what the main run has not already taken.
fn runs_from(start: OpRef) -> Vec<Vec<Entry>> {
    let (mut runs, mut seen, mut waiting) = (Vec::new(), HashSet::new(), VecDeque::from([Some(start)]));
    while let Some(first) = waiting.pop_front() {
        let mut run = Vec::new();
        for op in std::iter::successors(first, |op| op.next.get()).take_while(|op| seen.insert(identity(op))) {
            run.push(Entry::Op(op));
            // As in perl, a `sort` block is not part of the thread.
            if let Some(other) = line::conditional_side(op)
                && !op.is(OpCode::Sort)
            {
                waiting.push_back(Some(other));
                run.push(Entry::Run(runs.len() + waiting.len()));
            }
        }
        runs.push(run);
    }
    runs
}

/// The ops at which each loop control lands.
fn loop_marks(root: OpRef) -> HashMap<usize, &'static str> {
    let mut marks = HashMap::new();
    root.any(|op| {
        marks.extend(
            line::loop_targets(op)
                .into_iter()
                .zip(["REDO", "NEXT", "LAST"])
                .map(|(target, mark)| (identity(target), mark)),
        );
        false
    });
    marks
}

/// Describes a body that the verifier has rejected, with the op at fault marked.
pub fn fault_listing(root: OpRef, start: OpRef, fault: &Fault) -> String {
    let dump = Dump { order: Order::Exec, ..Dump::default() };
    let mut listing = Listing { marked: Some(fault.op), ..Listing::new(&dump, b"") };
    listing.heading(&format!("Internal error: {} in these ops:", fault.problem));
    listing.body(root, start);
    listing.finish()
}
