//! The encodings of one byte a character that the web has no use for: those of DOS and of mainframes.
//!
//! Their tables come from the C library's `iconv`, on first use.

use std::sync::OnceLock;

use crate::runtime::perl::system::calls;

/// The web takes the last two for Windows code pages.
const NAMES: [&str; 22] = [
    "cp37",
    "cp437",
    "cp500",
    "cp737",
    "cp775",
    "cp850",
    "cp852",
    "cp855",
    "cp857",
    "cp858",
    "cp860",
    "cp861",
    "cp862",
    "cp863",
    "cp864",
    "cp865",
    "cp869",
    "cp875",
    "cp1026",
    "cp1047",
    "iso-8859-9",
    "iso-8859-11",
];

#[derive(PartialEq)]
pub struct CodePage {
    pub name: &'static str,
    characters: [Option<char>; 256],
}

impl CodePage {
    /// `name` is in lower case, with no hyphens.
    pub fn named(name: &str) -> Option<&'static CodePage> {
        static PAGES: [OnceLock<Option<CodePage>>; NAMES.len()] = [const { OnceLock::new() }; NAMES.len()];
        let name = name.replace("ibm", "cp").replace("cp037", "cp37").replace("latin5", "iso88599");
        let index = NAMES.iter().position(|known| known.replace('-', "") == name)?;
        PAGES[index].get_or_init(|| CodePage::load(NAMES[index])).as_ref()
    }

    fn load(name: &'static str) -> Option<CodePage> {
        let mut characters = calls::code_page(&name.replace("cp37", "cp037"))?;
        if name == "cp1047" {
            // As on z/OS, a line ends in the byte that IBM's table calls "next line".
            characters.swap(0x15, 0x25);
        }
        Some(CodePage { name, characters })
    }

    pub fn decode(&self, byte: u8) -> Option<char> {
        self.characters[usize::from(byte)]
    }

    pub fn encode(&self, character: char) -> Option<u8> {
        let same = u8::try_from(character).ok().filter(|byte| self.decode(*byte) == Some(character));
        same.or_else(|| (0..=u8::MAX).find(|byte| self.decode(*byte) == Some(character)))
    }
}
