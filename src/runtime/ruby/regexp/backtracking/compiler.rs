//! Compiles a pattern's tree to the matcher's instructions.

use hashbrown::HashMap;

use super::atoms::Atom;
use crate::runtime::pcre::Form;
use crate::runtime::ruby::regexp::tree::{BackReference, Direction, Greed, GroupKind, Kind, NodeId, Quantifier, Tree};

/// A position in the code.
pub type Address = usize;

/// Those that say what they push or pop use the matcher's control stack.
pub enum Instruction {
    /// By its index among the atoms.
    Atom(usize),
    SubjectStart,
    SearchStart,
    Keep,
    Jump(Address),
    /// Goes on, and on failure tries the address.
    Fork(Address),
    /// Tries the address, and on failure goes on.
    LazyFork(Address),
    Fail,
    Match,
    /// `( -- position )`
    Open(usize),
    /// `( position -- )`
    Close(usize),
    BackReference(BackReference),
    /// Jumps unless one of the groups has matched.
    UnlessSet(Vec<usize>, Address),
    /// `( -- address )`
    Call(usize),
    /// `( address -- )`
    Return,
    /// `( -- height )`: notes how many choice points there are.
    Mark,
    /// `( height -- )`: drops the choice points since.
    Cut,
    /// `( -- position )`
    SavePosition,
    /// `( position -- )`
    RestorePosition,
    /// `( position -- position )`: fails anywhere else.
    AtSavedPosition,
    StepBack(usize),
    /// Fails if a search that is remembering has been here before, at this position.
    Remember,
    /// `( -- position captures )`
    BeginPass,
    /// `( position captures -- )`: leaves the loop if the pass has changed nothing.
    EndPass(Captures, Address),
    /// `( -- count )`
    BeginCount,
    /// `( count -- count )`: starts another pass, or leaves the loop.
    Count(Quantifier, Address),
    /// `( count -- )`
    EndCount,
    /// The pattern that must be absent follows, up to the address.
    Absence(Address),
    /// The pattern that must be absent has matched.
    Present,
}

/// Whether an empty pass that changes a capture lets its loop go on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Captures {
    Compared,
    Ignored,
}

pub struct Code {
    pub instructions: Vec<Instruction>,
    pub atoms: Vec<Atom>,
    /// Where each group that is called starts.
    pub subroutines: HashMap<usize, Address>,
}

struct Compiler<'a> {
    tree: &'a Tree,
    code: Code,
    form: Form,
    atom_indexes: HashMap<&'a str, usize>,
    /// How many constructs are open in which what follows a pass depends on more than its position.
    stateful_depth: usize,
}

pub fn compile(tree: &Tree, form: Form) -> Code {
    let subroutines = tree.called.iter().map(|group| (*group, 0)).collect();
    let code = Code { instructions: Vec::new(), atoms: Vec::new(), subroutines };
    let mut compiler = Compiler { tree, code, form, atom_indexes: HashMap::new(), stateful_depth: 0 };
    compiler.node(tree.root());
    compiler.emit(Instruction::Match);
    compiler.subroutine(0, |compiler| compiler.node(tree.root()));
    for node in &tree.nodes {
        if let Kind::Group(GroupKind::Capture(group), body) = node.kind {
            compiler.subroutine(group, |compiler| compiler.capture(group, body));
        }
    }
    compiler.code
}

impl<'a> Compiler<'a> {
    fn here(&self) -> Address {
        self.code.instructions.len()
    }

    fn emit(&mut self, instruction: Instruction) -> Address {
        self.code.instructions.push(instruction);
        self.here() - 1
    }

    /// Makes the instruction at `jump` lead here.
    fn patch_jump(&mut self, jump: Address) {
        use Instruction::{Absence, Count, EndPass, Fork, Jump, LazyFork, UnlessSet};
        let here = self.here();
        if let Jump(to) | Fork(to) | LazyFork(to) | UnlessSet(_, to) | EndPass(_, to) | Count(_, to) | Absence(to) =
            &mut self.code.instructions[jump]
        {
            *to = here;
        }
    }

    fn subroutine(&mut self, group: usize, body: impl FnOnce(&mut Self)) {
        if self.code.subroutines.contains_key(&group) {
            self.code.subroutines.insert(group, self.code.instructions.len());
            body(self);
            self.emit(Instruction::Return);
        }
    }

    fn stateful(&mut self, body: impl FnOnce(&mut Self)) {
        self.stateful_depth += 1;
        body(self);
        self.stateful_depth -= 1;
    }

    fn node(&mut self, id: NodeId) {
        stacker::maybe_grow(32 << 10, 1 << 20, || match &self.tree.nodes[id].kind {
            Kind::Atom(text, _) => self.atom(text, self.tree.nodes[id].width),
            Kind::SubjectStart => _ = self.emit(Instruction::SubjectStart),
            Kind::SearchStart => _ = self.emit(Instruction::SearchStart),
            Kind::Keep => _ = self.emit(Instruction::Keep),
            Kind::Sequence(items) => items.iter().for_each(|item| self.node(*item)),
            Kind::Alternation(branches) => self.alternation(branches, Self::node),
            Kind::Group(kind, body) => self.group(*kind, *body),
            Kind::Repetition(quantifier, body) if quantifier.greed == Greed::Possessive => {
                self.atomic(|compiler| compiler.repetition(*quantifier, *body))
            }
            Kind::Repetition(quantifier, body) => self.repetition(*quantifier, *body),
            Kind::BackReference(reference) => _ = self.emit(Instruction::BackReference(reference.clone())),
            Kind::Call(group) => _ = self.emit(Instruction::Call(*group)),
            Kind::Conditional(groups, body) => self.conditional(groups, *body),
        })
    }

    fn atom(&mut self, text: &'a str, width: Option<usize>) {
        let index = *self.atom_indexes.entry(text).or_insert_with(|| {
            self.code.atoms.push(Atom::new(text, width, self.form));
            self.code.atoms.len() - 1
        });
        self.emit(Instruction::Atom(index));
    }

    fn branches(&self, body: NodeId) -> &'a [NodeId] {
        if let Kind::Alternation(branches) = &self.tree.nodes[body].kind { branches } else { &[] }
    }

    fn alternation(&mut self, branches: &[NodeId], compile: fn(&mut Self, NodeId)) {
        let Some((last, others)) = branches.split_last() else { return };
        let mut exits = Vec::new();
        for branch in others {
            let fork = self.emit(Instruction::Fork(0));
            compile(self, *branch);
            exits.push(self.emit(Instruction::Jump(0)));
            self.patch_jump(fork);
        }
        compile(self, *last);
        exits.into_iter().for_each(|exit| self.patch_jump(exit));
    }

    fn conditional(&mut self, groups: &[usize], body: NodeId) {
        let Some((yes, no)) = self.branches(body).split_first() else { return };
        let test = self.emit(Instruction::UnlessSet(groups.to_vec(), 0));
        self.node(*yes);
        let exit = self.emit(Instruction::Jump(0));
        self.patch_jump(test);
        self.alternation(no, Self::node);
        self.patch_jump(exit);
    }

    fn group(&mut self, kind: GroupKind, body: NodeId) {
        match kind {
            GroupKind::Capture(group) if self.code.subroutines.contains_key(&group) => {
                self.emit(Instruction::Call(group));
            }
            GroupKind::Capture(group) => self.capture(group, body),
            GroupKind::Atomic => self.atomic(|compiler| compiler.node(body)),
            GroupKind::Look(direction) => self.atomic(|compiler| compiler.look(direction, body)),
            GroupKind::NegatedLook(direction) => self.stateful(|compiler| {
                // A match of the body cuts away the fork, which is the only way on.
                compiler.emit(Instruction::Mark);
                let fork = compiler.emit(Instruction::Fork(0));
                compiler.look(direction, body);
                compiler.emit(Instruction::Cut);
                compiler.emit(Instruction::Fail);
                compiler.patch_jump(fork);
                compiler.emit(Instruction::Cut);
            }),
            GroupKind::Absence => {
                let absence = self.emit(Instruction::Absence(0));
                self.stateful(|compiler| compiler.node(body));
                self.emit(Instruction::Present);
                self.patch_jump(absence);
            }
        }
    }

    fn capture(&mut self, group: usize, body: NodeId) {
        self.emit(Instruction::Open(group));
        self.node(body);
        self.emit(Instruction::Close(group));
    }

    fn atomic(&mut self, body: impl FnOnce(&mut Self)) {
        self.emit(Instruction::Mark);
        self.stateful(body);
        self.emit(Instruction::Cut);
    }

    fn look(&mut self, direction: Direction, body: NodeId) {
        self.emit(Instruction::SavePosition);
        match direction {
            Direction::Ahead => self.node(body),
            Direction::Behind => self.alternation(self.branches(body), Self::behind),
        }
        self.emit(Instruction::RestorePosition);
    }

    /// A branch of varying width is tried from each earlier position, the nearest first.
    fn behind(&mut self, branch: NodeId) {
        match self.tree.nodes[branch].width {
            Some(width) => _ = self.emit(Instruction::StepBack(width)),
            None => {
                let fork = self.emit(Instruction::LazyFork(0));
                self.emit(Instruction::StepBack(1));
                self.emit(Instruction::Jump(fork));
                self.patch_jump(fork);
            }
        }
        self.node(branch);
        self.emit(Instruction::AtSavedPosition);
    }

    fn repetition(&mut self, quantifier: Quantifier, body: NodeId) {
        let size = self.tree.nodes[body].size;
        if !quantifier.is_unrolled(size) {
            return self.stateful(|compiler| compiler.counted_loop(quantifier, body));
        }
        let fork = if quantifier.greed == Greed::Lazy { Instruction::LazyFork } else { Instruction::Fork };
        let entry = quantifier.enters_loop(size).then(|| self.emit(Instruction::Jump(0)));
        if entry.is_none() {
            (0..quantifier.fewest).for_each(|_| self.node(body));
        }
        let mut exits = Vec::new();
        for _ in quantifier.fewest..quantifier.most.unwrap_or(0) {
            exits.push(self.emit(fork(0)));
            self.node(body);
        }
        if quantifier.most.is_none() {
            exits.push(self.emit(fork(0)));
            entry.inspect(|entry| self.patch_jump(*entry));
            if self.stateful_depth == 0 {
                self.emit(Instruction::Remember);
            }
            exits.extend(self.pass(body));
            self.emit(Instruction::Jump(exits[0]));
        }
        exits.into_iter().for_each(|exit| self.patch_jump(exit));
    }

    fn counted_loop(&mut self, quantifier: Quantifier, body: NodeId) {
        self.emit(Instruction::BeginCount);
        let count = self.emit(Instruction::Count(quantifier, 0));
        let exit = self.pass(body);
        self.emit(Instruction::Jump(count));
        exit.into_iter().chain([count]).for_each(|exit| self.patch_jump(exit));
        self.emit(Instruction::EndCount);
    }

    /// One pass of a loop. If that can be empty, gives the instruction that then leaves.
    fn pass(&mut self, body: NodeId) -> Option<Address> {
        let node = &self.tree.nodes[body];
        if !node.may_be_empty {
            self.node(body);
            return None;
        }
        self.emit(Instruction::BeginPass);
        self.node(body);
        let captures = if node.has_captures { Captures::Compared } else { Captures::Ignored };
        Some(self.emit(Instruction::EndPass(captures, 0)))
    }
}
