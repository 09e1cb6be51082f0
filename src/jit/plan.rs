//! Decides what native code will cover: which ops it runs itself, where it can be entered, and whether it will pay.
//!
//! An op that has never run is left out, and reaching it is an exit. So is a failed guard. An op that native code cannot
//! run is given to the interpreter, which goes on until it comes to an *entry*.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::emit::{Subject, dry_run};
use super::entries::past_entries;
use super::feedback::{Events, Feedback};
use super::layout::address_of;
use crate::optree::{Control, OpRef};

/// An op that native code has left at so often has a way to rejoin after it.
pub const FREQUENT_EXITS: u32 = 16;

/// Fewer instructions than this between two of the interpreter's do not repay going to native code and back.
const SHORTEST_RUN: u32 = 4;

/// Estimates, in nanoseconds. Only their ratios matter much.
mod cost {
    pub const OF_ANY_COMPILATION: u64 = 300_000;
    /// For each instruction of Cranelift's IR.
    pub const OF_COMPILING: u64 = 2_500;
    /// What native code saves on one instruction, and on a call or a return.
    pub const OF_DISPATCH: i64 = 3;
    pub const OF_FRAME: i64 = 8;
    /// Of going from native code to the interpreter and back.
    pub const OF_CROSSING: i64 = 6;
    /// Of an op that stays in the interpreter.
    pub const OF_GENERIC_OP: i64 = 15;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    /// A failed guard is an exit.
    Native,
    /// A failed guard gives the op to the interpreter, and native code goes on afterwards.
    Rejoining,
    Interpreted,
}

pub struct Node {
    pub op: OpRef,
    pub treatment: Treatment,
    successors: SmallVec<[OpRef; 2]>,
    count: u32,
    /// In instructions of Cranelift's IR.
    size: usize,
    /// More than one path leads to it.
    pub is_join: bool,
    /// One of those comes from later code.
    pub is_loop_header: bool,
    pub is_entry: bool,
}

pub struct Plan {
    /// Each comes after all that lead to it, except by a back edge.
    pub nodes: Vec<Node>,
    index: HashMap<usize, usize>,
    /// The body's first op, if that is covered.
    pub start: Option<OpRef>,
}

impl Plan {
    /// A plan for `ops`, which are in the order in which they first ran.
    pub fn new(subject: &Subject, ops: &[OpRef]) -> Plan {
        let start = past_entries(subject.body.start.get());
        let nodes = ops.iter().map(|op| Node::new(subject, op)).collect();
        let mut plan = Plan { nodes, index: HashMap::new(), start: None };
        plan.reindex();
        plan.start = start.filter(|start| plan.node(start).is_some());
        plan.sort();
        if !subject.is_eager {
            plan.give_up_short_runs();
        }
        plan.find_joins();
        plan
    }

    pub fn node(&self, op: OpRef) -> Option<&Node> {
        self.position(op).map(|position| &self.nodes[position])
    }

    fn position(&self, op: OpRef) -> Option<usize> {
        self.index.get(&address_of(op)).copied()
    }

    fn reindex(&mut self) {
        self.index = self.nodes.iter().enumerate().map(|(position, node)| (address_of(node.op), position)).collect();
    }

    fn successors(&self, position: usize) -> SmallVec<[usize; 2]> {
        self.nodes[position].successors.iter().filter_map(|op| self.position(op)).collect()
    }

    /// Puts the nodes in reverse postorder.
    fn sort(&mut self) {
        let (mut is_seen, mut postorder) = (vec![false; self.nodes.len()], Vec::new());
        for root in self.start.and_then(|start| self.position(start)).into_iter().chain(0..self.nodes.len()) {
            let mut path =
                Vec::from_iter((!std::mem::replace(&mut is_seen[root], true)).then(|| (root, self.successors(root))));
            while let Some((position, successors)) = path.last_mut() {
                match successors.pop() {
                    Some(next) if !std::mem::replace(&mut is_seen[next], true) => {
                        path.push((next, self.successors(next)))
                    }
                    Some(_) => {}
                    None => {
                        postorder.push(*position);
                        path.pop();
                    }
                }
            }
        }
        let mut unsorted: Vec<Option<Node>> = self.nodes.drain(..).map(Some).collect();
        self.nodes = postorder.into_iter().rev().filter_map(|position| unsorted[position].take()).collect();
        self.reindex();
    }

    /// The successor that has run most often.
    fn likely_successor(&self, position: usize) -> Option<usize> {
        self.successors(position).into_iter().max_by_key(|next| self.nodes[*next].count)
    }

    fn likely_path(&self, position: usize) -> impl Iterator<Item = &Node> {
        std::iter::successors(Some(position), |position| self.likely_successor(*position)).map(|at| &self.nodes[at])
    }

    fn give_up_short_runs(&mut self) {
        let mut follows_native = vec![false; self.nodes.len()];
        self.start.and_then(|start| self.position(start)).inspect(|start| follows_native[*start] = true);
        for position in 0..self.nodes.len() {
            let run = self.likely_path(position).take(SHORTEST_RUN as usize);
            let worth: u32 = run.take_while(|node| node.treatment != Treatment::Interpreted).map(Node::worth).sum();
            if !follows_native[position] && worth < SHORTEST_RUN {
                self.nodes[position].interpret();
            }
            if self.nodes[position].treatment != Treatment::Interpreted {
                self.successors(position).into_iter().for_each(|next| follows_native[next] = true);
            }
        }
    }

    fn find_joins(&mut self) {
        let mut is_reached = vec![false; self.nodes.len()];
        self.start.and_then(|start| self.position(start)).inspect(|start| is_reached[*start] = true);
        for position in 0..self.nodes.len() {
            let treatment = self.nodes[position].treatment;
            for next in self.successors(position) {
                let node = &mut self.nodes[next];
                node.is_loop_header |= next <= position;
                let is_awaited = treatment != Treatment::Native || node.is_loop_header;
                node.is_entry |= is_awaited && node.treatment != Treatment::Interpreted;
                node.is_join |= std::mem::replace(&mut is_reached[next], true) || is_awaited;
            }
        }
        // The interpreter comes to these from code that has not been recorded.
        for (node, _) in self.nodes.iter_mut().zip(is_reached).filter(|(_, is_reached)| !is_reached) {
            (node.is_entry, node.is_join) = (node.treatment != Treatment::Interpreted, true);
        }
    }

    /// The entry that the interpreter will most likely come to, once it has been given `op`.
    pub fn likely_entry_after(&self, op: OpRef) -> Option<OpRef> {
        self.likely_path(self.position(op)?).skip(1).take(32).find(|node| node.is_entry).map(|node| node.op)
    }

    pub fn native_count(&self) -> usize {
        self.nodes.iter().filter(|node| node.treatment != Treatment::Interpreted).count()
    }

    /// About how long compiling will take, in nanoseconds.
    pub fn cost(&self) -> u64 {
        let native = self.nodes.iter().filter(|node| node.treatment != Treatment::Interpreted);
        cost::OF_ANY_COMPILATION + cost::OF_COMPILING * native.map(|node| node.size as u64).sum::<u64>()
    }

    /// About how many nanoseconds native code would have saved on what was recorded, and how many that took.
    pub fn saving(&self) -> (i64, i64) {
        let (mut saved, mut spent) = (0, 0);
        for (position, node) in self.nodes.iter().enumerate() {
            let count = i64::from(node.count);
            if node.treatment == Treatment::Interpreted {
                spent += count * cost::OF_GENERIC_OP;
                continue;
            }
            let each = if node.worth() > 1 { cost::OF_FRAME } else { cost::OF_DISPATCH };
            let interpreted = self.successors(position).into_iter().map(|next| &self.nodes[next]);
            let interpreted = interpreted.filter(|next| next.treatment == Treatment::Interpreted);
            let crossings: i64 = interpreted.map(|next| count.min(next.count.into())).sum();
            saved += count * each - crossings * cost::OF_CROSSING;
            spent += count * (each + 1);
        }
        (saved, spent)
    }
}

impl Node {
    fn new(subject: &Subject, op: OpRef) -> Node {
        let blank = Feedback::default();
        let feedback = subject.profile.get(op).unwrap_or(&blank);
        let exits_often = feedback.exits >= FREQUENT_EXITS || feedback.has(Events::IRREGULAR);
        let treatment = Treatment::Rejoining;
        let count = if feedback.recording == subject.recording { feedback.count } else { 0 };
        let (is_join, is_loop_header, is_entry) = Default::default();
        let mut node =
            Node { op, treatment, successors: SmallVec::new(), count, size: 0, is_join, is_loop_header, is_entry };
        match dry_run(subject, op, feedback) {
            Some(found) if 2 * feedback.irregular <= feedback.count => {
                (node.successors, node.size) = (found.successors, found.size);
                if !exits_often && !found.rejoins {
                    node.treatment = Treatment::Native;
                }
            }
            _ => node.interpret(),
        }
        node
    }

    fn interpret(&mut self) {
        self.treatment = Treatment::Interpreted;
        let links = [self.op.next.get(), self.op.other.get()];
        self.successors.extend(links.into_iter().filter_map(past_entries));
    }

    /// How many simple instructions it is as good as.
    fn worth(&self) -> u32 {
        if matches!(self.op.control(), Control::Call | Control::Return) { 3 } else { 1 }
    }
}
