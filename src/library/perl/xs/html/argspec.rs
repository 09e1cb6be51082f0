//! The list of what a handler is to be given, such as `"self, tagname, attr"`.

use super::super::interface::*;

#[derive(Clone)]
pub enum Argument {
    Parser,
    Tokens,
    TokenPositions,
    FirstToken,
    TagName,
    Tag,
    Attributes,
    AttributeList,
    AttributeNames,
    Text,
    DecodedText,
    SkippedText,
    IsCdata,
    Offset,
    EndOffset,
    Length,
    Line,
    Column,
    Event,
    Constant(Value),
}

#[derive(Clone, Default)]
pub struct Argspec {
    pub arguments: Vec<Argument>,
    /// It is inside `@{...}`, so an array gets the arguments themselves.
    pub is_flat: bool,
}

impl Argspec {
    pub fn has_skipped_text(&self) -> bool {
        self.arguments.iter().any(|argument| matches!(argument, Argument::SkippedText))
    }
}

fn named(name: &str) -> Option<Argument> {
    Some(match name {
        "self" => Argument::Parser,
        "tokens" => Argument::Tokens,
        "tokenpos" => Argument::TokenPositions,
        "token0" => Argument::FirstToken,
        "tagname" => Argument::TagName,
        "tag" => Argument::Tag,
        "attr" => Argument::Attributes,
        "@attr" => Argument::AttributeList,
        "attrseq" => Argument::AttributeNames,
        "text" => Argument::Text,
        "dtext" => Argument::DecodedText,
        "skipped_text" => Argument::SkippedText,
        "is_cdata" => Argument::IsCdata,
        "offset" => Argument::Offset,
        "offset_end" => Argument::EndOffset,
        "length" => Argument::Length,
        "line" => Argument::Line,
        "column" => Argument::Column,
        "event" => Argument::Event,
        "undef" => Argument::Constant(Value::Undef),
        _ => return None,
    })
}

pub fn parse(host: &mut dyn Host, text: &Str) -> Flow<Argspec> {
    let text = text.to_string();
    let flat = text.trim_start().strip_prefix('@').and_then(|rest| rest.trim_start().strip_prefix('{'));
    let (mut rest, mut arguments) = (flat.unwrap_or(&text).trim(), Vec::new());
    while !rest.is_empty() {
        let (argument, after) = first(host, rest)?;
        arguments.push(argument);
        rest = match (after.trim_start(), after.trim_start().split_at_checked(1)) {
            ("", _) => "",
            (_, Some(("}", ""))) if flat.is_some() => "",
            (_, Some(("}", more))) if flat.is_some() => {
                fail!(host, "Bad argspec: stuff after @{{...}} ({})", more.trim_start())
            }
            (_, Some((",", more))) => more.trim_start(),
            _ => fail!(host, "Missing comma separator in argspec"),
        };
    }
    Ok(Argspec { arguments, is_flat: flat.is_some() })
}

fn first<'a>(host: &mut dyn Host, text: &'a str) -> Flow<(Argument, &'a str)> {
    if let Some(quote) = text.chars().next().filter(|first| matches!(first, '"' | '\'')) {
        return match text[1..].split_once(quote) {
            Some((literal, _)) if literal.contains('\\') => {
                fail!(host, "Backslash reserved for literal string in argspec")
            }
            Some((literal, _)) if literal.len() > 255 => {
                fail!(host, "Literal string is longer than 255 chars in argspec")
            }
            Some((literal, after)) => Ok((Argument::Constant(literal.into()), after)),
            None => fail!(host, "Unterminated literal string in argspec"),
        };
    }
    let (name, after) = text.split_at(
        text.find(|next: char| !next.is_ascii_alphanumeric() && !"@_:.-".contains(next)).unwrap_or(text.len()),
    );
    match named(name) {
        Some(argument) => Ok((argument, after)),
        None if name.is_empty() => fail!(host, "Bad argspec ({text})"),
        None => fail!(host, "Unrecognized identifier {name} in argspec"),
    }
}
