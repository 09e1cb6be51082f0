//! Where a line may be broken, by the rules of Unicode 17's Annex 14. The numbers of the rules are the annex's.

use std::sync::LazyLock;

use crate::runtime::perl::text::transliteration::Ranges;
use crate::runtime::perl::text::unicode;
use Class::*;

/// The values of the property `Line_Break`, under their short names.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[rustfmt::skip]
enum Class {
    Ak, Al, Ap, As, B2, Ba, Bb, Bk, Cb, Cj, Cl, Cm, Cp, Cr, Eb, Em, Ex, Gl, H2, H3, Hh, Hl, Hy, Id, In, Is, Jl, Jt, Jv,
    Lf, Nl, Ns, Nu, Op, Po, Pr, Qu, Ri, Sa, Sp, Sy, Vf, Vi, Wj, Zw, Zwj,
    /// Beyond either end of the text.
    Edge,
}

/// Any other character counts as a letter, `Al`.
#[rustfmt::skip]
const LISTED: [Class; 45] = [
    Ak, Ap, As, B2, Ba, Bb, Bk, Cb, Cj, Cl, Cm, Cp, Cr, Eb, Em, Ex, Gl, H2, H3, Hh, Hl, Hy, Id, In, Is, Jl, Jt, Jv,
    Lf, Nl, Ns, Nu, Op, Po, Pr, Qu, Ri, Sa, Sp, Sy, Vf, Vi, Wj, Zw, Zwj,
];

const DOTTED_CIRCLE: u32 = 0x25CC;

struct Tables {
    /// The first and last code of each range, in order.
    classes: Vec<(u32, u32, Class)>,
    marks: [Ranges; 2],
    east_asian: [Ranges; 3],
    initial_quotes: Ranges,
    final_quotes: Ranges,
    pictographs: Ranges,
    unassigned: Ranges,
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let ranges_of = |class: Class| {
        let ranges = unicode::known(&format!("lb={class:?}").to_ascii_lowercase());
        ranges.into_iter().map(move |range| (*range.start(), *range.end(), class))
    };
    let mut classes: Vec<_> = LISTED.into_iter().flat_map(ranges_of).collect();
    classes.sort_unstable_by_key(|(first, ..)| *first);
    Tables {
        classes,
        marks: ["gc=mn", "gc=mc"].map(unicode::known),
        east_asian: ["ea=f", "ea=w", "ea=h"].map(unicode::known),
        initial_quotes: unicode::known("gc=pi"),
        final_quotes: unicode::known("gc=pf"),
        pictographs: unicode::known("extpict=y"),
        unassigned: unicode::known("gc=cn"),
    }
});

/// Rule 1.
fn class_of(code: u32) -> Class {
    let range = TABLES.classes.get(TABLES.classes.partition_point(|(_, last, _)| *last < code));
    match range.filter(|(first, ..)| *first <= code).map_or(Al, |(.., class)| *class) {
        Cj => Ns,
        Sa if TABLES.marks.iter().any(|marks| unicode::contains(marks, code)) => Cm,
        Sa => Al,
        class => class,
    }
}

/// A character, with the combining marks that follow it.
#[derive(Clone, Copy)]
struct Unit {
    code: u32,
    class: Class,
    /// The index of its first character.
    start: usize,
    ends_in_joiner: bool,
    /// It is the first of the two letters of a flag.
    opens_flag: bool,
}

impl Unit {
    const EDGE: Unit = Unit { code: 0, class: Edge, start: 0, ends_in_joiner: false, opens_flag: false };

    fn is_in(self, ranges: &Ranges) -> bool {
        unicode::contains(ranges, self.code)
    }

    fn is_east_asian(self) -> bool {
        TABLES.east_asian.iter().any(|ranges| self.is_in(ranges))
    }

    fn is_aksara(self) -> bool {
        matches!(self.class, Ak | As) || self.code == DOTTED_CIRCLE
    }
}

/// Rules 9 and 10.
fn units(codes: impl Iterator<Item = u32>) -> Vec<Unit> {
    let mut units: Vec<Unit> = Vec::new();
    for (start, code) in codes.enumerate() {
        let class = class_of(code);
        let (is_mark, ends_in_joiner) = (matches!(class, Cm | Zwj), class == Zwj);
        match units.last_mut() {
            Some(base) if is_mark && !matches!(base.class, Bk | Cr | Lf | Nl | Sp | Zw) => {
                base.ends_in_joiner = ends_in_joiner
            }
            previous => {
                let opens_flag = class == Ri && !previous.is_some_and(|previous| previous.opens_flag);
                let (code, class) = if is_mark { ('A'.into(), Al) } else { (code, class) };
                units.push(Unit { code, class, start, ends_in_joiner, opens_flag });
            }
        }
    }
    units
}

/// The indexes of the characters, other than the first, before which a line may end.
pub fn opportunities(codes: impl Iterator<Item = u32>) -> Vec<usize> {
    let units = units(codes);
    (1..units.len()).filter(|at| may_break(&units[..*at], &units[*at..])).map(|at| units[at].start).collect()
}

fn from_end(units: &[Unit], distance: usize) -> Unit {
    units.iter().nth_back(distance).copied().unwrap_or(Unit::EDGE)
}

fn from_start(units: &[Unit], distance: usize) -> Unit {
    units.get(distance).copied().unwrap_or(Unit::EDGE)
}

fn without_trailing<'a>(units: &'a [Unit], classes: &[Class]) -> &'a [Unit] {
    &units[..units.iter().rposition(|unit| !classes.contains(&unit.class)).map_or(0, |last| last + 1)]
}

/// Rules 4 to 20, in which the first that applies decides.
fn may_break(before: &[Unit], after: &[Unit]) -> bool {
    let (left, right, next) = (from_end(before, 0), after[0], from_start(after, 1));
    match (left.class, right.class) {
        (Cr, Lf) => return false,
        (Bk | Cr | Lf | Nl, _) => return true,
        (_, Bk | Cr | Lf | Nl | Sp | Zw) => return false,
        _ => {}
    }
    let unspaced = without_trailing(before, &[Sp]);
    let opens_quote = from_end(unspaced, 0).is_in(&TABLES.initial_quotes)
        && matches!(from_end(unspaced, 1).class, Edge | Bk | Cr | Lf | Nl | Op | Qu | Gl | Sp | Zw);
    let closes_quote = right.is_in(&TABLES.final_quotes)
        && matches!(next.class, Sp | Gl | Wj | Cl | Qu | Cp | Ex | Is | Sy | Bk | Cr | Lf | Nl | Zw | Edge);
    match (from_end(unspaced, 0).class, left.class, right.class) {
        (Zw, ..) => true,
        _ if left.ends_in_joiner => false,
        (_, Wj | Gl, _) | (.., Wj | Cl | Cp | Ex | Sy) | (Op, ..) => false,
        (.., Gl) if !matches!(left.class, Sp | Ba | Hy | Hh) => false,
        (Qu, ..) if opens_quote => false,
        (.., Qu) if closes_quote => false,
        (_, Sp, Is) if next.class == Nu => true,
        (.., Is) | (Cl | Cp, _, Ns) | (B2, _, B2) => false,
        (_, Sp, _) => true,
        (.., Qu) if !(right.is_in(&TABLES.initial_quotes) && left.is_east_asian() && next.is_east_asian()) => false,
        (_, Qu, _)
            if !(left.is_in(&TABLES.final_quotes) && from_end(before, 1).is_east_asian() && right.is_east_asian()) =>
        {
            false
        }
        (_, Cb, _) | (.., Cb) => true,
        _ => !is_in_word(before, after) && !is_in_number(before, after) && !is_in_syllable(before, after),
    }
}

/// Rules 20a to 24, 28 and 29 to 30b.
fn is_in_word(before: &[Unit], after: &[Unit]) -> bool {
    let (previous, left, right) = (from_end(before, 1).class, from_end(before, 0), after[0]);
    match (left.class, right.class) {
        (Hy | Hh, Al | Hl) if matches!(previous, Edge | Bk | Cr | Lf | Nl | Sp | Zw | Cb | Gl) => true,
        (_, Ba | Hh | Hy | Ns | In) | (Bb, _) | (Sy, Hl) => true,
        (Hy | Hh, next) => previous == Hl && next != Hl,
        (Al | Hl, Al | Hl | Nu | Pr | Po) | (Nu | Pr | Po | Is, Al | Hl) => true,
        (Pr, Id | Eb | Em) | (Id | Eb | Em, Po) | (Eb, Em) => true,
        (Al | Hl | Nu, Op) => !right.is_east_asian(),
        (Cp, Al | Hl | Nu) => !left.is_east_asian(),
        (Ri, Ri) => left.opens_flag,
        (_, Em) => left.is_in(&TABLES.pictographs) && left.is_in(&TABLES.unassigned),
        _ => false,
    }
}

/// Rule 25.
fn is_in_number(before: &[Unit], after: &[Unit]) -> bool {
    let ends_in_number = |units| from_end(without_trailing(units, &[Sy, Is]), 0).class == Nu;
    match (from_end(before, 0).class, after[0].class) {
        (Po | Pr | Hy | Is, Nu) => true,
        (Po | Pr, Op) => matches!([1, 2].map(|distance| from_start(after, distance).class), [Nu, _] | [Is, Nu]),
        (Cl | Cp, Po | Pr) => ends_in_number(&before[..before.len() - 1]),
        (_, Po | Pr | Nu) => ends_in_number(before),
        _ => false,
    }
}

/// Rules 26 and 27 for Korean, and 28a for the Brahmic scripts.
fn is_in_syllable(before: &[Unit], after: &[Unit]) -> bool {
    let (left, right) = (from_end(before, 0), after[0]);
    match (left.class, right.class) {
        (Jl, Jl | Jv | H2 | H3) | (Jv | H2, Jv | Jt) | (Jt | H3, Jt) => true,
        (Jl | Jv | Jt | H2 | H3, Po) | (Pr, Jl | Jv | Jt | H2 | H3) => true,
        (Ap, _) => right.is_aksara(),
        (_, Vf | Vi) => left.is_aksara(),
        (Vi, _) => from_end(before, 1).is_aksara() && right.is_aksara() && right.class != As,
        _ => left.is_aksara() && right.is_aksara() && from_start(after, 1).class == Vf,
    }
}
