//! Reads a picture into lines of text and fields.

use crate::value::Str;

pub struct Picture(pub(super) Vec<Line>);

pub(super) struct Line {
    pub parts: Vec<Part>,
    pub has_newline: bool,
    /// `~`: it is left out if all its fields are blank.
    pub is_optional: bool,
    /// `~~`: it is repeated until they are.
    pub repeats: bool,
}

pub(super) enum Part {
    Literal(Str),
    /// One that `consumes` starts with `^`, and removes what it shows from its variable.
    Field {
        kind: Field,
        consumes: bool,
    },
}

#[derive(Clone, Copy)]
pub(super) enum Field {
    Text {
        width: usize,
        alignment: Alignment,
        has_ellipsis: bool,
    },
    Number {
        width: usize,
        decimals: Option<usize>,
        is_zero_padded: bool,
    },
    /// `@*` and `^*`
    Lines,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Alignment {
    Left,
    Centre,
    Right,
}

impl Picture {
    pub fn read(text: &Str) -> Picture {
        Picture(
            text.bytes().split_inclusive(|byte| *byte == b'\n').map(|line| Line::read(line, text.is_wide())).collect(),
        )
    }

    pub fn has_fields(&self) -> bool {
        self.0.iter().any(|line| line.fields().next().is_some())
    }

    pub fn repeats(&self) -> bool {
        self.0.iter().any(|line| line.repeats)
    }

    /// A number is never blank unless its field starts with `^`.
    pub fn repeats_for_ever(&self) -> bool {
        let is_never_blank = |(kind, consumes): (Field, bool)| matches!(kind, Field::Number { .. }) && !consumes;
        self.0.iter().any(|line| line.repeats && line.fields().any(is_never_blank))
    }
}

/// A picture that reads as this one.
impl std::fmt::Display for Picture {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        for line in &self.0 {
            for part in &line.parts {
                match part {
                    Part::Literal(text) => write!(out, "{text}"),
                    Part::Field { kind, consumes } => {
                        write!(out, "{}{}", if *consumes { '^' } else { '@' }, kind.spelling())
                    }
                }?;
            }
            writeln!(out, "{}", "~".repeat(usize::from(line.is_optional) + usize::from(line.repeats)))?;
        }
        Ok(())
    }
}

impl Line {
    fn read(line: &[u8], is_wide: bool) -> Line {
        let (mut rest, mut parts) = (line.strip_suffix(b"\n").unwrap_or(line), Vec::new());
        let literal = |bytes: &[u8]| {
            let spaced: Vec<u8> = bytes.iter().map(|byte| if *byte == b'~' { b' ' } else { *byte }).collect();
            (!bytes.is_empty()).then(|| Part::Literal(Str::from_storage(&spaced, is_wide)))
        };
        while let Some(at) = memchr::memchr2(b'@', b'^', rest) {
            let (kind, length) = Field::read(&rest[at + 1..]);
            parts.extend(literal(&rest[..at]));
            parts.push(Part::Field { kind, consumes: rest[at] == b'^' });
            rest = &rest[at + 1 + length..];
        }
        parts.extend(literal(&rest[..rest.iter().rposition(|byte| !b" \t~".contains(byte)).map_or(0, |at| at + 1)]));
        let repeats = line.windows(2).any(|pair| pair == b"~~");
        Line { parts, has_newline: line.ends_with(b"\n"), is_optional: line.contains(&b'~'), repeats }
    }

    pub fn fields(&self) -> impl Iterator<Item = (Field, bool)> {
        self.parts
            .iter()
            .filter_map(|part| if let Part::Field { kind, consumes } = part { Some((*kind, *consumes)) } else { None })
    }
}

impl Field {
    /// What follows its `@` or `^`.
    fn spelling(self) -> String {
        match self {
            Field::Lines => "*".into(),
            Field::Text { width, alignment, has_ellipsis } => {
                let dots = if has_ellipsis { "..." } else { "" };
                ["<", "|", ">"][alignment as usize].repeat(width - 1 - dots.len()) + dots
            }
            Field::Number { width, decimals, is_zero_padded } => {
                let fraction = decimals.map_or(String::new(), |count| format!(".{}", "#".repeat(count)));
                let zero = if is_zero_padded { "0" } else { "" };
                format!("{zero}{}{fraction}", "#".repeat(width - 1 - zero.len() - fraction.len()))
            }
        }
    }
    /// From just after its `@` or `^`. Also returns how many bytes that took.
    fn read(text: &[u8]) -> (Field, usize) {
        let run_end =
            |start: usize, symbol: u8| start + text[start..].iter().take_while(|byte| **byte == symbol).count();
        match text {
            [b'*', ..] => (Field::Lines, 1),
            [b'#', ..] | [b'.' | b'0', b'#', ..] => {
                let is_zero_padded = text[0] == b'0';
                let point = run_end(is_zero_padded.into(), b'#');
                let end = if text.get(point) == Some(&b'.') { run_end(point + 1, b'#') } else { point };
                (Field::Number { width: end + 1, decimals: end.checked_sub(point + 1), is_zero_padded }, end)
            }
            _ => {
                let (alignment, symbol) = match text.first() {
                    Some(b'>') => (Alignment::Right, b'>'),
                    Some(b'|') => (Alignment::Centre, b'|'),
                    _ => (Alignment::Left, b'<'),
                };
                let has_ellipsis = text[run_end(0, symbol)..].starts_with(b"...");
                let end = run_end(0, symbol) + if has_ellipsis { 3 } else { 0 };
                (Field::Text { width: end + 1, alignment, has_ellipsis }, end)
            }
        }
    }
}
