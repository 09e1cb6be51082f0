//! Pattern matching: each pattern becomes a condition that binds its variables as it goes.

use super::variables::Evaluated;
use super::{Built, Generator};
use crate::front::ruby::Parsed;
use crate::front::ruby::nodes::{Kind, Node, Nodes};
use crate::optree::context::in_void;
use crate::optree::ruby::Local;
use crate::optree::{OpCode, OpRef, RegionKind, descend};
use crate::runtime::Want;
use crate::runtime::ruby::Outcome;
use crate::value::ruby::Symbol;

/// The tests of one pattern, all of which must hold.
struct Tests {
    all: Vec<OpRef>,
    /// Where a lone pattern notes why it failed, for the message.
    reason: Option<Local>,
    /// Where all the clauses of a `case` keep what its subject's `deconstruct` gave.
    deconstructed: Option<Local>,
}

impl Generator {
    pub(super) fn case_match(&mut self, subject: Node, clauses: Nodes, otherwise: Option<Node>, want: Want) -> Built {
        let (mut steps, mut branches) = (Vec::new(), Vec::new());
        let subject = self.value(subject).map(|subject| self.hold_op(subject, &mut steps))?;
        let reason = (clauses.len() == 1 && otherwise.is_none()).then(|| self.temporary());
        let deconstructed = (clauses.len() > 1).then(|| self.temporary());
        steps.extend(deconstructed.map(|local| self.set_local(local, self.nil())));
        for clause in clauses {
            let Kind::In { pattern, guard, statements } = clause.kind else { continue };
            let mut tests = Tests { all: Vec::new(), reason, deconstructed };
            self.add_pattern(&mut tests, pattern, subject)?;
            if let Some(guard) = guard {
                self.condition(guard)
                    .and_then(|guard| self.require(&mut tests, guard, "guard clause does not return true", &[]))?;
            }
            branches.push((self.join_tests(OpCode::And, tests.all), self.node(statements, want)?));
        }
        let otherwise =
            if let Some(otherwise) = otherwise { self.node(otherwise, want) } else { self.no_match(subject, reason) }?;
        steps.push(self.if_chain(branches, otherwise));
        Ok(self.sequence(&steps))
    }

    /// `subject in pattern`
    pub(super) fn match_predicate(&mut self, subject: Node, pattern: Node) -> Built {
        let mut steps = Vec::new();
        let subject = self.value(subject).map(|subject| self.hold_op(subject, &mut steps))?;
        steps.push(self.pattern(pattern, subject, None).map(|test| self.truth_of(test))?);
        Ok(self.sequence(&steps))
    }

    /// `subject => pattern`
    pub(super) fn match_required(&mut self, subject: Node, pattern: Node) -> Built {
        let mut steps = Vec::new();
        let subject = self.value(subject).map(|subject| self.hold_op(subject, &mut steps))?;
        let reason = Some(self.temporary());
        let (test, error) = (self.pattern(pattern, subject, reason)?, self.no_match(subject, reason)?);
        steps.push(self.ops.conditional(test, self.nil(), error));
        Ok(self.sequence(&steps))
    }

    fn no_match(&mut self, subject: Evaluated, reason: Option<Local>) -> Built {
        self.held(subject).map(|subject| {
            self.support("no_match", &[subject, reason.map_or(self.nil(), |reason| self.get_local(reason))])
        })
    }

    /// `message` is a format for the `details`.
    fn require(&mut self, tests: &mut Tests, test: OpRef, message: &str, details: &[Evaluated]) -> Parsed<()> {
        let Some(reason) = tests.reason else {
            tests.all.push(test);
            return Ok(());
        };
        let mut items = vec![self.ops.constant(Symbol::new(message))];
        items.extend(details.iter().map(|detail| self.held(*detail)).collect::<Parsed<Vec<_>>>()?);
        let note = self.sequence(&[self.set_local(reason, self.new_array(&items)), self.ops.constant(false)]);
        tests.all.push(self.ops.logical(OpCode::Or, test, note));
        Ok(())
    }

    /// Adds a step that cannot fail.
    fn perform(&self, tests: &mut Tests, step: OpRef) {
        tests.all.push(self.sequence(&[step, self.ops.constant(true)]));
    }

    fn compute(&mut self, tests: &mut Tests, value: OpRef) -> Evaluated {
        let temporary = self.temporary();
        self.perform(tests, self.set_local(temporary, value));
        Evaluated::Temporary(temporary)
    }

    /// Calls a method on what is held.
    fn ask(&mut self, subject: Evaluated, name: &str, arguments: &[OpRef]) -> Built {
        self.held(subject).map(|subject| self.send(name, &[&[subject], arguments].concat()))
    }

    fn pattern(&mut self, pattern: Node, subject: Evaluated, reason: Option<Local>) -> Built {
        let mut tests = Tests { all: Vec::new(), reason, deconstructed: None };
        self.add_pattern(&mut tests, pattern, subject).map(|()| self.join_tests(OpCode::And, tests.all))
    }

    fn add_part(&mut self, tests: &mut Tests, pattern: Node, part: OpRef) -> Parsed<()> {
        if let Kind::LocalVariableRead { .. } = pattern.kind {
            return self.set_variable(pattern, part).map(|bind| self.perform(tests, bind));
        }
        let part = self.compute(tests, part);
        tests.deconstructed = None;
        self.add_pattern(tests, pattern, part)
    }

    fn add_pattern(&mut self, tests: &mut Tests, pattern: Node, subject: Evaluated) -> Parsed<()> {
        descend(|| match pattern.kind {
            Kind::LocalVariableRead { .. } => self
                .held(subject)
                .and_then(|value| self.set_variable(pattern, value))
                .map(|bind| self.perform(tests, bind)),
            Kind::CapturePattern { value, target } => {
                self.add_pattern(tests, value, subject).and_then(|()| self.add_pattern(tests, target, subject))
            }
            Kind::AlternationPattern { left, right } => {
                let sides =
                    vec![self.pattern(left, subject, tests.reason)?, self.pattern(right, subject, tests.reason)?];
                tests.all.push(self.join_tests(OpCode::Or, sides));
                Ok(())
            }
            Kind::ArrayPattern { constant, elements } => {
                constant.map(|constant| self.add_pattern(tests, constant, subject)).transpose()?;
                self.add_array(tests, elements, subject)
            }
            Kind::HashPattern { constant, elements, rest } => {
                constant.map(|constant| self.add_pattern(tests, constant, subject)).transpose()?;
                self.add_hash(tests, elements, rest, subject, constant.is_some())
            }
            _ => {
                let expected = self.read_only(if let Kind::PinnedExpression { expression } = pattern.kind {
                    expression
                } else {
                    pattern
                })?;
                if tests.reason.is_none() {
                    return self.held(subject).map(|subject| tests.all.push(self.send("===", &[expected, subject])));
                }
                let expected = self.compute(tests, expected);
                let test = self.held(subject).and_then(|subject| self.ask(expected, "===", &[subject]))?;
                self.require(tests, test, "%p === %p does not return true", &[expected, subject])
            }
        })
    }

    /// Calls `deconstruct` or `deconstruct_keys`.
    fn add_deconstruction(
        &mut self,
        tests: &mut Tests,
        subject: Evaluated,
        method: &str,
        keys: Option<OpRef>,
    ) -> Parsed<Evaluated> {
        let kept = match (tests.deconstructed.take(), keys) {
            (kept, None) => kept,
            _ => None,
        };
        let (arguments, parts) =
            ([&[self.held(subject)?], keys.as_slice()].concat(), kept.unwrap_or_else(|| self.temporary()));
        let found = self.set_local(parts, self.support(method, &arguments));
        let found = kept.map_or(found, |kept| self.ops.logical(OpCode::Or, self.get_local(kept), found));
        self.require(tests, found, &format!("%p does not respond to #{method}"), &[subject])?;
        Ok(Evaluated::Temporary(parts))
    }

    fn add_array(&mut self, tests: &mut Tests, elements: Nodes, subject: Evaluated) -> Parsed<()> {
        let array = self.add_deconstruction(tests, subject, "deconstruct", None)?;
        let length = self.ask(array, "length", &[]).map(|length| self.compute(tests, length))?;
        let splats: Vec<usize> =
            (0..elements.len()).filter(|index| matches!(elements[*index].kind, Kind::Splat { .. })).collect();
        let (fixed, is_open) = ((elements.len() - splats.len()) as i64, !splats.is_empty());
        let fits = self.ask(length, if is_open { ">=" } else { "==" }, &[self.ops.constant(fixed)])?;
        self.require(
            tests,
            fits,
            &format!("%p length mismatch (given %p, expected {fixed}{})", if is_open { "+" } else { "" }),
            &[array, length],
        )?;
        if splats.len() == 2 {
            return self.add_search(tests, elements, array, length);
        }
        for (index, element) in (0i64..).zip(elements) {
            let from_end =
                if splats.first().is_some_and(|splat| index > *splat as i64) { elements.len() as i64 } else { 0 };
            let (pattern, arguments) = match element.kind {
                Kind::Splat { expression: None } => continue,
                Kind::Splat { expression: Some(name) } => {
                    (name, vec![self.ops.constant(index), self.ask(length, "-", &[self.ops.constant(fixed)])?])
                }
                _ => (*element, vec![self.ops.constant(index - from_end)]),
            };
            self.ask(array, "[]", &arguments).and_then(|part| self.add_part(tests, pattern, part))?;
        }
        Ok(())
    }

    /// `[*, a, b, *]` tries each position in turn.
    fn add_search(&mut self, tests: &mut Tests, elements: Nodes, array: Evaluated, length: Evaluated) -> Parsed<()> {
        let (position, search, width) =
            (self.temporary(), self.region(RegionKind::Label, None), elements.len() as i64 - 2);
        let offset = |generator: &Self, by: i64| {
            generator.send("+", &[generator.get_local(position), generator.ops.constant(by)])
        };
        let mut here = Tests { all: Vec::new(), reason: None, deconstructed: None };
        for (index, element) in (0..width).zip(&elements[1..]) {
            self.ask(array, "[]", &[offset(self, index)]).and_then(|part| self.add_part(&mut here, element, part))?;
        }
        let advance = self.sequence(&[self.set_local(position, offset(self, 1)), self.go(OpCode::Restart, search)]);
        let step = self.ops.logical(OpCode::Or, self.join_tests(OpCode::And, here.all), advance);
        let cycle = self
            .ask(length, ">=", &[offset(self, width)])
            .map(|fits| self.labelled(search, in_void(self.ops.logical(OpCode::And, fits, step))))?;
        self.perform(tests, self.sequence(&[self.set_local(position, self.ops.constant(0)), cycle]));
        let was_found = self.ask(length, ">=", &[offset(self, width)])?;
        self.require(tests, was_found, "%p does not match to find pattern", &[array])?;
        for (splat, method, count) in [(elements[0], "take", 0), (elements[elements.len() - 1], "drop", width)] {
            if let Kind::Splat { expression: Some(name) } = splat.kind {
                self.ask(array, method, &[offset(self, count)]).and_then(|part| self.add_part(tests, name, part))?;
            }
        }
        Ok(())
    }

    fn add_hash(
        &mut self,
        tests: &mut Tests,
        elements: Nodes,
        rest: Option<Node>,
        subject: Evaluated,
        has_constant: bool,
    ) -> Parsed<()> {
        let pair =
            |element: &Node| if let Kind::Assoc { key, value } = element.kind { Some((key, value)) } else { None };
        let (keys, patterns): (Vec<Node>, Vec<Node>) = elements.iter().filter_map(pair).unzip();
        let is_closed =
            rest.map_or(keys.is_empty() && !has_constant, |rest| matches!(rest.kind, Kind::NoKeywordsParameter));
        let names = keys
            .iter()
            .filter_map(|key| if let Kind::Symbol { unescaped } = key.kind { Some(unescaped) } else { None });
        let names_rest = rest.is_some_and(|rest| !matches!(rest.kind, Kind::ImplicitRest)) && !is_closed;
        let wanted = (!names_rest && !keys.is_empty()).then(|| names.collect::<Vec<_>>());
        let wanted = self.ops.constant(wanted.into_value().frozen());
        let hash = self.add_deconstruction(tests, subject, "deconstruct_keys", Some(wanted))?;
        for (key, pattern) in keys.iter().zip(patterns) {
            let has_key = self.value(key).and_then(|key| self.ask(hash, "key?", &[key]))?;
            self.require(tests, has_key, "key not found: %p", &[Evaluated::Steady(key), hash])?;
            self.value(key)
                .and_then(|key| self.ask(hash, "[]", &[key]))
                .and_then(|part| self.add_part(tests, pattern, part))?;
        }
        if rest.is_none_or(|rest| matches!(rest.kind, Kind::ImplicitRest)) && !is_closed {
            return Ok(());
        }
        let names = keys.iter().map(|key| self.value(key)).collect::<Parsed<Vec<_>>>()?;
        let others = self.ask(hash, "except", &names).map(|others| self.compute(tests, others))?;
        match rest {
            Some(name) if !is_closed => self.add_pattern(tests, name, others),
            _ => {
                let message = if keys.is_empty() { "%p is not empty" } else { "rest of %p is not empty" };
                self.ask(others, "empty?", &[]).and_then(|is_empty| self.require(tests, is_empty, message, &[others]))
            }
        }
    }
}
