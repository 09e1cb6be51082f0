//! The lookahead buffer: tokens that the grammar has already read, and whether each is valid where the driver is.
//!
//! Starting the grammar costs several times what one token does. So `read_ahead` reads a stretch of source without
//! knowing what is due, and the entry rules run only for the tokens that this leaves in doubt.
//!
//! Invariant: a token is taken from here only if the entry rule would give the same. Debug builds check each.

use std::collections::VecDeque;

use super::tokens::{Rule, Token, read};
use crate::front::source::{NAME_BYTE, Source};

/// The most source that is read at once. It bounds the memory for tokens, and the work that a wrong guess wastes.
const STRETCH: usize = 4096;
/// A token may depend on a few that follow it, so those at the end of a stretch are read again with the next.
const LOOKAHEAD_TOKENS: usize = 4;
const LOOKAHEAD_BYTES: usize = 16;

#[derive(Default)]
pub struct ReadAhead {
    tokens: VecDeque<Token>,
    /// The [revision](Source::revision) of the source that they were read from.
    revision: u32,
    /// Where the grammar stopped at something that it could not read ahead.
    stopped_at: Option<usize>,
}

impl ReadAhead {
    /// The token at `start`, if it is one that `entry` would give.
    #[inline]
    pub fn token(&mut self, source: &Source, start: usize, entry: Rule) -> Option<Token> {
        if start == source.shadow().len() {
            let is_end_due = entry == Rule::want_operator || is_term_due(entry);
            return is_end_due.then_some(Token { rule: Rule::end_of_text, start, end: start });
        }
        while self.tokens.pop_front_if(|token| token.start < start).is_some() {}
        let is_known = self.tokens.front().is_some_and(|token| token.start == start);
        if !is_known || self.revision != source.revision {
            self.refill(source, start, entry)?;
        }
        let token = *self.tokens.front().filter(|token| token.start == start)?;
        if token.rule != Rule::lexeme {
            return is_valid_at(token.rule, entry).then_some(token);
        }
        let (spelling, after) = source.shadow().as_bytes()[start..].split_at(token.end - start);
        let rule = match *spelling.first()? {
            b',' | b';' | b'(' | b')' | b'{' | b'}' | b'[' | b']' => separator(spelling[0], entry)?,
            b'$' | b'@' | b'%' => variable(spelling, after, entry)?,
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | NAME_BYTE => word(source, token, entry)?,
            b'=' | b'-' if spelling.ends_with(b">") => separator(spelling[0], entry)?,
            b'\'' if is_term_due(entry) => Rule::single_quoted,
            b'"' if is_term_due(entry) => Rule::double_quoted,
            b'\\' if is_term_due(entry) => Rule::unary_op,
            b'0'..=b'9' if is_term_due(entry) && is_plain_number(spelling) => Rule::number,
            _ if entry == Rule::want_operator => {
                let symbol = spelling.trim_ascii_end();
                return Some(Token { rule: operator(symbol)?, start, end: start + symbol.len() });
            }
            _ => return None,
        };
        Some(Token { rule, ..token })
    }

    fn refill(&mut self, source: &Source, start: usize, entry: Rule) -> Option<()> {
        let is_current = std::mem::replace(&mut self.revision, source.revision) == source.revision;
        // After a quote such as `q{'}` the tokens are out of step for a while. The entry rules can bridge one line.
        let is_near = |token: &Token| !source.shadow().as_bytes()[start..token.start].contains(&b'\n');
        if is_current && (self.stopped_at == Some(start) || self.tokens.front().is_some_and(is_near)) {
            return None;
        }
        self.tokens.clear();
        if entry == Rule::want_string_subscript || source.shadow()[start..].starts_with(['/', '`']) {
            return None;
        }
        let end = source.shadow().len().min(start + STRETCH);
        let stopped_at = read(Rule::read_ahead, &source.shadow()[..end], start, &mut self.tokens)?;
        let is_cut_short = end < source.shadow().len() && stopped_at + LOOKAHEAD_BYTES > end;
        if is_cut_short {
            self.tokens.truncate(self.tokens.len().saturating_sub(LOOKAHEAD_TOKENS));
        }
        self.stopped_at = (!is_cut_short).then_some(stopped_at);
        Some(())
    }
}

#[inline]
fn is_term_due(entry: Rule) -> bool {
    matches!(entry, Rule::want_term | Rule::want_statement | Rule::want_argument | Rule::want_key)
}

/// Whether `entry` gives a token that needs no further sorting.
#[inline]
fn is_valid_at(rule: Rule, entry: Rule) -> bool {
    use Rule::*;
    match rule {
        single_quoted | double_quoted | unary_op => is_term_due(entry),
        step_op => is_term_due(entry) || entry == want_operator,
        _ => entry == want_operator,
    }
}

#[inline]
fn separator(first: u8, entry: Rule) -> Option<Rule> {
    use Rule::*;
    let is_in_expression = entry == want_operator || is_term_due(entry);
    Some(match first {
        b'{' if entry == want_block || entry == want_sub_head => open_block,
        b'{' if entry == want_statement => return None,
        _ if !is_in_expression && (entry != want_member || !b"([{".contains(&first)) => return None,
        b'(' => open_paren,
        b'[' => open_bracket,
        b'{' => open_brace,
        b')' => close_paren,
        b']' => close_bracket,
        b'}' => close_brace,
        b';' => semicolon,
        b'-' => arrow,
        _ => comma_op,
    })
}

/// `after` is what follows the lexeme.
#[inline]
fn variable(spelling: &[u8], after: &[u8], entry: Rule) -> Option<Rule> {
    let starts_word = |byte: &u8| byte.is_ascii_alphabetic() || *byte == b'_';
    if matches!(entry, Rule::want_member | Rule::want_string_variable) {
        return (spelling.get(1).is_some_and(starts_word) && !after.starts_with(b"'")).then_some(Rule::variable);
    }
    match (spelling, after) {
        _ if !is_term_due(entry) => None,
        (_, [b'\'', ..]) => None,
        ([_, first, ..] | [_, b'$' | b'#', first, ..], _) if starts_word(first) => Some(Rule::variable),
        ([b'$', b'1'..=b'9'], _) => Some(Rule::variable),
        ([_], [b'{', b'$', first, ..] | [b'{', b' ', b'$', first, ..]) if starts_word(first) => Some(Rule::block_sigil),
        _ => None,
    }
}

/// Whether it is all of a number in decimal, perhaps with a fraction, or in hexadecimal.
fn is_plain_number(spelling: &[u8]) -> bool {
    match spelling {
        [b'0', b'x', digits @ ..] => digits.iter().all(u8::is_ascii_hexdigit),
        [b'0', b'0'..=b'9', ..] => false,
        _ => {
            spelling.splitn(2, |byte| *byte == b'.').all(|part| !part.is_empty() && part.iter().all(u8::is_ascii_digit))
        }
    }
}

fn operator(symbol: &[u8]) -> Option<Rule> {
    Some(match symbol {
        b"=" | b".=" => Rule::assign_op,
        b"." | b"+" | b"-" => Rule::add_op,
        b"=~" => Rule::binding_op,
        b"&&" => Rule::and_op,
        b"||" => Rule::or_op,
        b"==" | b"!=" => Rule::chaining_equality,
        b"<" | b">" => Rule::chaining_relational,
        b"?" => Rule::then_op,
        b":" => Rule::else_op,
        _ => return None,
    })
}

fn word(source: &Source, token: Token, entry: Rule) -> Option<Rule> {
    let (word, after) = source.shadow().as_bytes()[token.start..].split_at(token.end - token.start);
    let next = &source.shadow().as_bytes()[source.after_space_from(token.end)..];
    let is_qualified = word.contains(&b':');
    match entry {
        _ if matches!(after, [b'\'' | b'#', ..]) => None,
        Rule::want_operator => operator_word(word),
        Rule::want_member => Some(Rule::method_name),
        Rule::want_key if next.starts_with(b"}") && !is_qualified => Some(Rule::bare_key),
        Rule::want_statement if next.starts_with(b":") || next.starts_with(b"=>") => None,
        Rule::want_statement if starts_statement(word) => statement_word(word, next),
        _ if !is_term_due(entry) => None,
        _ if next.starts_with(b"=>") && !is_qualified => Some(Rule::quoted_word),
        _ => term_word(word, after, next),
    }
}

fn operator_word(word: &[u8]) -> Option<Rule> {
    Some(match word {
        b"if" | b"unless" | b"for" | b"foreach" | b"while" | b"until" => Rule::modifier,
        b"eq" | b"ne" => Rule::chaining_equality,
        b"or" => Rule::low_or_op,
        b"and" => Rule::low_and_op,
        _ => return None,
    })
}

fn starts_statement(word: &[u8]) -> bool {
    matches!(word, b"if" | b"unless" | b"elsif" | b"else" | b"while" | b"until" | b"for" | b"foreach" | b"continue")
        || matches!(word, b"sub" | b"use" | b"no" | b"package" | b"format")
        || matches!(word, b"BEGIN" | b"END" | b"INIT" | b"CHECK" | b"UNITCHECK" | b"AUTOLOAD" | b"DESTROY")
}

fn statement_word(word: &[u8], next: &[u8]) -> Option<Rule> {
    match (word, next) {
        (b"if" | b"unless" | b"elsif", [b'(', ..]) => Some(Rule::if_keyword),
        (b"while" | b"until", [b'(', ..]) => Some(Rule::while_keyword),
        (b"else", _) => Some(Rule::else_keyword),
        _ => None,
    }
}

/// `after` is what follows the word, and `next` is that without any space.
fn term_word(word: &[u8], after: &[u8], next: &[u8]) -> Option<Rule> {
    match word.split(|byte| *byte == b':').next()? {
        b"q" | b"qq" | b"qw" | b"qx" | b"qr" | b"m" | b"s" | b"tr" | b"y" | b"CORE" | [b'v', b'0'..=b'9', ..] => {
            return None;
        }
        _ => {}
    }
    match (word, next) {
        (b"my" | b"our", [b'$' | b'@' | b'%' | b'(', ..]) => Some(Rule::declarator),
        (b"do" | b"eval", [b'{', ..]) => Some(Rule::block_keyword),
        (b"sub", _) => Some(Rule::sub_keyword),
        (b"if" | b"unless" | b"for" | b"foreach" | b"while" | b"until", _) => Some(Rule::modifier),
        (b"my" | b"our" | b"state" | b"do" | b"eval" | b"__END__" | b"__DATA__", _) => None,
        (b"or" | b"and" | b"xor" | b"eq" | b"ne" | b"lt" | b"gt" | b"le" | b"ge" | b"cmp", _) => None,
        ([b'A'..=b'Z', ..], _) if after.starts_with(b"->") => Some(Rule::class_name),
        _ => Some(Rule::bareword),
    }
}
