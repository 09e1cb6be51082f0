//! Unicode's case mappings, where the standard library has none.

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
