//! A backtracking matcher, for the features of Onigmo that PCRE2 cannot express: group calls that keep their captures,
//! loops with empty iterations, references to an open group, and the absence operator.
//!
//! The control stack and the captures are lists that only grow, in which each entry links to the one before. So a choice
//! point is a few indexes, and backtracking is truncation. Only the absence operator uses the native stack.

mod atoms;
mod compiler;

pub use self::atoms::Atom;
use hashbrown::HashSet;

use self::compiler::{Address, Captures, Code, Instruction};
use super::Anchoring;
use super::tree::{BackReference, Greed, Kind, Tree};
use crate::runtime::limits;
use crate::runtime::pcre::{Form, Spans, Subject, UNSET};
use crate::value::utf8;

/// From one starting place, as for PCRE2.
const STEP_LIMIT: usize = 1_000_000_000;
/// Remembering where passes have failed can change a capture, so it waits until a search has backtracked this often.
const STEPS_BEFORE_REMEMBERING: usize = 10_000;
const DEEPEST_ABSENCE: usize = 10_000;

pub struct Matcher {
    code: Code,
    /// With the whole match.
    group_count: usize,
    /// Whether a pass that has failed at a position will always fail there.
    can_remember: bool,
    /// Whether PCRE2, which is faster, can say where to start.
    pub suits_screening: bool,
}

impl Matcher {
    pub fn new(tree: &Tree, group_count: usize, form: Form) -> Matcher {
        let refers = |kind: &Kind| matches!(kind, Kind::BackReference(_) | Kind::Call(_) | Kind::Conditional(..));
        let can_remember = !tree.nodes.iter().any(|node| refers(&node.kind));
        Matcher {
            code: compiler::compile(tree, form),
            group_count: group_count + 1,
            can_remember,
            suits_screening: tree.suits_screening(),
        }
    }

    /// `bytes` are those of `subject` that the pattern can see. The search starts at `offset`, and `\G` matches at `origin`.
    pub fn find(
        &self,
        (subject, bytes): (&Subject, &[u8]),
        [origin, offset]: [usize; 2],
        anchoring: Anchoring,
        spans: &mut Spans,
    ) -> Result<bool, String> {
        let mut search = Search {
            matcher: self,
            subject,
            bytes,
            origin,
            choices: Vec::new(),
            control: vec![Slot { value: 0, below: 0 }],
            captures: vec![Capture { group: 0, start: UNSET, end: UNSET, depth: 0, previous: 0 }],
            latest: vec![0; self.group_count],
            tried: HashSet::new(),
            steps: 0,
            step_limit: 0,
            absences: Vec::new(),
        };
        let is_anchored = matches!(self.code.instructions[0], Instruction::SubjectStart | Instruction::SearchStart);
        for start in offset..=bytes.len() {
            if search.is_boundary(start)
                && let Some(end) = search.attempt(start)?
            {
                search.write_spans(start, end, spans);
                if !(offset..=end).contains(&spans[0]) {
                    return Err("\\K in a lookaround has moved the start of the match outside it".into());
                }
                return Ok(true);
            }
            if is_anchored || anchoring == Anchoring::AtOffset {
                break;
            }
        }
        Ok(false)
    }
}

#[derive(Clone, Copy)]
struct Registers {
    address: Address,
    position: usize,
    /// The index of the top of the control stack.
    top: usize,
    /// How many calls are in progress.
    depth: usize,
}

/// With the lengths of the control stack's list and of the captures.
struct ChoicePoint(Registers, usize, usize);

struct Slot {
    value: usize,
    below: usize,
}

/// That a group has opened, if `end` is unset, or else closed. Group 0 stands for `\K`. The first entry is for no group.
#[derive(Clone, Copy)]
struct Capture {
    group: usize,
    start: usize,
    end: usize,
    depth: usize,
    /// The index of the group's entry before this one.
    previous: usize,
}

struct Search<'a> {
    matcher: &'a Matcher,
    subject: &'a Subject,
    bytes: &'a [u8],
    /// Where `\G` matches.
    origin: usize,
    choices: Vec<ChoicePoint>,
    control: Vec<Slot>,
    captures: Vec<Capture>,
    /// The index of each group's latest entry.
    latest: Vec<usize>,
    tried: HashSet<(Address, usize)>,
    steps: usize,
    step_limit: usize,
    /// For each absence being measured, the earliest end of what must be absent.
    absences: Vec<usize>,
}

/// How an instruction ends.
enum Step {
    Next,
    Fail,
    Match,
}

fn next_if(holds: bool) -> Step {
    if holds { Step::Next } else { Step::Fail }
}

impl Search<'_> {
    fn is_boundary(&self, position: usize) -> bool {
        self.subject.form() != Form::Utf8 || self.bytes.get(position).is_none_or(|byte| !utf8::is_continuation(*byte))
    }

    fn attempt(&mut self, position: usize) -> Result<Option<usize>, String> {
        self.step_limit = self.steps + STEP_LIMIT;
        self.run(Registers { address: 0, position, top: 0, depth: 0 })
    }

    /// Gives the end of a match. A failure leaves the lists as they were.
    fn run(&mut self, mut now: Registers) -> Result<Option<usize>, String> {
        let floor = self.choices.len();
        self.fork(now, 0)?;
        loop {
            match self.step(&mut now)? {
                Step::Next => {}
                Step::Match => return Ok(Some(now.position)),
                Step::Fail => match self.backtrack() {
                    Some(earlier) if self.choices.len() > floor => now = earlier,
                    _ => return Ok(None),
                },
            }
        }
    }

    #[inline]
    fn fork(&mut self, now: Registers, address: Address) -> Result<(), String> {
        if self.steps > self.step_limit {
            return Err("match limit exceeded".into());
        }
        self.choices.push(ChoicePoint(Registers { address, ..now }, self.control.len(), self.captures.len()));
        self.check_memory()
    }

    #[inline]
    fn check_memory(&self) -> Result<(), String> {
        let entries = self.choices.len() + self.control.len() + self.captures.len() + self.tried.len();
        if entries > limits::ALLOCATION / size_of::<ChoicePoint>() { Err("heap limit exceeded".into()) } else { Ok(()) }
    }

    fn backtrack(&mut self) -> Option<Registers> {
        let ChoicePoint(registers, slots, captures) = self.choices.pop()?;
        self.steps += 1;
        self.control.truncate(slots);
        for undone in self.captures.drain(captures..).rev() {
            self.latest[undone.group] = undone.previous;
        }
        Some(registers)
    }

    fn push(&mut self, now: &mut Registers, value: usize) {
        self.control.push(Slot { value, below: now.top });
        now.top = self.control.len() - 1;
    }

    fn pop(&self, now: &mut Registers) -> usize {
        let Slot { value, below } = self.control[now.top];
        now.top = below;
        value
    }

    fn record(&mut self, group: usize, (start, end): (usize, usize), depth: usize) {
        let previous = std::mem::replace(&mut self.latest[group], self.captures.len());
        self.captures.push(Capture { group, start, end, depth, previous });
    }

    #[inline(always)]
    fn step(&mut self, now: &mut Registers) -> Result<Step, String> {
        let (code, position) = (&self.matcher.code, now.position);
        now.address += 1;
        match &code.instructions[now.address - 1] {
            Instruction::Atom(atom) => {
                let end = code.atoms[*atom].end(self.subject, position, self.bytes.get(position).copied())?;
                return Ok(now.move_to(end));
            }
            Instruction::SubjectStart => return Ok(next_if(position == 0)),
            Instruction::SearchStart => return Ok(next_if(position == self.origin)),
            Instruction::Keep => self.record(0, (position, position), now.depth),
            Instruction::Jump(address) => now.address = *address,
            Instruction::Fork(address) => self.fork(*now, *address)?,
            Instruction::LazyFork(address) => self.fork(*now, std::mem::replace(&mut now.address, *address))?,
            Instruction::Fail => return Ok(Step::Fail),
            Instruction::Match => return Ok(Step::Match),
            Instruction::Open(group) => {
                self.push(now, position);
                self.record(*group, (position, UNSET), now.depth);
            }
            Instruction::Close(group) => self.record(*group, (self.pop(now), position), now.depth),
            Instruction::BackReference(reference) => return Ok(now.move_to(self.repetition_of(reference, *now))),
            Instruction::UnlessSet(groups, address) => {
                if groups.iter().all(|group| self.captures[self.latest[*group]].end == UNSET) {
                    now.address = *address;
                }
            }
            Instruction::Call(group) => self.call(now, code.subroutines[group])?,
            Instruction::Return => (now.address, now.depth) = (self.pop(now), now.depth - 1),
            Instruction::Mark => self.push(now, self.choices.len()),
            Instruction::Cut => self.choices.truncate(self.pop(now)),
            Instruction::SavePosition => self.push(now, position),
            Instruction::RestorePosition => now.position = self.pop(now),
            Instruction::AtSavedPosition => return Ok(next_if(position == self.control[now.top].value)),
            Instruction::StepBack(count) => {
                return Ok(now.move_to((0..=position).rev().filter(|start| self.is_boundary(*start)).nth(*count)));
            }
            Instruction::Remember => {
                let remembers =
                    self.matcher.can_remember && self.steps > STEPS_BEFORE_REMEMBERING + 4 * self.bytes.len();
                return Ok(next_if(!remembers || self.tried.insert((now.address, position))));
            }
            Instruction::BeginPass => {
                self.push(now, position);
                self.push(now, self.captures.len());
            }
            Instruction::EndPass(captures, exit) => return Ok(self.end_pass(now, *captures, *exit)),
            Instruction::BeginCount => self.push(now, 0),
            Instruction::Count(quantifier, exit) => {
                let count = self.pop(now);
                self.push(now, count + 1);
                match quantifier.greed {
                    _ if count < quantifier.fewest as usize => self.check_memory()?,
                    _ if quantifier.most == Some(count as u32) => now.address = *exit,
                    Greed::Lazy => self.fork(*now, std::mem::replace(&mut now.address, *exit))?,
                    _ => self.fork(*now, *exit)?,
                }
            }
            Instruction::EndCount => _ = self.pop(now),
            Instruction::Absence(after) => return self.absence(*now, *after),
            Instruction::Present => {
                self.absences.last_mut().into_iter().for_each(|earliest| *earliest = position.min(*earliest));
                return Ok(Step::Fail);
            }
        }
        Ok(Step::Next)
    }

    fn call(&mut self, now: &mut Registers, address: Address) -> Result<(), String> {
        // Any deeper, some group must have been called twice at one position.
        if now.depth > self.matcher.code.subroutines.len() * (self.bytes.len() + 2) {
            return Err("never ending recursion".into());
        }
        self.push(now, now.address);
        (now.address, now.depth) = (address, now.depth + 1);
        self.check_memory()
    }

    /// An empty pass ends its loop, unless it has changed a capture from none or from some text. It fails if it has
    /// only moved a capture that was empty.
    fn end_pass(&mut self, now: &mut Registers, captures: Captures, exit: Address) -> Step {
        let (first, start) = (self.pop(now), self.pop(now));
        if start != now.position {
            return Step::Next;
        }
        let mut has_moved = false;
        let compared = if captures == Captures::Compared { &self.captures[first..] } else { &[] };
        for opening in compared.iter().filter(|capture| capture.end == UNSET) {
            let before = self.captures[opening.previous];
            if before.end == UNSET || before.start != before.end {
                // A capture in a lookahead is never empty, and so would let the loop go on for ever.
                let is_repeated = before.start == opening.start && before.end > start && before.end != UNSET;
                if !is_repeated && opening.start == start {
                    return Step::Next;
                }
            } else {
                has_moved |= before.end != start;
            }
        }
        now.address = exit;
        next_if(!has_moved)
    }

    /// Leaves a choice point for each stretch from here that holds no match of the body, so the longest is tried first.
    fn absence(&mut self, now: Registers, after: Address) -> Result<Step, String> {
        if self.absences.len() > DEEPEST_ABSENCE {
            return Err("heap limit exceeded".into());
        }
        self.absences.push(self.bytes.len() + 1);
        for position in now.position..=self.bytes.len() {
            if self.is_boundary(position) {
                stacker::maybe_grow(64 << 10, 1 << 20, || self.run(Registers { position, ..now }))?;
                if self.absences.last().is_some_and(|earliest| *earliest <= position) {
                    break;
                }
                self.fork(Registers { position, ..now }, after)?;
            }
        }
        self.absences.pop();
        Ok(Step::Fail)
    }

    /// The entries of a group, the latest first.
    fn history(&self, group: usize) -> impl Iterator<Item = Capture> {
        let indexes = std::iter::successors(Some(self.latest[group]), |index| Some(self.captures[*index].previous));
        indexes.take_while(|index| *index > 0).map(|index| self.captures[index])
    }

    /// Where the text of a group ends, if it comes again here.
    fn repetition_of(&self, reference: &BackReference, now: Registers) -> Option<usize> {
        reference.groups.iter().rev().find_map(|group| {
            let is_closed = |capture: &Capture| capture.end != UNSET;
            let capture = match reference.level {
                None => self.history(*group).next().filter(is_closed)?,
                Some(level) => {
                    let depth = now.depth.checked_add_signed(level)?;
                    self.history(*group).find(|capture| is_closed(capture) && capture.depth == depth)?
                }
            };
            let text = self.bytes.get(capture.start..capture.end)?;
            let again = self.bytes.get(now.position..now.position + text.len())?;
            let is_same = text == again || reference.ignores_case && self.fold(text) == self.fold(again);
            is_same.then_some(now.position + text.len())
        })
    }

    fn fold(&self, text: &[u8]) -> Vec<u8> {
        match self.subject.form() {
            Form::Utf8 => String::from_utf8_lossy(text).to_uppercase().into(),
            _ => text.to_ascii_uppercase(),
        }
    }

    fn write_spans(&self, start: usize, end: usize, spans: &mut Spans) {
        spans.clear();
        spans.extend([self.history(0).next().map_or(start, |kept| kept.start), end]);
        for capture in self.latest[1..].iter().map(|index| self.captures[*index]) {
            spans.extend(if capture.end == UNSET { [UNSET; 2] } else { [capture.start.min(capture.end), capture.end] });
        }
    }
}

impl Registers {
    #[inline]
    fn move_to(&mut self, position: Option<usize>) -> Step {
        position.map_or(Step::Fail, |position| {
            self.position = position;
            Step::Next
        })
    }
}
