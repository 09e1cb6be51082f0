//! Unicode's case mappings, where the standard library has none.

use std::sync::LazyLock;

use hashbrown::HashMap;

/// The parts of Unicode that have letters with cases.
const CASED_BLOCKS: [std::ops::Range<char>; 15] = [
    'A'..'\u{590}',
    '\u{10A0}'..'\u{1100}',
    '\u{13A0}'..'\u{1400}',
    '\u{1C80}'..'\u{2190}',
    '\u{24B6}'..'\u{24EA}',
    '\u{2C00}'..'\u{2D30}',
    '\u{A640}'..'\u{A800}',
    '\u{AB50}'..'\u{ABC0}',
    '\u{FB00}'..'\u{FB18}',
    '\u{FF21}'..'\u{FF5B}',
    '\u{10400}'..'\u{105C0}',
    '\u{10C80}'..'\u{10D90}',
    '\u{118A0}'..'\u{118E0}',
    '\u{16E40}'..'\u{16EE0}',
    '\u{1E900}'..'\u{1E944}',
];

/// The characters that fold to each text, where that is not just the text itself.
pub struct Folds(HashMap<Vec<u32>, Vec<u32>>);

impl Folds {
    pub fn table() -> &'static Folds {
        static TABLE: LazyLock<Folds> = LazyLock::new(|| {
            let mut table = HashMap::new();
            for letter in CASED_BLOCKS.into_iter().flatten().filter(|letter| !folded(*letter).eq([*letter])) {
                let alike = table.entry(folded(letter).map(u32::from).collect());
                alike
                    .or_insert_with_key(|fold: &Vec<u32>| if fold.len() == 1 { fold.clone() } else { Vec::new() })
                    .push(letter.into());
            }
            Folds(table)
        });
        &TABLE
    }

    pub fn folding_to(&self, fold: &[u32]) -> &[u32] {
        self.0.get(fold).map_or(&[], Vec::as_slice)
    }

    /// Each set of characters that differ only in case.
    pub fn classes(&self) -> impl Iterator<Item = &[u32]> {
        self.0.values().map(Vec::as_slice)
    }
}

/// The full case folding, which may be several characters.
pub fn folded(character: char) -> impl Iterator<Item = char> {
    // The dotless i has an upper case, but folds to itself. Cherokee folds to its upper case.
    let exception = match character {
        'ı' | 'Ꭰ'..='Ᏽ' => Some(character),
        'ᏸ'..='ᏽ' | 'ꭰ'..='ꮿ' => character.to_uppercase().next(),
        _ => None,
    };
    let usual = character.to_lowercase().flat_map(char::to_uppercase).flat_map(char::to_lowercase);
    exception.into_iter().chain(usual.filter(move |_| exception.is_none()))
}

pub fn titled(character: char) -> String {
    let shifted = |base: u32| char::from_u32(base).into_iter().collect();
    let (code, mut upper) = (u32::from(character), character.to_uppercase());
    match character {
        // Each of these digraphs has a title form of its own, between the upper and the lower.
        'Ǆ'..='ǌ' => shifted(0x1C5 + (code - 0x1C4) / 3 * 3),
        'Ǳ'..='ǳ' => "ǲ".into(),
        // A subscript iota stays one, and Georgian has no title case.
        'ᾀ'..='ᾯ' => shifted(code | 8),
        'ᾳ' | 'ῃ' | 'ῳ' => shifted(code + 9),
        'ᾼ' | 'ῌ' | 'ῼ' | 'ა'..='ჿ' => character.into(),
        'ᾲ'..='ᾷ' | 'ῂ'..='ῇ' | 'ῲ'..='ῷ' => {
            upper.map(|part| if part == 'Ι' { '\u{345}' } else { part }).collect()
        }
        'ŉ' => upper.collect(),
        _ => upper.next().into_iter().chain(upper.flat_map(char::to_lowercase)).collect(),
    }
}
