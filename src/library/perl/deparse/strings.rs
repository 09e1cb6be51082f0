//! Quoting, and the interpolation that strings and patterns share.

use super::Deparser;
use super::constants::content;
use super::operators::Precedence;
use crate::optree::{Flags, OpCode, OpRef, descend};
use crate::runtime::perl::convert;
use crate::value::Str;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    String,
    Pattern,
}

/// One part of an interpolated string, as source.
pub enum Piece {
    Text(String),
    /// A variable, with any subscripts.
    Variable(String),
}

/// Text as it is written between double quotes.
pub fn escaped(text: &Str) -> String {
    let escape = |code: u32| match char::from_u32(code) {
        Some(special @ ('\\' | '$' | '@')) => format!("\\{special}"),
        Some(printable @ ' '..='~') => printable.into(),
        Some(control) if let Some(at) = "\n\t\r\x0c\x08\x07\x1b".find(control) => format!("\\{}", &"ntrfbae"[at..=at]),
        _ if code < 0x100 && !text.is_wide() => format!("\\{code:03o}"),
        // Only this spelling makes the string one of characters.
        _ if code < 0x100 => format!("\\N{{U+{code:X}}}"),
        _ => format!("\\x{{{code:x}}}"),
    };
    text.characters().map(escape).collect()
}

/// The characters of `text` that no backslash protects.
pub fn unprotected(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut is_protected = false;
    text.char_indices().filter(move |(_, character)| {
        let was_protected = is_protected;
        is_protected = !was_protected && *character == '\\';
        !was_protected
    })
}

/// A pair of delimiters that all the `texts` can stand between as they are.
pub fn delimiters(usual: char, texts: &[&str]) -> Option<(char, char)> {
    let fits = |(open, close): (char, char), text: &str| {
        let step = |depth: usize, (_, next): (usize, char)| {
            if next == close { depth.checked_sub(1) } else { Some(depth + usize::from(next == open)) }
        };
        // A backslash before a delimiter would be dropped.
        unprotected(text).try_fold(0, step) == Some(0)
            && unprotected(text).filter(|(_, next)| [open, close].contains(next)).count()
                == text.matches([open, close]).count()
    };
    let pairs = [
        (usual, usual),
        ('[', ']'),
        ('{', '}'),
        ('(', ')'),
        ('<', '>'),
        ('/', '/'),
        ('!', '!'),
        ('#', '#'),
        ('~', '~'),
        ('`', '`'),
    ];
    pairs.into_iter().find(|pair| texts.iter().all(|text| fits(*pair, text)))
}

/// `text` with a backslash before each `delimiter`.
pub fn protected(text: &str, delimiter: char) -> String {
    let (mut result, mut copied) = (String::new(), 0);
    for (at, _) in unprotected(text).filter(|(_, character)| *character == delimiter) {
        result.extend([&text[copied..at], "\\"]);
        copied = at;
    }
    result + &text[copied..]
}

/// `text` between the `usual` delimiters, which need no `operator`, or else between others.
pub fn delimited(operator: &str, usual: char, text: &str) -> String {
    match delimiters(usual, &[text]) {
        Some((open, close)) if open != usual => format!("{operator}{open}{text}{close}"),
        _ => format!("{usual}{}{usual}", protected(text, usual)),
    }
}

/// Joins pieces, and keeps each variable from running on into the text after it.
pub fn joined(pieces: &[Piece], quoting: Quoting) -> String {
    let mut result = String::new();
    for (index, piece) in pieces.iter().enumerate() {
        let following = if let Some(Piece::Text(text)) = pieces.get(index + 1) { text.as_str() } else { "" };
        let is_subscript = following.trim_start_matches("->").starts_with(['[', '{'])
            || following.starts_with("->@")
            || following.starts_with("->$");
        let is_name = following.starts_with(|first: char| first.is_alphanumeric() || "_:'".contains(first));
        match piece {
            Piece::Text(text) => result += text,
            Piece::Variable(text)
                if text.ends_with([']', '}']) && text.len() > 2 && is_subscript && text.starts_with('$') =>
            {
                result += &format!("${{\\{text};}}")
            }
            Piece::Variable(text) if text.ends_with([']', '}']) && text.len() > 2 => result += text,
            Piece::Variable(text) => {
                let (sigil, name) = text.split_at(if text.starts_with("$#") { 2 } else { 1 });
                let is_anchor = quoting == Quoting::Pattern && matches!(name, "|" | ")" | "(");
                let is_open = is_subscript || is_name || is_anchor || name == "$" && index + 1 < pieces.len();
                result += &if is_open { format!("{sigil}{{{name}}}") } else { text.clone() };
            }
        }
    }
    result
}

impl Deparser<'_> {
    /// A string in double quotes, from the concatenation of its parts.
    pub(super) fn string(&mut self, parts: OpRef, level: Precedence) -> String {
        if self.options.expands_strings && parts.is(OpCode::Concat) {
            return self.expression(parts, level);
        }
        delimited("qq", '"', &self.interpolation(parts, Quoting::String))
    }

    pub(super) fn interpolation(&mut self, parts: OpRef, quoting: Quoting) -> String {
        let mut pieces = Vec::new();
        self.add_pieces(parts, quoting, &mut pieces);
        joined(&pieces, quoting)
    }

    pub(super) fn add_pieces(&mut self, op: OpRef, quoting: Quoting, pieces: &mut Vec<Piece>) {
        use OpCode::*;
        let change = |code| [Uc, Lc, Fc, QuoteMeta, UcFirst, LcFirst].iter().position(|known| *known == code);
        match (op.code(), op.items()) {
            (Concat, sides) => descend(|| sides.iter().for_each(|side| self.add_pieces(side, quoting, pieces))),
            (Const, _) if let Some(value) = op.constant().map(content).filter(|value| !value.is_reference()) => {
                let text = convert::plain_text(&value);
                pieces.push(Piece::Text(if quoting == Quoting::String {
                    escaped(&text)
                } else {
                    super::patterns::pattern_text(&text)
                }));
            }
            (code, &[operand]) if let Some(at) = change(code) => {
                pieces.push(Piece::Text(format!("\\{}", &"ULFQul"[at..=at])));
                descend(|| self.add_pieces(operand, quoting, pieces));
                pieces.extend((!matches!(code, UcFirst | LcFirst)).then(|| Piece::Text("\\E".into())));
            }
            (Join | AnonList, &[_, list]) => pieces.push(Piece::Variable(self.expression(list, Precedence::Arrow))),
            _ => pieces.push(Piece::Variable(match self.expression(op, Precedence::Arrow) {
                text if is_interpolable(op) && text.starts_with('$') => text,
                text => format!("${{\\scalar({text});}}"),
            })),
        }
    }
}

/// Whether `op` is a scalar variable, with nothing but subscripts after it.
pub fn is_interpolable(mut op: OpRef) -> bool {
    use OpCode::*;
    while matches!(op.code(), ArrayElement | HashElement) {
        match op.kid(0).kids() {
            [reference]
                if !reference.is(Gv) && !reference.has(Flags::BRACED) && !matches!(reference.code(), Scope | Leave) =>
            {
                op = reference
            }
            _ => return true,
        }
    }
    matches!(op.code(), PadSv | Rv2Sv | LastIndex) && !op.has(Flags::INTRO | Flags::OUR)
}
