//! Reading and writing each kind of variable, and the compiler's temporaries.

use std::cell::{Cell, RefCell};

use super::{Built, Generator};
use crate::front::ruby::Parsed;
use crate::front::ruby::locals::{BLOCK, Purpose, Variable};
use crate::front::ruby::nodes::{Kind, Node};
use crate::optree::Span;
use crate::optree::ruby::{ConstantSite, Local};
use crate::optree::{Detail, Flags, OpCode, OpRef};
use crate::runtime::ruby::Global;
use crate::value::ruby::{FieldCache, Symbol, sym};

/// A value that is computed once and used several times.
#[derive(Clone, Copy)]
pub(super) enum Evaluated {
    /// Building it again gives the same value.
    Steady(Node),
    Temporary(Local),
}

impl Generator {
    pub(super) fn local(&self, variable: &Variable) -> Local {
        variable.seen_from(self.scope.table)
    }

    pub(super) fn temporary(&mut self) -> Local {
        let slot = self.scope.next_temporary;
        (self.scope.next_temporary, self.scope.slot_count) = (slot + 1, self.scope.slot_count.max(slot + 1));
        Local {
            name: sym!("%temporary"),
            index: slot - self.scope.table.first_slot(),
            slot,
            level: 0,
            is_parameter: false,
            is_implicit: false,
        }
    }

    pub(super) fn self_object(&self) -> OpRef {
        self.ops.leaf(OpCode::PutSelf)
    }

    pub(super) fn get_local(&self, local: Local) -> OpRef {
        self.ops.leaf(OpCode::GetLocal).detailed(Detail::Local(self.keep(local)))
    }

    pub(super) fn set_local(&self, local: Local, value: OpRef) -> OpRef {
        self.ops.unary(OpCode::SetLocal, value).detailed(Detail::Local(self.keep(local)))
    }

    fn field(&self, name: Symbol) -> Detail {
        Detail::Field(self.keep(FieldCache::new(name)))
    }

    /// Whether `node` is a local that keeps its value while the node that is being built runs.
    fn is_steady_local(&self, node: Node) -> bool {
        let (Kind::LocalVariableRead { name } | Kind::ItLocalVariableRead { name }) = node.kind else { return false };
        // Another frame's local can also be assigned by that frame, unless it is never assigned at all.
        name.purpose != Purpose::Block
            && name.is_steady_in(Span {
                start: self.ops.span.start.saturating_sub(self.offset),
                end: self.ops.span.end - self.offset,
            })
            && (self.local(name).level == 0 || !name.is_ever_written())
    }

    /// The value of an operand that others follow.
    pub(super) fn operand(&mut self, node: Node) -> Built {
        let op = self.value(node)?;
        Ok(if self.is_steady_local(node) { op.flagged(Flags::UNCHANGING) } else { op })
    }

    /// Adds to `steps` whatever must run for the value to be ready.
    pub(super) fn hold(&mut self, node: Node, steps: &mut Vec<OpRef>) -> Parsed<Evaluated> {
        if self.is_steady_local(node)
            || matches!(node.kind, Kind::SelfObject | Kind::Integer { .. } | Kind::Symbol { .. })
        {
            return Ok(Evaluated::Steady(node));
        }
        self.value(node).map(|value| self.hold_op(value, steps))
    }

    pub(super) fn hold_op(&mut self, value: OpRef, steps: &mut Vec<OpRef>) -> Evaluated {
        let temporary = self.temporary();
        steps.push(self.set_local(temporary, value));
        Evaluated::Temporary(temporary)
    }

    pub(super) fn held(&mut self, held: Evaluated) -> Built {
        match held {
            Evaluated::Steady(node) => self.operand(node),
            Evaluated::Temporary(temporary) => Ok(self.get_local(temporary).flagged(Flags::UNCHANGING)),
        }
    }

    /// The block variable that `node` reads, if that may still hold a lent block.
    pub(super) fn lent_block(&self, node: Node) -> Option<&'static Variable> {
        let Kind::LocalVariableRead { name } = node.kind else { return None };
        (name.purpose == Purpose::Block && !name.is_ever_written() || name.name.name() == BLOCK).then_some(name)
    }

    /// A block as it is, for passing on, calling or testing.
    pub(super) fn raw_block(&self, block: Option<&Variable>) -> OpRef {
        block.map_or_else(|| self.nil(), |block| self.get_local(self.local(block)))
    }

    pub(super) fn get_global(&self, global: &'static Global) -> OpRef {
        self.ops.leaf(OpCode::GetGlobal).detailed(Detail::Global(global))
    }

    pub(super) fn set_global(&self, global: &'static Global, value: OpRef) -> OpRef {
        self.ops.unary(OpCode::SetGlobal, value).detailed(Detail::Global(global))
    }

    pub(super) fn get_constant(&self, module: Option<OpRef>, name: Symbol) -> OpRef {
        let site = self.keep(ConstantSite { name, cached_at: Cell::default(), value: RefCell::default() });
        self.ops.scalars(OpCode::GetConstant, module.as_slice()).detailed(Detail::ConstantName(site))
    }

    /// The module that a constant is in, and its name.
    pub(super) fn constant_home(&mut self, constant: Node) -> Parsed<(OpRef, Symbol)> {
        match constant.kind {
            Kind::ConstantPath { parent: Some(parent), name } => Ok((self.value(parent)?, name)),
            Kind::ConstantPath { name, .. } => Ok((self.ops.constant(self.state.core.object), name)),
            Kind::ConstantRead { name } => Ok((self.support("innermost", &[]), name)),
            _ => self.fail("expected a constant"),
        }
    }

    pub(super) fn variable(&mut self, node: Node) -> Built {
        Ok(match node.kind {
            _ if let Some(block) = self.lent_block(node) => {
                self.set_local(self.local(block), self.support("capture", &[self.raw_block(Some(block))]))
            }
            Kind::LocalVariableRead { name } | Kind::ItLocalVariableRead { name } => self.get_local(self.local(name)),
            Kind::InstanceVariableRead { name } => self.ops.leaf(OpCode::GetField).detailed(self.field(name)),
            Kind::ClassVariableRead { name } => self.support("class_variable", &[self.ops.constant(name)]),
            Kind::GlobalVariableRead { name } if name == sym!("$!") => self.support("exception", &[]),
            Kind::GlobalVariableRead { name } => self.get_global(self.state.global(name.name())),
            Kind::BackReferenceRead { name, last_match } if name == sym!("$_") => {
                self.get_local(self.local(last_match))
            }
            Kind::BackReferenceRead { name, last_match } => {
                let (last_match, part) = (self.get_local(self.local(last_match)), &name.name()[1..]);
                let part =
                    part.parse::<i64>().map_or_else(|_| self.ops.constant(name), |group| self.ops.constant(group));
                if name == sym!("$~") { last_match } else { self.support("match_part", &[last_match, part]) }
            }
            Kind::ConstantRead { name } if self.is_built_in && name == sym!("Perlite") => self.support_module(),
            Kind::ConstantRead { name } => self.get_constant(None, name),
            _ => self.constant_home(node).map(|(module, name)| self.get_constant(Some(module), name))?,
        })
    }

    /// Assigns to a variable. The op gives the value.
    pub(super) fn set_variable(&mut self, variable: Node, value: OpRef) -> Built {
        Ok(match variable.kind {
            Kind::LocalVariableRead { name } => self.set_local(self.local(name), value),
            Kind::BackReferenceRead { name, last_match } if name == sym!("$_") => {
                self.set_local(self.local(last_match), value)
            }
            Kind::BackReferenceRead { last_match, .. } => {
                self.set_local(self.local(last_match), self.support("match_or_nil", &[value]))
            }
            Kind::InstanceVariableRead { name } => self.ops.unary(OpCode::SetField, value).detailed(self.field(name)),
            Kind::ClassVariableRead { name } => self.support("set_class_variable", &[self.ops.constant(name), value]),
            Kind::GlobalVariableRead { name } => self.set_global(self.state.global(name.name()), value),
            _ => self
                .constant_home(variable)
                .map(|(module, name)| self.support("set_constant", &[module, self.ops.constant(name), value]))?,
        })
    }
}
