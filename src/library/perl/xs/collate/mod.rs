//! The C half of `Unicode::Collate`. Its default table is read from the `allkeys.txt` that is installed with it.
//!
//! A collation element is nine bytes: whether it is variable, and four big-endian weights.

use hashbrown::HashMap;

use super::interface::*;

pub const XS: Entry =
    xs_module("Unicode::Collate", SUBS).serving("1.27", "1.31").with_source(include_str!("Collate.pm"));

static SUBS: &[Native] = subs![
    load as "_load_table", fetch as "_fetch_simple", exists as "_exists_simple", is_ignorable as "_ignorable_simple",
    weigh as "varCE", sort_key as "mk_SortKey",
];

#[derive(Clone, Copy, Default)]
struct Element {
    is_variable: bool,
    weights: [u16; 4],
}

impl Element {
    fn unpack(packed: &[u8]) -> Element {
        let byte = |at: usize| packed.get(at).copied().unwrap_or(0);
        Element {
            is_variable: byte(0) != 0,
            weights: std::array::from_fn(|level| u16::from_be_bytes([byte(2 * level + 1), byte(2 * level + 2)])),
        }
    }

    fn pack(self) -> Value {
        [&[self.is_variable.into()], self.weights.map(u16::to_be_bytes).as_flattened()].concat()[..].into()
    }

    /// From `*0209.0020.0002]`.
    fn parse(text: &str) -> Element {
        let mut weights = text
            .split(|next: char| !next.is_ascii_hexdigit())
            .filter_map(|digits| u16::from_str_radix(digits, 16).ok());
        Element { is_variable: text.starts_with('*'), weights: std::array::from_fn(|_| weights.next().unwrap_or(0)) }
    }
}

/// The elements of single characters. Those of one that is ignored at every level are none.
#[derive(Default)]
struct Table(HashMap<i64, smallvec::SmallVec<[Element; 1]>>);

/// Gives the lines that are not about a single character, for the Perl half to read.
fn load(host: &mut dyn Host, text: Bytes) -> Flow<Vec<Value>> {
    let (table, mut rest) = (&mut host.extension::<Table>().0, Vec::new());
    for line in
        String::from_utf8_lossy(&text).lines().filter_map(|line| line.split('#').next()).filter(|line| !line.is_empty())
    {
        let Some((code, elements)) = line
            .split_once(';')
            .and_then(|(code, elements)| Some((i64::from_str_radix(code.trim(), 16).ok()?, elements)))
        else {
            rest.push(line.into());
            continue;
        };
        let mut elements: smallvec::SmallVec<[Element; 1]> = elements.split('[').skip(1).map(Element::parse).collect();
        if elements.iter().all(|element| element.weights[..3] == [0; 3]) {
            elements.clear();
        }
        table.insert(code, elements);
    }
    Ok(rest)
}

/// A contraction, such as `"76;183"`, counts as its first character, as it does in C.
fn elements<'a>(host: &'a mut dyn Host, code: &Value) -> Option<&'a [Element]> {
    host.extension::<Table>().0.get(&convert::plain_number(code).clamped()).map(|elements| &elements[..])
}

fn fetch(host: &mut dyn Host, code: Value) -> Flow<Vec<Value>> {
    Ok(elements(host, &code).unwrap_or_default().iter().map(|element| element.pack()).collect())
}

fn exists(host: &mut dyn Host, code: Value) -> Flow<bool> {
    Ok(elements(host, &code).is_some_and(|elements| !elements.is_empty()))
}

fn is_ignorable(host: &mut dyn Host, code: Value) -> Flow<bool> {
    Ok(elements(host, &code).is_some_and(<[Element]>::is_empty))
}

/// Applies the collator's way of treating variable elements.
fn weigh(_: &mut dyn Host, collator: Hash, packed: Bytes) -> Flow<Value> {
    let (mut element, method) = (Element::unpack(&packed), collator.text("variable").unwrap_or_default());
    let [primary, secondary, tertiary, last] = element.weights;
    element.weights = match (method.bytes(), element.is_variable) {
        (b"non-ignorable", _) | (b"blanked", false) => element.weights,
        (b"blanked", true) => [0, 0, 0, last],
        (_, true) => [0, 0, 0, primary],
        _ if (secondary, tertiary) == (1, 1) => [primary, 1, 1, primary],
        (b"shifted", _) if secondary | tertiary != 0 || primary != 0 && collator.integer("UCA_Version") < 36 => {
            [primary, secondary, tertiary, 0xFFFF]
        }
        _ => [primary, secondary, tertiary, 0],
    };
    Ok(element.pack())
}

fn reordered(weight: u16, collator: &Hash) -> u16 {
    let weight = match weight {
        _ if !collator.is_set("upper_before_lower") => weight,
        0x8..=0xC => weight - 6,
        0x2..=0x6 => weight + 6,
        0x1C | 0x1D if collator.integer("UCA_Version") >= 22 => weight ^ 1,
        _ => weight,
    };
    match weight {
        0xF..=0x13 if collator.is_set("katakana_before_hiragana") => weight - 2,
        0xD..=0xE if collator.is_set("katakana_before_hiragana") => weight + 5,
        _ => weight,
    }
}

fn sort_key(host: &mut dyn Host, collator: Hash, elements: Array) -> Flow<Str> {
    let skips_marks = collator.integer("UCA_Version") >= 9
        && collator.text("variable").is_some_and(|method| method != *"non-ignorable");
    let (mut levels, mut follows_variable) = (<[Vec<u16>; 4]>::default(), false);
    let depth = collator.integer("level").clamp(0, 4) as usize;
    for packed in arrays::values(host, &elements)? {
        let element = Element::unpack(convert::plain_text(&packed).bytes());
        if element.is_variable || element.weights[0] != 0 {
            follows_variable = element.is_variable;
        } else if follows_variable && skips_marks {
            continue;
        }
        levels
            .iter_mut()
            .zip(element.weights)
            .take(depth)
            .filter(|(_, weight)| *weight != 0)
            .for_each(|(level, weight)| level.push(weight));
    }
    levels[2].iter_mut().for_each(|weight| *weight = reordered(*weight, &collator));
    let backwards = collator.integer("backwardsFlag");
    levels
        .iter_mut()
        .zip(1..)
        .filter(|(_, number)| backwards >> number & 1 == 1)
        .for_each(|(level, _)| level.reverse());
    Ok(Str::from_bytes(&levels.join(&0).into_iter().flat_map(u16::to_be_bytes).collect::<Vec<u8>>()))
}
