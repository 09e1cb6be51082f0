//! Changing case, and comparing without it.

use super::update;
use crate::runtime::Flow;
use crate::runtime::ruby::transcoding::Codec;
use crate::runtime::ruby::{Ruby, methods, raise};
use crate::value::Value;
use crate::value::ruby::{Encoded, sym};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Change {
    Up,
    Down,
    Capitalize,
    Swap,
    /// To the form in which case is ignored.
    Fold,
}

/// Whose rules decide what a letter is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rules {
    Unicode,
    Ascii,
    /// The dot of an `i` stays through a change of case.
    Turkic,
}

/// The digraphs that have a title case of their own: each in upper, title and lower case.
const DIGRAPHS: [[char; 3]; 4] = [['Ǆ', 'ǅ', 'ǆ'], ['Ǉ', 'ǈ', 'ǉ'], ['Ǌ', 'ǋ', 'ǌ'], ['Ǳ', 'ǲ', 'ǳ']];

methods! { CASING = |ruby, text: Encoded, call|
    "upcase" (options: &[Value]) => changed(ruby, &text, Change::Up, options)?;
    "downcase" (options: &[Value]) => changed(ruby, &text, Change::Down, options)?;
    "capitalize" (options: &[Value]) => changed(ruby, &text, Change::Capitalize, options)?;
    "swapcase" (options: &[Value]) => changed(ruby, &text, Change::Swap, options)?;
    "upcase!" (options: &[Value]) => update(ruby, call, |ruby, text| changed(ruby, text, Change::Up, options))?;
    "downcase!" (options: &[Value]) => update(ruby, call, |ruby, text| changed(ruby, text, Change::Down, options))?;
    "capitalize!" (options: &[Value]) => update(ruby, call, |ruby, text| changed(ruby, text, Change::Capitalize, options))?;
    "swapcase!" (options: &[Value]) => update(ruby, call, |ruby, text| changed(ruby, text, Change::Swap, options))?;
    "casecmp" (other: &Value) => comparable(ruby, &text, other)?.map(|other| {
        let lowered = |text: &Encoded| recased(text, Change::Down, Rules::Ascii).unwrap_or(text.clone());
        lowered(&text).bytes().cmp(lowered(&other).bytes())
    });
    "casecmp?" (other: &Value) => match comparable(ruby, &text, other)? {
        Some(other) => Some(changed(ruby, &text, Change::Fold, &[])?.bytes() == changed(ruby, &other, Change::Fold, &[])?.bytes()),
        None => None,
    };
}

fn comparable(ruby: &mut Ruby, text: &Encoded, other: &Value) -> Flow<Option<Encoded>> {
    Ok(match ruby.try_convert(other, ruby.core.string, sym!("to_str"))? {
        Some(Value::Text(other)) => Some(other.encoded()).filter(|other| text.encoding_with(other).is_ok()),
        _ => None,
    })
}

fn changed(ruby: &mut Ruby, text: &Encoded, change: Change, options: &[Value]) -> Flow<Encoded> {
    let (change, rules) =
        if options.is_empty() { (change, Rules::Unicode) } else { read_options(ruby, change, options)? };
    let Some(text) = recased(text, change, rules) else { raise!(ruby, Argument, "input string invalid") };
    Ok(text)
}

fn read_options(ruby: &mut Ruby, change: Change, options: &[Value]) -> Flow<(Change, Rules)> {
    let mut names = Vec::new();
    for option in options {
        let Some(name) = option.symbol_name() else {
            raise!(ruby, Type, "wrong argument type {} (expected Symbol)", ruby.kind_name(option))
        };
        names.push(name);
    }
    Ok(match names[..] {
        ["ascii"] => (change, Rules::Ascii),
        ["lithuanian"] => (change, Rules::Unicode),
        ["turkic"] | ["turkic", "lithuanian"] | ["lithuanian", "turkic"] => (change, Rules::Turkic),
        ["fold"] if change == Change::Down => (Change::Fold, Rules::Unicode),
        ["fold"] => raise!(ruby, Argument, "option :fold only allowed for downcasing"),
        ["turkic" | "lithuanian", other] => raise!(ruby, Argument, "invalid second option: {other}"),
        ["ascii" | "fold", _] => raise!(ruby, Argument, "no option after :{} expected", names[0]),
        [_, _, _, ..] => raise!(ruby, Argument, "too many options"),
        _ => raise!(ruby, Argument, "invalid option: {}", names[0]),
    })
}

/// Gives nothing for broken text.
#[inline]
fn recased(text: &Encoded, change: Change, rules: Rules) -> Option<Encoded> {
    let encoding = text.encoding();
    let goes_by_bytes = rules == Rules::Ascii && (encoding.is_within_utf8() || encoding.is_single_byte());
    if !(goes_by_bytes || rules != Rules::Turkic && text.is_ascii()) {
        return recased_characters(text, change, rules);
    }
    let mut result = text.clone();
    let bytes = result.bytes_mut();
    match change {
        Change::Up => bytes.make_ascii_uppercase(),
        Change::Swap => bytes.iter_mut().filter(|byte| byte.is_ascii_alphabetic()).for_each(|letter| *letter ^= 0x20),
        _ => bytes.make_ascii_lowercase(),
    }
    if let (Change::Capitalize, Some(first)) = (change, bytes.first_mut()) {
        first.make_ascii_uppercase();
    }
    Some(result)
}

fn recased_characters(text: &Encoded, change: Change, rules: Rules) -> Option<Encoded> {
    let (encoding, mut letters) = (text.encoding(), Vec::new());
    let (codec, mut result) =
        (Codec::of(encoding).unwrap_or(Codec::ASCII), Encoded::with_capacity(text.len(), encoding));
    for character in text.characters() {
        let change = if change == Change::Capitalize && character.span.start > 0 { Change::Down } else { change };
        let bytes = character.code.map(|_| &text.bytes()[character.span])?;
        letters.clear();
        if let Some(letter) = codec.decode(bytes).filter(|letter| rules != Rules::Ascii || letter.is_ascii()) {
            add_recased(letter, change, rules, &mut letters);
        }
        match letters.iter().map(|letter| codec.encode(*letter)).collect::<Option<Vec<_>>>() {
            Some(encoded) if !encoded.is_empty() => encoded.iter().for_each(|bytes| result.push_bytes(bytes)),
            _ => result.push_bytes(bytes),
        }
    }
    Some(result)
}

fn add_recased(letter: char, change: Change, rules: Rules, out: &mut Vec<char>) {
    let goes_up = matches!(change, Change::Up | Change::Capitalize) || change == Change::Swap && letter.is_lowercase();
    match (letter, change) {
        ('i', _) if rules == Rules::Turkic && goes_up => out.push('İ'),
        ('I' | 'İ', _) if rules == Rules::Turkic && !goes_up => out.push(if letter == 'I' { 'ı' } else { 'i' }),
        (_, Change::Capitalize) if let Some(forms) = DIGRAPHS.iter().find(|forms| forms.contains(&letter)) => {
            out.push(forms[1])
        }
        (_, Change::Capitalize) => {
            let mut upper = letter.to_uppercase();
            out.extend(upper.next().into_iter().chain(upper.flat_map(char::to_lowercase)));
        }
        (_, Change::Fold) if letter != 'ı' => {
            out.extend(letter.to_lowercase().flat_map(char::to_uppercase).flat_map(char::to_lowercase));
        }
        _ if goes_up => out.extend(letter.to_uppercase()),
        _ => out.extend(letter.to_lowercase()),
    }
}
