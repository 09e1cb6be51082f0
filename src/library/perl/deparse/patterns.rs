//! `m//`, `qr//`, `s///`, `tr///` and the pattern of `split`.

use super::Deparser;
use super::constants::string_literal;
use super::operators::Precedence;
use super::statements::statements_of;
use super::strings::{Piece, Quoting, delimited, delimiters, escaped, is_interpolable, joined, protected, unprotected};
use crate::optree::{Flags, OpCode, OpRef};
use crate::runtime::perl::regex::{Operator, Part, Replacement};
use crate::runtime::perl::text::transliteration::{self, Ranges, Transliteration};
use crate::value::Str;

/// A pattern's own text, in ASCII, and with nothing in it that would be taken for a variable.
pub fn pattern_text(source: &Str) -> String {
    let mut text = String::new();
    for code in source.characters() {
        match char::from_u32(code).filter(|character| character.is_ascii_graphic() || " \n\t".contains(*character)) {
            Some(plain) => text.push(plain),
            None => {
                let backslashes = text.len() - text.trim_end_matches('\\').len();
                text.truncate(text.len() - backslashes % 2);
                text += &if source.is_wide() && code > 0x7F {
                    format!("\\N{{U+{code:X}}}")
                } else {
                    format!("\\x{{{code:x}}}")
                };
            }
        }
    }
    let starts_variable = |(at, sigil): &(usize, char)| {
        matches!(sigil, '@' | '$')
            && text[at + 1..].starts_with(|next: char| next.is_alphanumeric() || "_{$:".contains(next))
    };
    let sigils: Vec<usize> = unprotected(&text).filter(starts_variable).map(|(at, _)| at).collect();
    // The front end leaves the text of a comment alone, and anywhere else such a sigil was quoted.
    let is_in_comment =
        |at: usize| text[..at].rsplit('\n').next().is_some_and(|line| unprotected(line).any(|(_, next)| next == '#'));
    let sigils: Vec<usize> = sigils.into_iter().filter(|at| !is_in_comment(*at)).collect();
    sigils.into_iter().rev().for_each(|at| text.insert(at, '\\'));
    text
}

pub fn quoted(operator: &str, source: &Str) -> String {
    with_operator(operator, &pattern_text(source))
}

fn with_operator(operator: &str, text: &str) -> String {
    match delimited(operator, '/', text) {
        slashed if slashed.starts_with('/') && operator != "m" => format!("{operator}{slashed}"),
        other => other,
    }
}

fn two_parts(operator: &str, first: &str, second: &str) -> String {
    match delimiters('/', &[first, second]) {
        Some((open, close)) if open != close => format!("{operator}{open}{first}{close}{open}{second}{close}"),
        Some((both, _)) => format!("{operator}{both}{first}{both}{second}{both}"),
        None => format!("{operator}/{}/{}/", protected(first, '/'), protected(second, '/')),
    }
}

fn letters<const N: usize>(options: [(bool, char); N]) -> String {
    options.into_iter().filter_map(|(is_set, letter)| is_set.then_some(letter)).collect()
}

fn list_of(ranges: &Ranges) -> String {
    let one = |code: u32| match char::from_u32(code) {
        Some(special @ ('-' | '\\')) => format!("\\{special}"),
        Some(plain @ ' '..='~') => plain.into(),
        _ => escaped(&std::iter::once(code).collect()),
    };
    let range =
        |(first, last): (u32, u32)| if first == last { one(first) } else { format!("{}-{}", one(first), one(last)) };
    ranges.iter().map(|each| range((*each.start(), *each.end()))).collect()
}

fn transliteration_source(table: &Transliteration) -> String {
    let options = table.options;
    let search = if options.complement {
        transliteration::complement(table.search.clone(), u32::MAX)
    } else {
        table.search.clone()
    };
    let replacement =
        if table.replacement == table.search && !options.delete { String::new() } else { list_of(&table.replacement) };
    let letters = letters([
        (options.complement, 'c'),
        (options.delete, 'd'),
        (options.squeeze, 's'),
        (options.returns_copy, 'r'),
    ]);
    two_parts("tr", &list_of(&search), &replacement) + &letters
}

impl Deparser<'_> {
    pub(super) fn pattern_op(&mut self, op: OpRef, level: Precedence) -> String {
        let (subject, operands) = op.kids().split_at(op.has(Flags::STACKED).into());
        let subject = subject.first().map(|subject| self.expression(subject, Precedence::Binding));
        let text = match (op.compiled::<Operator>(), op.compiled::<Transliteration>()) {
            (Some(operator), _) => self.pattern_operator(op, operator, operands),
            (_, table) => table.map(transliteration_source).unwrap_or_default(),
        };
        match subject {
            Some(subject) => self.enclose(format!("{subject} =~ {text}"), Precedence::Binding, level),
            None => text,
        }
    }

    fn pattern_operator(&mut self, op: OpRef, operator: &Operator, operands: &[OpRef]) -> String {
        let (template, code) = (&operator.template, op.code());
        if let ([Part::Operand, ..], [only, ..], OpCode::Match | OpCode::Split) =
            (template.parts.as_slice(), operands, code)
            && !is_interpolable(only)
            && !is_change_of_case(only, operator)
        {
            return self.expression(only, Precedence::Binding);
        }
        let pattern = self.pattern(operator, operands);
        let text = match code {
            OpCode::Substitute => {
                let (replacement, evaluations) = self.replacement(operator, operands.last().copied());
                two_parts("s", &pattern, &replacement) + &"e".repeat(evaluations)
            }
            OpCode::QuoteRegex => with_operator("qr", &pattern),
            _ if operator.has_matched.is_some() => format!("m?{}?", protected(&pattern, '?')),
            _ => with_operator("m", &pattern),
        };
        let is_once = template.is_compiled_once && template.operand_count > 0;
        let options = letters([
            (operator.keeps_position, 'c'),
            (operator.is_global, 'g'),
            (operator.returns_copy, 'r'),
            (is_once, 'o'),
        ]);
        format!("{text}{options}{}", template.modifiers)
    }

    fn pattern(&mut self, operator: &Operator, operands: &[OpRef]) -> String {
        let (mut pieces, mut operands) = (Vec::new(), operands.iter());
        for part in &operator.template.parts {
            match (part, if matches!(part, Part::Text(_)) { None } else { operands.next() }) {
                (Part::Text(text), _) => pieces.push(Piece::Text(pattern_text(text))),
                (Part::Block(source), _) => pieces.push(Piece::Text(source.to_string())),
                (Part::Operand | Part::List, Some(operand)) => self.add_pieces(operand, Quoting::Pattern, &mut pieces),
                _ => {}
            }
        }
        joined(&pieces, Quoting::Pattern)
    }

    /// The second part of `s///`, and how many times it is evaluated.
    fn replacement(&mut self, operator: &Operator, last: Option<OpRef>) -> (String, usize) {
        let mut code = match (&operator.replacement, last) {
            (Replacement::Code, Some(block)) => block.kid(1),
            (Replacement::Operand, Some(variable)) => variable,
            (Replacement::Pieces(pieces), _) => {
                let variable =
                    |group: usize| Piece::Variable(if group == 0 { "$&".into() } else { format!("${group}") });
                let both =
                    pieces.iter().flat_map(|(text, group)| [Some(Piece::Text(escaped(text))), group.map(variable)]);
                return (joined(&both.flatten().collect::<Vec<_>>(), Quoting::String), 0);
            }
            _ => return Default::default(),
        };
        let mut evaluations = 1;
        while code.is(OpCode::EnterEval) {
            (code, evaluations) = (code.kid(0), evaluations + 1);
        }
        match code.has(Flags::BODY_FIRST).then(|| statements_of(code.kid(0))).flatten() {
            Some(statements) => {
                let block = self.inline_block(statements, 0);
                (block[1..block.len() - 1].into(), evaluations)
            }
            None => (self.interpolation(code, Quoting::String), 0),
        }
    }

    pub(super) fn split_arguments(&mut self, op: OpRef) -> String {
        let (Some(operator), [parts @ .., string, limit]) = (op.compiled::<Operator>(), op.kids()) else {
            return String::new();
        };
        let separator = match (operator.template.parts.as_slice(), parts) {
            ([Part::Text(text), ..], _) if operator.may_split_blanks && *text == *" " => string_literal(text),
            ([Part::Operand, ..], [only, ..]) if operator.may_split_blanks => self.expression(only, Precedence::Comma),
            _ => self.pattern_operator(op, operator, parts),
        };
        format!(
            "{separator}, {}, {}",
            self.expression(string, Precedence::Comma),
            self.expression(limit, Precedence::Comma)
        )
    }
}

/// Whether `first` is a `\Q` or its like in a pattern, and not an expression that stands for the whole pattern.
fn is_change_of_case(first: OpRef, operator: &Operator) -> bool {
    use OpCode::*;
    let is_simple = |op: OpRef| {
        !op.kids().is_empty()
            && matches!(
                op.kid(0).code(),
                Concat
                    | Const
                    | Join
                    | Uc
                    | Lc
                    | Fc
                    | QuoteMeta
                    | UcFirst
                    | LcFirst
                    | PadSv
                    | Rv2Sv
                    | ArrayElement
                    | HashElement
            )
    };
    operator.template.parts.iter().filter(|part| !matches!(part, Part::Evaluator)).count() > 1
        || matches!(first.code(), Uc | Lc | Fc | QuoteMeta | UcFirst | LcFirst) && is_simple(first)
}
