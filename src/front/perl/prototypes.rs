//! Prototypes: how they change the parsing of a call, and the context of each argument.
//!
//! Built-in functions have prototypes too, so their calls are read by the same code.

use super::Parser;
use super::expressions::Precedence;
use super::tokens::Rule;
use crate::optree::context::in_scalar;
use crate::optree::{Flags, OpCode, OpRef};
use crate::runtime::Flow;

#[derive(Clone, PartialEq, Eq)]
pub enum Slot {
    /// `$`
    Scalar,
    /// `_`: a scalar that defaults to `$_`.
    Topic,
    /// `@` or `%`: all that is left.
    Rest,
    /// `&`
    Code,
    /// `*`
    Handle,
    /// `+`: an array or hash by reference, or else a scalar.
    Flexible,
    /// `\@` or `\[$@%]`: a variable with one of these sigils, by reference.
    Reference(Vec<u8>),
}

pub struct Prototype {
    pub slots: Vec<Slot>,
    pub required: usize,
    /// Something other than `;` or a list follows a `_`.
    pub is_malformed: bool,
    /// A final `;` makes a call parse as a list, even with one slot.
    is_list_operator: bool,
}

impl Prototype {
    pub fn parse(text: &[u8]) -> Prototype {
        let mut characters = text.iter().copied().filter(|byte| !byte.is_ascii_whitespace());
        let (mut slots, mut required) = (Vec::new(), None);
        while let Some(character) = characters.next() {
            let follows_semicolon = required == Some(slots.len());
            slots.push(match character {
                b';' => {
                    required.get_or_insert(slots.len());
                    continue;
                }
                b'_' if !follows_semicolon => Slot::Topic,
                b'@' | b'%' => Slot::Rest,
                b'&' => Slot::Code,
                b'*' => Slot::Handle,
                b'+' => Slot::Flexible,
                b'\\' => match characters.next() {
                    Some(b'[') => Slot::Reference(characters.by_ref().take_while(|sigil| *sigil != b']').collect()),
                    sigil => Slot::Reference(Vec::from_iter(sigil)),
                },
                _ => Slot::Scalar,
            });
        }
        let before_defaults = slots.iter().take_while(|slot| !matches!(slot, Slot::Topic | Slot::Rest)).count();
        Prototype {
            required: required.unwrap_or(usize::MAX).min(before_defaults),
            slots,
            is_malformed: text.windows(2).any(|pair| pair[0] == b'_' && !b";@% ".contains(&pair[1])),
            is_list_operator: text.ends_with(b";"),
        }
    }

    pub fn is_unary(&self) -> bool {
        !self.is_list_operator && matches!(self.slots.as_slice(), [only] if !matches!(only, Slot::Rest | Slot::Code))
    }

    /// The slot for the argument at `index`.
    pub fn slot(&self, index: usize) -> Option<&Slot> {
        self.slots.iter().take(index).find(|slot| **slot == Slot::Rest).or(self.slots.get(index))
    }
}

fn may_be_code(op: OpRef) -> bool {
    match op.code() {
        OpCode::Reference => matches!(op.kid(0).code(), OpCode::AnonCode | OpCode::Rv2Cv),
        code => !matches!(
            code,
            OpCode::Const | OpCode::PadAv | OpCode::Rv2Av | OpCode::AnonHash | OpCode::AnonList | OpCode::List
        ),
    }
}

/// The sigil under which `op` can be passed by reference.
pub fn sigil_of(op: OpRef) -> Option<u8> {
    use OpCode::*;
    match op.code() {
        PadAv | Rv2Av => Some(b'@'),
        PadHv | Rv2Hv => Some(b'%'),
        Rv2Gv => Some(b'*'),
        EnterSub if op.has(Flags::SHARES_ARGUMENTS) => Some(b'&'),

        PadSv | Rv2Sv | ArrayElement | HashElement | Assign | Substr | Vec | Pos | LastIndex | EnterSub | Null => {
            Some(b'$')
        }
        _ => None,
    }
}

impl Parser<'_> {
    pub(super) fn prototyped_arguments(&mut self, prototype: &Prototype) -> Flow<Vec<OpRef>> {
        if prototype.slots.is_empty() {
            return self.call_arguments().map(Option::unwrap_or_default);
        }
        if prototype.slots[0] == Slot::Code && self.source.upcoming().starts_with('{') {
            let mut arguments = vec![self.block_sub()?];

            arguments.extend(Self::items_of(
                self.term_follows(Rule::want_term)?.then(|| self.operand(Precedence::Comma)).transpose()?,
            ));
            return Ok(arguments);
        }
        if prototype.is_unary() { self.unary_arguments() } else { self.list_arguments() }
    }

    /// Supplies `$_` where it is the default, and checks the number of arguments.
    pub(super) fn complete_arguments(&mut self, prototype: &Prototype, name: &str, arguments: &mut Vec<OpRef>) {
        if prototype.slot(arguments.len()) == Some(&Slot::Topic) {
            arguments.push(self.topic());
        }
        if arguments.len() < prototype.required {
            self.error_in_call(format_args!("Not enough arguments for {name}"));
        } else if !arguments.is_empty() && prototype.slot(arguments.len() - 1).is_none() {
            self.error_in_call(format_args!("Too many arguments for {name}"));
        }
    }

    pub(super) fn fit_to_sub(&mut self, prototype: &Prototype, name: &str, mut arguments: Vec<OpRef>) -> Vec<OpRef> {
        self.complete_arguments(prototype, name, &mut arguments);
        let fit = |(index, argument): (usize, OpRef)| match prototype.slot(index) {
            None | Some(Slot::Rest) => argument,
            Some(Slot::Reference(sigils)) => self.by_reference(name, index, sigils, argument),
            Some(Slot::Flexible) if Self::is_aggregate(argument) => self.referenced_if_aggregate(argument),
            Some(Slot::Handle) if argument.is(OpCode::Rv2Gv) => self.reference(argument),
            Some(Slot::Handle) => self.one_value(argument.unflagged(Flags::BARE)),
            Some(Slot::Code) if !may_be_code(argument) => {
                self.wrong_type(name, index, if index == 0 { "block or sub {}" } else { "sub {}" }, argument)
            }
            Some(_) => self.one_value(argument),
        };
        arguments.into_iter().enumerate().map(fit).collect()
    }

    /// Keeps `op` in scalar context, whatever context is then given to the result.
    pub(super) fn one_value(&self, op: OpRef) -> OpRef {
        if op.is(OpCode::Const) { op } else { self.build.unary(OpCode::Scalar, in_scalar(op)).flagged(Flags::IMPLIED) }
    }

    pub(super) fn by_reference(&mut self, name: &str, index: usize, sigils: &[u8], argument: OpRef) -> OpRef {
        if sigil_of(argument).is_some_and(|sigil| sigils.contains(&sigil)) {
            let reference = self.reference_to_choice(argument);
            return if reference.is(OpCode::Reference) { reference } else { self.one_value(reference) };
        }
        let wanted = match sigils {
            b"@" => "array".into(),
            b"%" => "hash".into(),
            b"$" => "scalar".into(),
            b"&" => "subroutine".into(),
            b"*" => "symbol".into(),
            b"%@" => "hash or array".into(),
            _ => format!("one of {}", String::from_utf8_lossy(sigils)),
        };
        self.wrong_type(name, index, &wanted, argument)
    }

    fn wrong_type(&mut self, name: &str, index: usize, wanted: &str, argument: OpRef) -> OpRef {
        let found = argument.code().wording();
        self.error_in_call(format_args!("Type of arg {} to {name} must be {wanted} (not {found})", index + 1));
        argument
    }
}
