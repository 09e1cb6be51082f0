//! Where an instruction of either language finds a value, or puts one.

use crate::optree::{Flags, Home, Lexical, OpCode, OpRef};
use crate::value::ruby::FieldCache;
use crate::value::{Glob, Value};

#[derive(Clone, Copy)]
pub enum Operand {
    /// Popped if it is read. As a target, the result is pushed if the op's context wants it.
    Stack,
    /// A slot of the running frame. The name is for listings.
    Local {
        slot: u32,
        name: Option<&'static Lexical>,
    },
    Constant(&'static Value),
    /// One of the running closure's captures.
    Captured {
        index: u32,
        name: &'static Lexical,
    },
    /// A package variable.
    Global(&'static Glob),
    /// An element of `@_`.
    Argument(u32),
    /// A local of the Ruby scope this many levels out.
    Outer {
        level: u16,
        slot: u32,
    },
    /// An instance variable of `self`.
    Field(&'static FieldCache),
    /// The text of a Ruby string literal. A method that could keep or change it gets a copy.
    Literal(&'static Value),
}

impl Operand {
    pub fn slot(slot: u32) -> Operand {
        Operand::Local { slot, name: None }
    }

    pub fn lexical(name: &'static Lexical) -> Operand {
        match name.home {
            Home::Local(slot) => Operand::Local { slot, name: Some(name) },
            Home::Captured(index) => Operand::Captured { index, name },
        }
    }

    /// The operand for a constant, or for a Perl variable of any sigil.
    pub fn of(op: OpRef) -> Option<Operand> {
        match op.code() {
            OpCode::Const => op.constant().map(Operand::Constant),
            OpCode::PadSv | OpCode::PadAv | OpCode::PadHv => op.lexical().map(Operand::lexical),
            OpCode::Rv2Sv | OpCode::Rv2Av | OpCode::Rv2Hv if !op.has(Flags::INTRO) && op.kid(0).is(OpCode::Gv) => {
                op.kid(0).glob().map(Operand::Global)
            }
            _ => None,
        }
    }

    /// The operand for a constant or a scalar variable.
    pub fn of_scalar(op: OpRef) -> Option<Operand> {
        if matches!(op.code(), OpCode::Const | OpCode::PadSv | OpCode::Rv2Sv) { Operand::of(op) } else { None }
    }

    #[inline(always)]
    pub fn is_stack(&self) -> bool {
        matches!(self, Operand::Stack)
    }

    /// How many values reading it takes from the stack.
    #[inline(always)]
    pub fn taken(&self) -> usize {
        usize::from(self.is_stack())
    }

    #[inline(always)]
    pub fn local_slot(&self) -> Option<u32> {
        if let Operand::Local { slot, .. } = self { Some(*slot) } else { None }
    }

    #[inline(always)]
    pub fn constant(&self) -> Option<&'static Value> {
        if let Operand::Constant(value) = self { Some(value) } else { None }
    }

    #[inline(always)]
    pub fn glob(&self) -> Option<&'static Glob> {
        if let Operand::Global(glob) = self { Some(glob) } else { None }
    }

    #[inline(always)]
    pub fn field(&self) -> Option<&'static FieldCache> {
        if let Operand::Field(field) = self { Some(field) } else { None }
    }

    /// Where the lexical that it stands for is kept.
    #[inline(always)]
    pub fn home(&self) -> Option<Home> {
        match *self {
            Operand::Local { slot, .. } => Some(Home::Local(slot)),
            Operand::Captured { index, .. } => Some(Home::Captured(index)),
            _ => None,
        }
    }

    pub fn name(&self) -> Option<&'static Lexical> {
        match *self {
            Operand::Local { name, .. } => name,
            Operand::Captured { name, .. } => Some(name),
            _ => None,
        }
    }

    pub fn is_same_variable(&self, other: &Operand) -> bool {
        match (*self, *other) {
            (Operand::Global(one), Operand::Global(other)) => one.is(other),
            (Operand::Outer { level, slot }, Operand::Outer { level: other_level, slot: other_slot }) => {
                (level, slot) == (other_level, other_slot)
            }
            (Operand::Field(one), Operand::Field(other)) => one.name == other.name,
            _ => self.home().is_some() && self.home() == other.home(),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_operand_and_an_instruction_are_two_words_each() {
        assert_eq!(size_of::<super::Operand>(), 16);
        assert_eq!(size_of::<crate::optree::Instruction>(), 16);
    }
}
