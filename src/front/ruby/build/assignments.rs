//! Assignment in all its forms. The receiver and the subscripts of a target are evaluated once, and first.

use super::calls::{Message, is_plain_list};
use super::variables::Evaluated;
use super::{Built, Generator};
use crate::front::ruby::Parsed;
use crate::front::ruby::locals::Variable;
use crate::front::ruby::nodes::{Form, Kind, Node, Nodes};
use crate::optree::ruby::{Calling, Expansion};
use crate::optree::{Detail, OpCode, OpRef, descend};
use crate::runtime::Want;
use crate::value::ruby::Symbol;

/// A target whose parts have been evaluated.
enum EvaluatedTarget {
    Variable(Node),
    Constant(Evaluated, Symbol),
    /// With `is_spread`, the one argument is an array of them all.
    Attribute {
        receiver: Evaluated,
        name: Symbol,
        arguments: Vec<Evaluated>,
        is_spread: bool,
        calling: Calling,
    },
    /// The parts, and which of them is the splat.
    Several(Vec<EvaluatedTarget>, Option<usize>),
    /// A splat without a name.
    Nowhere,
}

impl Generator {
    fn place(&mut self, target: Node, steps: &mut Vec<OpRef>) -> Parsed<EvaluatedTarget> {
        Ok(match target.kind {
            Kind::Call { receiver: Some(object), name, arguments, .. } => {
                let (receiver, is_spread) = (self.hold(object, steps)?, !is_plain_list(arguments));
                let arguments = match is_spread {
                    true => vec![self.array(arguments).map(|all| self.hold_op(all, steps))?],
                    false => arguments.iter().map(|argument| self.hold(argument, steps)).collect::<Parsed<_>>()?,
                };
                EvaluatedTarget::Attribute {
                    receiver,
                    name,
                    arguments,
                    is_spread,
                    calling: Message::calling_on(object),
                }
            }
            Kind::ConstantPath { parent: Some(parent), name } => {
                EvaluatedTarget::Constant(self.hold(parent, steps)?, name)
            }
            Kind::MultiTarget { targets } => {
                let parts = descend(|| targets.iter().map(|part| self.place(part, steps)).collect::<Parsed<_>>())?;
                EvaluatedTarget::Several(parts, targets.iter().position(|part| matches!(part.kind, Kind::Splat { .. })))
            }
            Kind::Splat { expression: Some(target) } => self.place(target, steps)?,
            Kind::Splat { .. } => EvaluatedTarget::Nowhere,
            _ => EvaluatedTarget::Variable(target),
        })
    }

    /// Calls an attribute's reader, or with a value its writer.
    fn access(&mut self, place: &EvaluatedTarget, value: Option<OpRef>) -> Built {
        let EvaluatedTarget::Attribute { receiver, name, arguments, is_spread, calling } = place else {
            return Ok(self.nil());
        };
        let mut operands =
            std::iter::once(receiver).chain(arguments).map(|held| self.held(*held)).collect::<Parsed<Vec<_>>>()?;
        match value {
            Some(value) if *is_spread => {
                operands[1] =
                    self.spread_into(self.spread_into(self.new_array(&[]), operands[1]), self.new_array(&[value]))
            }
            _ => operands.extend(value),
        }
        let name = if value.is_some() { Symbol::new(&format!("{name}=")) } else { *name };
        Ok(self.send_message(Message { is_spread: *is_spread, ..Message::new(name, *calling, operands) }))
    }

    fn read(&mut self, place: &EvaluatedTarget) -> Built {
        match place {
            EvaluatedTarget::Variable(variable) => self.value(variable),
            EvaluatedTarget::Constant(module, name) => {
                self.held(*module).map(|module| self.get_constant(Some(module), *name))
            }
            _ => self.access(place, None),
        }
    }

    fn store(&mut self, place: &EvaluatedTarget, value: OpRef, want: Want) -> Built {
        let mut steps = Vec::new();
        match place {
            EvaluatedTarget::Variable(variable) => return self.set_variable(variable, value),
            EvaluatedTarget::Constant(module, name) => {
                return self
                    .held(*module)
                    .map(|module| self.support("set_constant", &[module, self.ops.constant(*name), value]));
            }
            EvaluatedTarget::Nowhere => return Ok(value),
            _ if want != Want::Void => {
                let held = self.hold_op(value, &mut steps);
                let value = self.held(held)?;
                steps.extend([self.store(place, value, Want::Void)?, self.held(held)?]);
            }
            EvaluatedTarget::Attribute { .. } => return self.access(place, Some(value)),
            EvaluatedTarget::Several(parts, splat) => {
                let (first_slot, leading, trailing) =
                    (self.scope.next_temporary, splat.unwrap_or(parts.len()), splat.map(|at| parts.len() - at - 1));
                let temporaries: Vec<_> = parts.iter().map(|_| self.temporary()).collect();
                steps.push(
                    self.ops.unary(OpCode::ExpandArray, value).detailed(Detail::Expansion(self.keep(Expansion {
                        first_slot,
                        leading,
                        trailing,
                    }))),
                );
                for (part, temporary) in parts.iter().zip(temporaries) {
                    steps.push(descend(|| self.store(part, self.get_local(temporary), Want::Void))?);
                }
            }
        }
        Ok(self.sequence(&steps))
    }

    /// Assigns a value that running the target's parts cannot change. The op's own value means nothing.
    pub(super) fn assign_to(&mut self, target: Node, value: OpRef) -> Built {
        self.updating(target, |generator, place| generator.store(place, value, Want::Void))
    }

    /// Evaluates the target's parts, and then `update`, unless the target is reached through `nil&.`.
    fn updating(&mut self, target: Node, update: impl FnOnce(&mut Self, &EvaluatedTarget) -> Built) -> Built {
        let mut steps = Vec::new();
        let place = self.place(target, &mut steps)?;
        let update = update(self, &place)?;
        steps.push(match (target.kind, place) {
            (Kind::Call { form: Form::SafeNavigation, .. }, EvaluatedTarget::Attribute { receiver, .. }) => {
                self.unless_nil(receiver, update)?
            }
            _ => update,
        });
        Ok(self.sequence(&steps))
    }

    pub(super) fn write(&mut self, target: Node, value: Node, want: Want) -> Built {
        match (target.kind, value.kind, want) {
            // The operands are in the right order as they stand.
            (Kind::Call { receiver, name, arguments, form: Form::Ordinary, .. }, _, Want::Void)
                if !matches!(value.kind, Kind::KeywordHash { .. }) =>
            {
                self.call(
                    receiver,
                    Symbol::new(&format!("{name}=")),
                    &[arguments, &[value]].concat(),
                    None,
                    Form::Ordinary,
                )
            }
            (Kind::MultiTarget { targets }, Kind::Array { elements }, Want::Void)
                if targets.len() == elements.len() && is_plain_list(targets) && is_plain_list(elements) =>
            {
                self.updating(target, |generator, place| generator.store_each(place, elements))
            }
            _ => self.updating(target, |generator, place| {
                generator.value(value).and_then(|value| generator.store(place, value, want))
            }),
        }
    }

    /// `a, b = b, a` needs no array.
    fn store_each(&mut self, place: &EvaluatedTarget, values: Nodes) -> Built {
        let (EvaluatedTarget::Several(parts, _), mut steps) = (place, Vec::new()) else { return Ok(self.nil()) };
        let values = values.iter().map(|value| self.hold(value, &mut steps)).collect::<Parsed<Vec<_>>>()?;
        for (part, value) in parts.iter().zip(values) {
            steps.push(self.held(value).and_then(|value| self.store(part, value, Want::Void))?);
        }
        Ok(self.sequence(&steps))
    }

    pub(super) fn operator_write(&mut self, target: Node, operator: Symbol, value: Node, want: Want) -> Built {
        self.updating(target, |generator, place| {
            // The assignment itself comes too late to change its own left operand.
            let whole = generator.ops.span;
            generator.move_to(value);
            let old = if let EvaluatedTarget::Variable(variable) = place {
                generator.operand(variable)
            } else {
                generator.read(place)
            };
            generator.ops.span = whole;
            let operands = vec![old?, generator.value(value)?];
            generator.store(
                place,
                generator.send_message(Message::new(operator, Calling::WithReceiver, operands)),
                want,
            )
        })
    }

    pub(super) fn logical_write(&mut self, code: OpCode, target: Node, value: Node, want: Want) -> Built {
        self.updating(target, |generator, place| {
            let must_exist = matches!(
                target.kind,
                Kind::ConstantRead { .. } | Kind::ConstantPath { .. } | Kind::ClassVariableRead { .. }
            );
            let exists = match place {
                _ if !must_exist || code == OpCode::And => None,
                EvaluatedTarget::Constant(module, name) => Some(
                    generator
                        .held(*module)
                        .map(|module| generator.support("has_constant", &[generator.ops.constant(*name), module]))?,
                ),
                _ => Some(generator.defined(target)?),
            };
            let old = generator.read(place)?;
            let store = generator.value(value).and_then(|value| generator.store(place, value, want))?;
            Ok(generator.ops.logical(
                code,
                exists.map_or(old, |exists| generator.ops.logical(OpCode::And, exists, old)),
                store,
            ))
        })
    }

    /// A match that assigns its named groups to locals.
    pub(super) fn match_write(&mut self, call: Node, last_match: &Variable, targets: Nodes) -> Built {
        let mut steps = Vec::new();
        let result = self.hold(call, &mut steps)?;
        for target in targets {
            let Kind::LocalVariableRead { name } = target.kind else { continue };
            let group =
                self.support("match_part", &[self.get_local(self.local(last_match)), self.ops.constant(name.name)]);
            steps.push(self.set_variable(target, group)?);
        }
        steps.push(self.held(result)?);
        Ok(self.sequence(&steps))
    }
}
