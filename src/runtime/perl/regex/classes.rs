//! Sets of characters by name: `\w`, `[:alpha:]` and `\p{...}`, as Perl defines them.

use crate::runtime::perl::text::transliteration::Ranges;

pub struct NamedClass {
    pub name: &'static str,
    /// The first and the last character of each range, under ASCII's rules.
    ascii: &'static [u8],
    /// The content of a bracketed class for the engine, under Unicode's rules.
    pub unicode: &'static str,
    /// The same for everything else. The engine cannot negate a union inside brackets, so some are only near.
    pub unicode_complement: &'static str,
}

impl NamedClass {
    pub fn ascii_ranges(&self) -> Ranges {
        self.ascii.chunks(2).map(|pair| pair[0].into()..=pair[1].into()).collect()
    }
}

const fn class(
    name: &'static str,
    ascii: &'static [u8],
    unicode: &'static str,
    unicode_complement: &'static str,
) -> NamedClass {
    NamedClass { name, ascii, unicode, unicode_complement }
}

static CLASSES: &[NamedClass] = &[
    class("word", b"09AZ__az", r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}", r"\W"),
    class("digit", b"09", r"\d", r"\D"),
    class("space", b"\t\r  ", r"\p{White_Space}", r"\P{White_Space}"),
    class("blank", b"\t\t  ", r"\h", r"\H"),
    class("alpha", b"AZaz", r"\p{Alphabetic}", r"\P{Alphabetic}"),
    class("alnum", b"09AZaz", r"\p{Alphabetic}\p{Nd}", "[:^alnum:]"),
    class("upper", b"AZ", r"\p{Uppercase}", r"\P{Uppercase}"),
    class("lower", b"az", r"\p{Lowercase}", r"\P{Lowercase}"),
    class("cased", b"AZaz", r"\p{Cased}", r"\P{Cased}"),
    class("punct", b"!/:@[`{~", "[:punct:]", "[:^punct:]"),
    class("graph", b"!~", r"[:graph:]\p{Co}", "[:^graph:]"),
    class("print", b" ~", r"[:print:]\p{Co}", "[:^print:]"),
    class("cntrl", b"\0\x1f\x7f\x7f", r"\p{Cc}", r"\P{Cc}"),
    class("xdigit", b"09AFaf", r"\p{Hex_Digit}", r"\P{Hex_Digit}"),
    class("ascii", b"\0\x7f", "[:ascii:]", "[:^ascii:]"),
];

pub fn named(name: &str, ignore_case: bool) -> Option<&'static NamedClass> {
    let name = if ignore_case && matches!(name, "upper" | "lower") { "cased" } else { name };
    CLASSES.iter().find(|class| class.name == name)
}

/// The long names of the general categories, each before the short one that the engine knows.
const CATEGORIES: &str = "letter l casedletter l& lc l& uppercaseletter lu lowercaseletter ll titlecaseletter lt \
    title lt titlecase lt modifierletter lm otherletter lo mark m combiningmark m nonspacingmark mn spacingmark mc \
    enclosingmark me number n decimalnumber nd letternumber nl othernumber no punctuation p punct p \
    connectorpunctuation pc dashpunctuation pd openpunctuation ps closepunctuation pe initialpunctuation pi \
    finalpunctuation pf otherpunctuation po symbol s mathsymbol sm currencysymbol sc modifiersymbol sk \
    othersymbol so separator z spaceseparator zs lineseparator zl paragraphseparator zp other c control cc \
    format cf surrogate cs privateuse co unassigned cn all any unicode any";

static BLOCKS: &[(&[&str], u32, u32)] = &[
    (&["basiclatin", "ascii"], 0, 0x7F),
    (&["latin1supplement", "latin1sup", "latin1"], 0x80, 0xFF),
    (&["latinextendeda", "latinexta"], 0x100, 0x17F),
    (&["latinextendedb", "latinextb"], 0x180, 0x24F),
    (&["ipaextensions"], 0x250, 0x2AF),
    (&["combiningdiacriticalmarks", "diacriticals"], 0x300, 0x36F),
    (&["greekandcoptic", "greek"], 0x370, 0x3FF),
    (&["cyrillic"], 0x400, 0x4FF),
    (&["armenian"], 0x530, 0x58F),
    (&["hebrew"], 0x590, 0x5FF),
    (&["arabic"], 0x600, 0x6FF),
    (&["devanagari"], 0x900, 0x97F),
    (&["thai"], 0xE00, 0xE7F),
    (&["hanguljamo"], 0x1100, 0x11FF),
    (&["latinextendedadditional"], 0x1E00, 0x1EFF),
    (&["generalpunctuation"], 0x2000, 0x206F),
    (&["currencysymbols"], 0x20A0, 0x20CF),
    (&["arrows"], 0x2190, 0x21FF),
    (&["mathematicaloperators"], 0x2200, 0x22FF),
    (&["boxdrawing"], 0x2500, 0x257F),
    (&["miscellaneoussymbols"], 0x2600, 0x26FF),
    (&["dingbats"], 0x2700, 0x27BF),
    (&["cjksymbolsandpunctuation"], 0x3000, 0x303F),
    (&["hiragana"], 0x3040, 0x309F),
    (&["katakana"], 0x30A0, 0x30FF),
    (&["cjkunifiedideographs", "cjk"], 0x4E00, 0x9FFF),
    (&["hangulsyllables"], 0xAC00, 0xD7AF),
    (&["privateusearea"], 0xE000, 0xF8FF),
    (&["halfwidthandfullwidthforms"], 0xFF00, 0xFFEF),
    (&["emoticons"], 0x1F600, 0x1F64F),
];

#[derive(Clone)]
pub enum Set {
    Ranges(Ranges),
    /// Under the rules of the subject's form.
    Named(&'static NamedClass),
    /// A property that the engine knows by this name.
    Property(String),
    /// `\h` or `\v`
    Escape(char),
}

#[derive(Clone)]
pub struct Member {
    pub set: Set,
    pub is_negated: bool,
}

impl From<Set> for Member {
    fn from(set: Set) -> Member {
        Member { set, is_negated: false }
    }
}

/// What `\p{name}` stands for. Whether the engine knows a [`Set::Property`] is still to be found out.
pub fn property(name: &str, ignore_case: bool) -> Option<Member> {
    let name = name.strip_suffix("L_").map_or(name.into(), |start| format!("{start}L&"));
    let loose = name.replace([' ', '\t', '_', '-'], "").replace(':', "=").to_ascii_lowercase();
    let loose = loose.strip_prefix("is").unwrap_or(&loose);
    Some(match loose.split_once('=') {
        None if loose == "assigned" => Member { set: Set::Property("cn".into()), is_negated: true },
        None => loose.strip_prefix("in").and_then(block).unwrap_or_else(|| single_name(loose, ignore_case)).into(),
        Some(("gc" | "generalcategory" | "category", value)) => single_name(value, ignore_case).into(),
        Some(("blk" | "block", value)) => block(value)?.into(),
        Some((name, "y" | "yes" | "t" | "true")) => single_name(name, ignore_case).into(),
        Some((name, "n" | "no" | "f" | "false")) => Member { set: single_name(name, ignore_case), is_negated: true },
        Some(_) => Set::Property(loose.into()).into(),
    })
}

fn block(name: &str) -> Option<Set> {
    BLOCKS.iter().find(|(names, ..)| names.contains(&name)).map(|(_, first, last)| Set::Ranges(vec![*first..=*last]))
}

fn single_name(name: &str, ignore_case: bool) -> Set {
    let words: Vec<&str> = CATEGORIES.split(' ').collect();
    let name = match words.chunks(2).find(|pair| pair[0] == name).map_or(name, |pair| pair[1]) {
        "lu" | "ll" | "lt" if ignore_case => "l&",
        "vertspace" => return Set::Escape('v'),
        "horizspace" => "blank",
        "uppercase" => "upper",
        "lowercase" => "lower",
        "spaceperl" | "xperlspace" => "space",
        "perlspace" => "posixspace",
        "perlword" => "posixword",
        name => name,
    };
    let ascii = name.strip_prefix("posix").and_then(|name| named(name, ignore_case));
    let unicode = named(name.strip_prefix("xposix").unwrap_or(name), ignore_case);
    (ascii.map(|class| Set::Ranges(class.ascii_ranges())).or(unicode.map(Set::Named)))
        .unwrap_or_else(|| Set::Property(name.into()))
}
