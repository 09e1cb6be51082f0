//! `formline`: fills the fields of a picture with values.

use smallvec::SmallVec;

use super::picture::{Alignment, Field, Line, Part, Picture};
use super::{Variable, replace_accumulator, variable};
use crate::runtime::perl::errors::fail;
use crate::runtime::perl::text::floats;
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{convert, scalars};
use crate::runtime::{Flow, Host, Want};
use crate::value::{Str, Value};

const SPACE: u32 = b' ' as u32;
const NEWLINE: u32 = b'\n' as u32;
const RETURN: u32 = b'\r' as u32;

fn is_space(code: u32) -> bool {
    matches!(code, 9..=13 | SPACE)
}

fn is_control(code: u32) -> bool {
    matches!(code, ..SPACE | 0x7F)
}

/// The first value is the picture.
pub fn formline(host: &mut dyn Host, arguments: &[Value], _: Want) -> Flow<Vec<Value>> {
    let picture = Picture::read(&convert::text(host, arguments.first().unwrap_or(Value::UNDEF))?);
    check_ending(host, &picture)?;
    let mut values = arguments.get(1..).unwrap_or_default();
    for line in &picture.0 {
        let mut filled = fill_line(host, line, values)?;
        while line.repeats && filled.has_content {
            if !filled.has_consumed {
                fail!(host, "Repeated format line will never terminate (~~ and @<)");
            }
            filled = fill_line(host, line, values)?;
        }
        values = values.get(line.fields().count()..).unwrap_or_default();
    }
    Ok(vec![Value::True])
}

/// Fills a picture of one line, once. Returns whether any field had content.
pub fn fill(host: &mut dyn Host, picture: &Picture, values: &[Value]) -> Flow<bool> {
    check_ending(host, picture)?;
    picture.0.first().map_or(Ok(false), |line| Ok(fill_line(host, line, values)?.has_content))
}

fn check_ending(host: &mut dyn Host, picture: &Picture) -> Flow<()> {
    if picture.repeats_for_ever() {
        fail!(host, "Repeated format line will never terminate (~~ and @#)");
    }
    Ok(())
}

#[derive(Default)]
struct Filled {
    text: Vec<u32>,
    is_wide: bool,
    has_content: bool,
    has_consumed: bool,
    /// The spaces after a field, which are written only if something follows them.
    owed_spaces: usize,
}

fn fill_line(host: &mut dyn Host, line: &Line, mut values: &[Value]) -> Flow<Filled> {
    let mut filled = Filled { text: Vec::with_capacity(128), ..Filled::default() };
    for part in &line.parts {
        filled.flush_spaces();
        match part {
            Part::Literal(text) => {
                filled.is_wide |= text.is_wide();
                filled.text.extend(text.characters());
            }
            Part::Field { kind, consumes } => {
                if values.is_empty() {
                    warnings::warn(host, Category::Syntax, "Not enough format arguments")?;
                }
                filled.field(host, *kind, *consumes, values.split_off_first().unwrap_or(const { &Value::False }))?;
            }
        }
    }
    if line.has_newline {
        while filled.text.pop_if(|last| *last == SPACE).is_some() {}
        filled.text.push(NEWLINE);
    }
    if filled.has_content || !line.is_optional {
        let mut all = replace_accumulator(host, Str::default())?;
        all.push_stored(b"", filled.is_wide);
        all.push_characters(&filled.text);
        replace_accumulator(host, all)?;
    }
    Ok(filled)
}

impl Filled {
    fn flush_spaces(&mut self) {
        self.text.extend(std::iter::repeat_n(SPACE, std::mem::take(&mut self.owed_spaces)));
    }

    fn field(&mut self, host: &mut dyn Host, kind: Field, consumes: bool, place: &Value) -> Flow<()> {
        let value = scalars::fetch(host, place)?;
        let (width, alignment, has_ellipsis) = match kind {
            Field::Number { width, .. } if consumes && !value.is_defined() => {
                self.text.extend(std::iter::repeat_n(SPACE, width));
                return Ok(());
            }
            Field::Number { width, decimals, is_zero_padded } => {
                return convert::float(host, &value).map(|number| self.number(number, width, decimals, is_zero_padded));
            }
            Field::Text { width, alignment, has_ellipsis } => (Some(width), alignment, has_ellipsis),
            Field::Lines => (None, Alignment::Left, false),
        };
        let text = convert::text(host, &value)?;
        let breaks = if consumes || has_ellipsis { variable(host, Variable::BreakCharacters)? } else { Str::default() };
        // Only what can be shown is looked at, so that consuming a long text a line at a time stays quick.
        let start: SmallVec<[u32; 32]> = text.characters().take(width.map_or(usize::MAX, |width| width + 2)).collect();
        let breaks: SmallVec<[u32; 4]> = breaks.characters().collect();
        let (shown, used) = match width {
            Some(width) if consumes => break_point(&start, width, &breaks),
            Some(width) => {
                [start.iter().take(width).take_while(|code| ![NEWLINE, RETURN].contains(code)).count(); 2].into()
            }
            None if consumes => [start.iter().take_while(|code| **code != NEWLINE).count(); 2].into(),
            None => (start.strip_suffix(&[NEWLINE]).unwrap_or(&start).len(), start.len()),
        };
        self.is_wide |= text.is_wide();
        match width {
            Some(width) => self.aligned(&start[..shown], width, alignment, consumes),
            None => {
                self.has_content |= !start.is_empty();
                self.text.extend(&start[..shown]);
            }
        }
        if !consumes && !has_ellipsis {
            return Ok(());
        }
        let mut rest = text.characters().skip(used).peekable();
        if width.is_some() && breaks.contains(&SPACE) {
            while rest.next_if(|code| is_space(*code)).is_some() {}
        } else {
            rest.next_if_eq(&NEWLINE);
        }
        if has_ellipsis && rest.peek().is_some() {
            self.ellipsis();
        }
        if let (true, Value::Alias(cell)) = (consumes, place) {
            let rest = Str::from_iter(rest);
            self.has_consumed |= rest != text;
            scalars::set(host, cell, (if text.is_wide() { rest.widened() } else { rest }).into())?;
        }
        Ok(())
    }

    fn aligned(&mut self, shown: &[u32], width: usize, alignment: Alignment, consumes: bool) {
        let gap = width - shown.len();
        self.has_content |= shown.iter().any(|code| !(is_control(*code) || consumes && *code == SPACE));
        self.owed_spaces = [0, gap / 2, gap][alignment as usize];
        let after = gap - self.owed_spaces;
        self.flush_spaces();
        self.text.extend(shown.iter().map(|code| if is_control(*code) { SPACE } else { *code }));
        self.owed_spaces = after;
    }

    /// Writes `...` straight after the field's text if there is room, and otherwise over its end.
    fn ellipsis(&mut self) {
        self.flush_spaces();
        let mut at = self.text.len() - 3;
        if self.text[at..] == [SPACE; 3] {
            at = self.text.iter().rposition(|code| !is_space(*code)).map_or(0, |last| last + 1);
        } else if ">.,:;!?".chars().any(|mark| self.text[at - 1] == u32::from(mark)) {
            at -= 1;
        }
        self.text[at..at + 3].fill(b'.'.into());
    }

    fn number(&mut self, number: f64, width: usize, decimals: Option<usize>, is_zero_padded: bool) {
        let sign = if number.is_sign_negative() { "-" } else { "" };
        let digits = match number.is_finite() {
            true => floats::fixed(number.abs(), decimals.unwrap_or(0), floats::Form::alternate_if(decimals.is_some())),
            false => "#".repeat(width + 1),
        };
        self.has_content = true;
        let Some(gap) = width.checked_sub(sign.len() + digits.len()) else {
            return self.text.extend(std::iter::repeat_n(u32::from(b'#'), width));
        };
        let (spaces, zeros) = if is_zero_padded { (0, gap) } else { (gap, 0) };
        self.text.extend(std::iter::repeat_n(SPACE, spaces).chain(sign.bytes().map(u32::from)));
        self.text.extend(std::iter::repeat_n(b'0', zeros).chain(digits.bytes()).map(u32::from));
    }
}

/// How many characters fit in a `^` field, and how many it uses up.
fn break_point(text: &[u32], width: usize, breaks: &[u32]) -> (usize, usize) {
    let mut best = None;
    for (at, code) in text.iter().enumerate() {
        match *code {
            RETURN => return (at, at + 1),
            NEWLINE => return (at, at),
            _ if is_space(*code) && (breaks.contains(&SPACE) || at == width && breaks.contains(code)) => {
                best = Some(at)
            }
            _ if !is_space(*code) && at < width && breaks.contains(code) && at + 1 < text.len() => best = Some(at + 1),
            _ => {}
        }
        if at == width {
            return [best.unwrap_or(width); 2].into();
        }
    }
    (text.len(), text.len())
}
