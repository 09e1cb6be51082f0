//! The match variables, which are views of the last match, and `pos`.

use super::{Match, span};
use crate::runtime::perl::magic::{self, ArrayMagic, HashMagic, ScalarMagic};
use crate::runtime::perl::operators::operand_text;
use crate::runtime::perl::taint;
use crate::runtime::perl::{convert, scalars};
use crate::runtime::{Flow, Host};
use crate::value::{Array, Glob, Marks, Position, Scalar, Str, Value};

/// Gives a new glob of `main` its match variables, if its name has any.
pub fn install(glob: &Glob) {
    let scalar = |view: Text| magic::attach_to_scalar(&glob.scalar(), view);
    let array = |view: Groups| magic::attach_to_array(&glob.array(), view);
    let hash = |view: Names| magic::attach_to_hash(&glob.hash(), view);
    match glob.name.bytes() {
        b"&" => scalar(Text::Group(0)),
        b"`" => scalar(Text::Before),
        b"'" => scalar(Text::After),
        b"\x0dATCH" => scalar(Text::Preserved(&Text::Group(0))),
        b"\x10REMATCH" => scalar(Text::Preserved(&Text::Before)),
        b"\x10OSTMATCH" => scalar(Text::Preserved(&Text::After)),
        b"\x0e" => scalar(Text::LastClosed),
        b"+" => _ = (scalar(Text::HighestGroup), array(Groups::Ends), hash(Names::First)),
        b"-" => _ = (array(Groups::Starts), hash(Names::All)),
        b"\x03APTURE" => _ = (array(Groups::Texts), hash(Names::First)),
        b"\x03APTURE_ALL" => hash(Names::All),
        name @ [b'1'..=b'9', ..] if name.iter().all(u8::is_ascii_digit) => {
            scalar(Text::Group(glob.name.to_string().parse().unwrap_or(usize::MAX)))
        }
        _ => {}
    }
}

impl Match {
    #[inline]
    fn value(&self, text: Option<Str>) -> Value {
        taint::tainted_if(self.is_tainted, text.into())
    }
    fn group_count(&self) -> usize {
        self.regex.pattern.syntax.facts.group_count
    }

    /// The number of the last group that took part, which may be the whole match.
    fn highest_group(&self) -> usize {
        (1..=self.group_count()).rev().find(|number| span(&self.spans, *number).is_some()).unwrap_or(0)
    }
}

enum Text {
    Group(usize),
    Before,
    After,
    HighestGroup,
    LastClosed,
    /// Defined only after a match with `/p`.
    Preserved(&'static Text),
}

impl Text {
    fn of(&self, last: &Match) -> Option<Str> {
        match self {
            Text::Group(number) => last.group(*number),
            Text::Before => Some(last.subject.slice(0..last.spans[0])),
            Text::After => Some(last.subject.slice(last.spans[1]..last.subject.len())),
            Text::HighestGroup => last.group(Some(last.highest_group()).filter(|number| *number > 0)?),
            Text::LastClosed => {
                let closed = last.regex.pattern.syntax.facts.closing_order.iter();
                last.group(*closed.max_by_key(|number| span(&last.spans, **number).map(|span| span.end))?)
            }
            Text::Preserved(text) => {
                if last.regex.pattern.syntax.facts.is_preserving {
                    text.of(last)
                } else {
                    None
                }
            }
        }
    }
}

impl ScalarMagic for Text {
    fn get(&self, host: &mut dyn Host) -> Flow<Value> {
        Ok(host.matches.last().map(|last| last.value(self.of(last))).into())
    }

    fn can_localize(&self) -> bool {
        false
    }
}

/// `@-`, `@+` and `@{^CAPTURE}`
enum Groups {
    Starts,
    Ends,
    Texts,
}

impl ArrayMagic for Groups {
    fn length(&self, host: &mut dyn Host) -> Flow<usize> {
        Ok(host.matches.last().map_or(0, |last| match self {
            Groups::Starts => last.highest_group() + 1,
            Groups::Ends => last.group_count() + 1,
            Groups::Texts => last.highest_group(),
        }))
    }

    fn fetch(&self, host: &mut dyn Host, index: i64) -> Flow<Value> {
        let index = usize::try_from(if index < 0 { index + self.length(host)? as i64 } else { index });
        let (Some(last), Ok(index)) = (host.matches.last(), index) else { return Ok(Value::Undef) };
        let offset = match self {
            Groups::Starts => span(&last.spans, index).map(|span| span.start),
            Groups::Ends => span(&last.spans, index).map(|span| span.end),
            Groups::Texts => return Ok(last.value(last.group(index + 1))),
        };
        let subject = last.subject.clone();
        Ok(offset.map(|offset| host.offsets.character_offset(&subject, offset)).into())
    }
}

/// `%+` and `%-`
#[derive(Clone, Copy)]
pub enum Names {
    /// The first group of each name that took part.
    First,
    All,
}

impl Names {
    pub fn value(self, host: &dyn Host, name: &Str) -> Option<Value> {
        let last = host.matches.last()?;
        let (_, numbers) = last.regex.pattern.syntax.facts.names.iter().find(|(known, _)| known == name)?;
        let mut groups = numbers.iter().map(|number| last.value(last.group(*number)));
        match self {
            Names::First => groups.find(Value::is_defined),
            Names::All => Some(Array::holding(groups.collect()).into()),
        }
    }

    pub fn keys(self, host: &dyn Host) -> Vec<Str> {
        let names = host.matches.last().into_iter().flat_map(|last| &last.regex.pattern.syntax.facts.names);
        names.map(|(name, _)| name.clone()).filter(|name| self.value(host, name).is_some()).collect()
    }
}

/// The class to which `%+` and `%-` seem to be tied, and what its objects hold for each.
const NAMES_CLASS: &str = "Tie::Hash::NamedCapture";
pub const NAMES_FLAGS: [i64; 2] = [0x100, 0x200];

impl HashMagic for Names {
    fn object(&self, host: &mut dyn Host) -> Option<Value> {
        let cell = Scalar::holding(NAMES_FLAGS[*self as usize].into());
        cell.header().set_class(host.symbols.class(&NAMES_CLASS.into()));
        Some(Value::ScalarRef(cell))
    }

    fn fetch(&self, host: &mut dyn Host, key: &Value) -> Flow<Value> {
        convert::text(host, key).map(|name| self.value(host, &name).into())
    }

    fn exists(&self, host: &mut dyn Host, key: &Value) -> Flow<bool> {
        convert::text(host, key).map(|name| self.value(host, &name).is_some())
    }

    fn next_key(&self, host: &mut dyn Host, previous: Option<&Value>) -> Flow<Option<Value>> {
        let mut keys = self.keys(host).into_iter();
        if let Some(previous) = previous.map(convert::plain_text) {
            keys.find(|key| *key == previous);
        }
        Ok(keys.next().map(Value::from))
    }
}

/// The cell that keeps the position of `variable`.
#[inline]
pub fn position_holder(host: &mut dyn Host, variable: Scalar) -> Flow<Scalar> {
    let magic = variable.header().has(Marks::MAGIC).then(|| magic::of_scalar(&variable)).flatten();
    Ok(magic.map_or(Ok(None), |magic| magic.created_element(host))?.unwrap_or(variable))
}

/// `pos` of a variable.
pub struct MatchPosition(pub Scalar);

impl MatchPosition {
    fn text(&self, host: &mut dyn Host) -> Flow<Str> {
        let value = scalars::get(host, &self.0)?;
        if value.is_defined() { operand_text(host, &value) } else { Ok(Str::default()) }
    }
}

impl ScalarMagic for MatchPosition {
    fn get(&self, host: &mut dyn Host) -> Flow<Value> {
        let Some(position) = self.0.position() else { return Ok(Value::Undef) };
        let text = self.text(host)?;
        Ok(host.offsets.character_offset(&text, position.offset).into())
    }

    fn set(&self, host: &mut dyn Host, value: Value) -> Flow<()> {
        let (mut position, text) = (None, self.text(host)?);
        if value.is_defined() {
            let index = convert::integer(host, &value)?;
            let index = if index < 0 { index + host.offsets.length(&text) as i64 } else { index };
            position = Some(Position {
                offset: host.offsets.byte_offset(&text, index.max(0) as usize),
                after_empty_match: false,
            });
        }
        self.0.set_position(position);
        Ok(())
    }

    fn is_lvalue(&self) -> bool {
        true
    }
}
