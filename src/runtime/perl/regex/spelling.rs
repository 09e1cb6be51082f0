//! Spells a pattern for the engine, once for each form of subject that it meets.
//!
//! A subject is never converted. For one of bytes, the characters that it cannot hold are left out of the pattern.

use std::fmt::Write;

use super::classes::{Member, Set};
use super::syntax::{Piece, Syntax};
use crate::runtime::pcre::Form;
use crate::runtime::perl::text::transliteration::{Ranges, complement};

const ASCII_WORD: &str = "[0-9A-Z_a-z]";

pub fn spell(syntax: &Syntax, form: Form) -> String {
    // Code blocks must run as often as they would if the engine took no short cuts.
    let mut out = String::from(if syntax.blocks.is_empty() { "" } else { "(*NO_AUTO_POSSESS)(*NO_DOTSTAR_ANCHOR)" });
    for piece in &syntax.pieces {
        match piece {
            Piece::Verbatim(text) => out.push_str(text),
            Piece::Character { code, ignore_case } => literal(&mut out, *code, *ignore_case, form),
            Piece::Class { members, is_negated } => class(&mut out, members, *is_negated, form),
            Piece::AsciiBoundary { is_negated } if form == Form::Bytes => {
                out.push_str(if *is_negated { r"\B" } else { r"\b" })
            }
            Piece::AsciiBoundary { is_negated } => {
                let [after_word, otherwise] = if *is_negated { ['=', '!'] } else { ['!', '='] };
                _ = write!(out, "(?(?<={ASCII_WORD})(?{after_word}{ASCII_WORD})|(?{otherwise}{ASCII_WORD}))");
            }
            Piece::Reference { .. } => {}
        }
    }
    out
}

fn last_character(form: Form) -> u32 {
    if matches!(form, Form::Bytes | Form::Latin1) { 0xFF } else { char::MAX.into() }
}

fn character(out: &mut String, code: u32) {
    match char::from_u32(code).filter(char::is_ascii_alphanumeric) {
        Some(plain) => out.push(plain),
        None => _ = write!(out, "\\x{{{code:x}}}"),
    }
}

fn literal(out: &mut String, code: u32, ignore_case: bool, form: Form) {
    let exact = |out: &mut String, code: u32| match char::from_u32(code) {
        Some(_) if code <= last_character(form) => character(out, code),
        _ => out.push_str("[]"),
    };
    // The engine folds only one character to one, and only among those that the form has.
    let Some(letter) =
        char::from_u32(code).filter(|_| ignore_case && code > 0x7F && (form != Form::Bytes || code > 0xFF))
    else {
        return exact(out, code);
    };
    out.push_str("(?:");
    exact(out, code);
    out.push('|');
    crate::runtime::perl::text::case::folded(letter).for_each(|part| exact(out, part.into()));
    out.push(')');
}

fn class(out: &mut String, members: &[Member], mut is_negated: bool, form: Form) {
    // Negating the brackets is exact, where negating a member may not be.
    let is_lifted = matches!(members, [Member { is_negated: true, .. }]);
    is_negated ^= is_lifted;
    out.push_str(if is_negated { "[^" } else { "[" });
    for member in members {
        let is_negated = member.is_negated && !is_lifted;
        match &member.set {
            Set::Ranges(listed) => ranges(out, listed.clone(), is_negated, form),
            Set::Named(class) if form == Form::Bytes => ranges(out, class.ascii_ranges(), is_negated, form),
            Set::Named(class) => out.push_str(if is_negated { class.unicode_complement } else { class.unicode }),
            Set::Property(name) => _ = write!(out, "\\{}{{{name}}}", if is_negated { 'P' } else { 'p' }),
            Set::Escape(letter) => out.extend(['\\', if is_negated { letter.to_ascii_uppercase() } else { *letter }]),
        }
    }
    out.push(']');
}

fn ranges(out: &mut String, listed: Ranges, is_negated: bool, form: Form) {
    let is_surrogate = |code: u32| (0xD800..0xE000).contains(&code);
    for range in if is_negated { complement(listed, u32::MAX) } else { listed } {
        let first = if is_surrogate(*range.start()) { 0xE000 } else { *range.start() };
        let last = last_character(form).min(if is_surrogate(*range.end()) { 0xD7FF } else { *range.end() });
        if first <= last {
            character(out, first);
        }
        if first < last {
            out.push('-');
            character(out, last);
        }
    }
}
