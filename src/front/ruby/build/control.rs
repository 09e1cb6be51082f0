//! Conditionals, loops, jumps and exceptions.
//!
//! ```text
//! while test; body; end        label A { if test { label B { body }; restart A } }
//! begin body; ensure last      caught = attempt { body }; handler { last }; rethrow caught
//! begin body; rescue E; fix    label R { caught = attempt { body }; if caught { handler { if E === caught ... } } }
//! ```
//!
//! A jump leaves nothing on the stack, so a value that it carries goes through a temporary.

use super::variables::Evaluated;
use super::{Built, Generator};
use crate::front::ruby::Parsed;
use crate::front::ruby::locals::Variable;
use crate::front::ruby::nodes::{Kind, Node, Nodes};
use crate::optree::context::in_void;
use crate::optree::ruby::SINGLETON_CLASS;
use crate::optree::ruby::{Local, ScopeKind};
use crate::optree::{Detail, OpCode, OpRef, Region, RegionKind};
use crate::runtime::Want;
use crate::runtime::ruby::Error;

#[derive(Clone, Copy)]
pub(super) struct Loop {
    whole: &'static Region,
    body: &'static Region,
    result: Option<Local>,
}

/// When a loop first tests its condition.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FirstTest {
    BeforeBody,
    /// `begin ... end while condition`
    AfterBody,
}

/// When a body runs: as under `if` and `while`, or as under `unless` and `until`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RunsWhen {
    IfTrue,
    IfFalse,
}

impl Generator {
    pub(super) fn region(&self, kind: RegionKind, variable: Option<Local>) -> &'static Region {
        self.keep(Region::new(kind, variable.iter().map(|variable| variable.slot).collect()))
    }

    pub(super) fn labelled(&self, region: &'static Region, body: OpRef) -> OpRef {
        self.ops.op(OpCode::Label, &[body]).detailed(Detail::Region(region))
    }

    pub(super) fn go(&self, code: OpCode, region: &'static Region) -> OpRef {
        self.ops.leaf(code).detailed(Detail::Region(region))
    }

    /// Runs `body`, and gives what it was left by, or `nil`.
    pub(super) fn attempt(&self, kind: RegionKind, body: OpRef) -> OpRef {
        self.ops.op(OpCode::Attempt, &[in_void(body)]).detailed(Detail::Region(self.region(kind, None)))
    }

    /// A value of which only the truth matters, or a block that is only passed on.
    pub(super) fn condition(&mut self, node: Node) -> Built {
        if let Some(block) = self.lent_block(node) { Ok(self.raw_block(Some(block))) } else { self.value(node) }
    }

    pub(super) fn truth_of(&self, condition: OpRef) -> OpRef {
        self.ops.conditional(condition, self.ops.constant(true), self.ops.constant(false))
    }

    pub(super) fn logical(&mut self, code: OpCode, left: Node, right: Node, want: Want) -> Built {
        // A false block is `nil`, and so safe to give.
        let left = if code == OpCode::And { self.condition(left) } else { self.value(left) }?;
        self.node(right, want).map(|right| self.ops.logical(code, left, right))
    }

    pub(super) fn branch(
        &mut self,
        sense: RunsWhen,
        condition: Node,
        body: Node,
        rest: Option<Node>,
        want: Want,
    ) -> Built {
        let (condition, body, rest) = (self.condition(condition)?, self.node(body, want)?, self.optional(rest, want)?);
        Ok(match sense {
            RunsWhen::IfTrue => self.ops.conditional(condition, body, rest),
            RunsWhen::IfFalse => self.ops.conditional(condition, rest, body),
        })
    }

    pub(super) fn flip_flop(&mut self, left: Node, right: Node, is_exclusive: bool, state: &Variable) -> Built {
        let (state, left, right) = (self.local(state), self.value(left)?, self.value(right)?);
        let set = |truth: bool| self.set_local(state, self.ops.constant(truth));
        let go_on = self.sequence(&[self.ops.logical(OpCode::And, right, set(false)), self.ops.constant(true)]);
        let turn_on = self.ops.logical(OpCode::And, left, set(true));
        Ok(match is_exclusive {
            true => self.ops.conditional(self.get_local(state), go_on, turn_on),
            false => self.ops.logical(OpCode::And, self.ops.logical(OpCode::Or, self.get_local(state), turn_on), go_on),
        })
    }

    /// The temporary for a value that is wanted.
    fn result_for(&mut self, want: Want) -> Option<Local> {
        (want != Want::Void).then(|| self.temporary())
    }

    fn giving(&self, result: Option<Local>, value: OpRef) -> OpRef {
        in_void(result.map_or(value, |result| self.set_local(result, value)))
    }

    fn giving_result(&mut self, result: Option<Local>, node: Option<Node>) -> Built {
        self.optional(node, if result.is_some() { Want::Scalar } else { Want::Void })
            .map(|value| self.giving(result, value))
    }

    fn ending_with(&self, result: Option<Local>, steps: &[OpRef]) -> OpRef {
        self.sequence(&[steps, &[result.map_or_else(|| self.nil(), |result| self.get_local(result))]].concat())
    }

    pub(super) fn repetition(
        &mut self,
        sense: RunsWhen,
        condition: Node,
        body: Node,
        first_test: FirstTest,
        want: Want,
    ) -> Built {
        let (whole, pass, result) =
            (self.region(RegionKind::Label, None), self.region(RegionKind::Label, None), self.result_for(want));
        self.scope.loops.push(Loop { whole, body: pass, result });
        let (condition, body) = (self.condition(condition)?, self.effect(body).map(|body| self.labelled(pass, body))?);
        self.scope.loops.pop();
        let (again, code) =
            (self.go(OpCode::Restart, whole), if sense == RunsWhen::IfTrue { OpCode::And } else { OpCode::Or });
        let cycle = match first_test {
            FirstTest::AfterBody => self.sequence(&[body, self.ops.logical(code, condition, again)]),
            FirstTest::BeforeBody => self.ops.logical(code, condition, self.sequence(&[body, again])),
        };
        let cycle = self.sequence(&[cycle, self.giving(result, self.nil())]);
        Ok(self.ending_with(result, &[self.labelled(whole, in_void(cycle))]))
    }

    pub(super) fn jump(&mut self, jump: Kind) -> Built {
        let (innermost, kind) = (self.scope.loops.last().copied(), self.scope.table.kind);
        let (code, value) = match (jump, innermost) {
            (Kind::Break { value }, Some(Loop { whole, result, .. })) => {
                return self
                    .giving_result(result, value)
                    .map(|value| self.sequence(&[value, self.go(OpCode::ExitLabel, whole)]));
            }
            (Kind::Next { value }, Some(Loop { body, .. })) => {
                return self
                    .giving_result(None, value)
                    .map(|value| self.sequence(&[value, self.go(OpCode::ExitLabel, body)]));
            }
            (Kind::Redo, Some(Loop { body, .. })) => return Ok(self.go(OpCode::Restart, body)),
            (Kind::Redo, _) if kind == ScopeKind::Block => {
                self.scope.redo = self.scope.redo.or_else(|| Some(self.region(RegionKind::Label, None)));
                return Ok(self.scope.redo.map_or(self.nil(), |body| self.go(OpCode::Restart, body)));
            }
            (Kind::Retry, _) if let Some(attempt) = self.scope.retry => return Ok(self.go(OpCode::Restart, attempt)),
            (Kind::Break { value }, _) if kind == ScopeKind::Block => (OpCode::ThrowBreak, value),
            (Kind::Next { value }, _) if kind == ScopeKind::Block => (OpCode::LeaveFrame, value),
            (Kind::Return { value }, _) if kind.is_open() || self.scope.name.name() == SINGLETON_CLASS => {
                (OpCode::ThrowReturn, value)
            }
            (Kind::Return { value }, _) if kind != ScopeKind::Class => (OpCode::LeaveFrame, value),
            _ => return self.fail(&format!("Invalid {}", jump.describe().0.to_lowercase())),
        };
        self.optional(value, Want::Scalar).map(|value| self.ops.unary(code, value))
    }

    /// The first of several tests that holds decides.
    pub(super) fn if_chain(&self, branches: Vec<(OpRef, OpRef)>, otherwise: OpRef) -> OpRef {
        branches.into_iter().rfold(otherwise, |otherwise, (test, then)| self.ops.conditional(test, then, otherwise))
    }

    pub(super) fn join_tests(&self, code: OpCode, tests: Vec<OpRef>) -> OpRef {
        tests
            .into_iter()
            .reduce(|left, right| self.ops.logical(code, left, right))
            .unwrap_or_else(|| self.ops.constant(code == OpCode::And))
    }

    pub(super) fn case(&mut self, subject: Option<Node>, clauses: Nodes, otherwise: Option<Node>, want: Want) -> Built {
        let (mut steps, mut branches) = (Vec::new(), Vec::new());
        let subject = subject.map(|subject| self.hold(subject, &mut steps)).transpose()?;
        for clause in clauses {
            let Kind::When { conditions, statements } = clause.kind else { continue };
            let tests = conditions.iter().map(|condition| self.case_test(condition, subject)).collect::<Parsed<_>>()?;
            branches.push((self.join_tests(OpCode::Or, tests), self.node(statements, want)?));
        }
        steps.push(self.optional(otherwise, want).map(|otherwise| self.if_chain(branches, otherwise))?);
        Ok(self.sequence(&steps))
    }

    fn case_test(&mut self, condition: Node, subject: Option<Evaluated>) -> Built {
        let is_splat = matches!(condition.kind, Kind::Splat { .. });
        let mut operands = vec![if is_splat { self.array(&[condition]) } else { self.read_only(condition) }?];
        operands.extend(subject.map(|subject| self.held(subject)).transpose()?);
        Ok(match operands[..] {
            _ if is_splat => self.support("any_case", &operands),
            [test] => test,
            _ => self.send("===", &operands),
        })
    }

    pub(super) fn begin(
        &mut self,
        body: Node,
        rescues: Nodes,
        otherwise: Option<Node>,
        last: Option<Node>,
        want: Want,
    ) -> Built {
        if rescues.is_empty() && last.is_none() {
            return self.node(body, want);
        }
        let result = self.result_for(want);
        let body = if rescues.is_empty() {
            self.giving_result(result, Some(body))
        } else {
            self.rescuing(body, rescues, otherwise, result)
        }?;
        let Some(last) = last else { return Ok(self.ending_with(result, &[body])) };
        let caught = self.temporary();
        let last = self.effect(last).map(|last| self.labelled(self.region(RegionKind::Handler, Some(caught)), last))?;
        let (attempt, rethrow) =
            (self.attempt(RegionKind::Ensured, body), self.ops.unary(OpCode::Rethrow, self.get_local(caught)));
        Ok(self.ending_with(result, &[self.set_local(caught, attempt), last, rethrow]))
    }

    fn rescuing(&mut self, body: Node, clauses: Nodes, otherwise: Option<Node>, result: Option<Local>) -> Built {
        let (whole, caught, mut branches) = (self.region(RegionKind::Label, None), self.temporary(), Vec::new());
        let attempt = self
            .giving_result(result, Some(body))
            .map(|body| self.set_local(caught, self.attempt(RegionKind::Rescued, body)))?;
        let outer_retry = self.scope.retry.replace(whole);
        for clause in clauses {
            let Kind::Rescue { exceptions, reference, statements } = clause.kind else { continue };
            let mut classes = exceptions.iter().map(|class| self.array(&[class])).collect::<Parsed<Vec<_>>>()?;
            classes.extend(
                exceptions
                    .is_empty()
                    .then(|| self.new_array(&[self.ops.constant(self.state.error_class(Error::Standard))])),
            );
            let tests = classes
                .into_iter()
                .map(|classes| self.support("rescues", &[classes, self.get_local(caught)]))
                .collect();
            let mut steps =
                Vec::from_iter(reference.map(|target| self.assign_to(target, self.get_local(caught))).transpose()?);
            steps.push(self.giving_result(result, Some(statements))?);
            branches.push((self.join_tests(OpCode::Or, tests), self.sequence(&steps)));
        }
        self.scope.retry = outer_retry;
        let handlers = in_void(self.if_chain(branches, self.ops.unary(OpCode::Rethrow, self.get_local(caught))));
        let handlers = self.labelled(self.region(RegionKind::Handler, Some(caught)), handlers);
        let else_result = if otherwise.is_some() { result } else { None };
        let otherwise = self.giving_result(else_result, otherwise)?;
        Ok(self.labelled(whole, in_void(self.ops.conditional(attempt, handlers, otherwise))))
    }
}
