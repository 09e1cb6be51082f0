//! The encodings that are a table from sequences of one to three bytes to characters.
//!
//! The mappings are those of Perl's Encode, which differ from the web's: a byte that a code page leaves out stays out.
//! A table is unpacked when it is first used.
//!
//! `make_tables.pl` writes `tables.bin`: a line with the name and size of each table, an empty line, and the tables.
//! Each is a zlib stream of numbers in base 128. They give the length and bytes of the substitute, and then for each
//! mapping its shape, the step from the last sequence, and the step from the last character to each of its own.

use std::sync::{LazyLock, OnceLock};

use hashbrown::HashMap;

use super::Step;

static PACKED: &[u8] = include_bytes!("tables.bin");

/// No table unpacks to more than this.
const LARGEST: usize = 256 << 10;

struct Entry {
    name: &'static str,
    packed: &'static [u8],
    table: OnceLock<Table>,
}

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let end_of_index = memchr::memmem::find(PACKED, b"\n\n").expect("the index ends in an empty line");
    let index = str::from_utf8(&PACKED[..end_of_index]).expect("the index is text");
    let mut rest = &PACKED[end_of_index + 2..];
    let entry = |line: &'static str| {
        let (name, size) = line.split_once(' ')?;
        Some(Entry { name, packed: rest.split_off(..size.parse().ok()?)?, table: OnceLock::new() })
    };
    index.lines().filter_map(entry).collect()
});

/// What a byte means, after those that led to its page.
#[derive(Clone, Copy)]
enum Cell {
    Unmapped,
    Character(char),
    /// An index into `clusters`.
    Cluster(u32),
    /// An index into `pages`.
    Page(u32),
}

#[derive(Clone, Copy)]
struct Sequence {
    /// The bytes are at the end.
    padded: [u8; 3],
    length: u8,
}

impl Sequence {
    fn bytes(&self) -> &[u8] {
        &self.padded[3 - usize::from(self.length)..]
    }
}

pub struct Table {
    /// What Encode calls it.
    pub name: &'static str,
    /// What is written for a character that it lacks, where that is no error.
    pub substitute: Vec<u8>,
    /// A tree with a level for each byte. The first page is its root.
    pages: Vec<[Cell; 256]>,
    /// The Macintosh encodings spell some sequences as several characters.
    clusters: Vec<String>,
    sequences: HashMap<char, Sequence>,
    extends_ascii: bool,
}

impl Table {
    /// `name` is what Encode calls it, such as `cp1252`, `iso-8859-2`, `shiftjis` or `euc-jp`, in any case.
    pub fn named(name: &str) -> Option<&'static Table> {
        let entry = ENTRIES.iter().find(|entry| entry.name.eq_ignore_ascii_case(name))?;
        Some(entry.table.get_or_init(|| Table::unpack(entry).expect("the tables are sound")))
    }

    /// Whether ASCII text is itself in this encoding.
    pub fn extends_ascii(&self) -> bool {
        self.extends_ascii
    }

    /// What the non-empty `bytes` start with. Where that is invalid, only its first byte is blamed.
    #[inline]
    pub fn read(&'static self, bytes: &[u8]) -> Step {
        let mut page = &self.pages[0];
        for (index, byte) in bytes.iter().enumerate() {
            match page[usize::from(*byte)] {
                Cell::Unmapped => return Step::Invalid(1),
                Cell::Character(character) => return Step::Character(character, index + 1),
                Cell::Cluster(cluster) => return Step::Text(&self.clusters[cluster as usize], index + 1),
                Cell::Page(next) => page = &self.pages[next as usize],
            }
        }
        Step::Incomplete
    }

    #[inline]
    pub fn sequence_for(&self, character: char) -> Option<&[u8]> {
        self.sequences.get(&character).map(Sequence::bytes)
    }

    fn unpack(entry: &Entry) -> Option<Table> {
        const DECODES: u32 = 1;
        const ENCODES: u32 = 2;

        let mut buffer = vec![0; LARGEST];
        let (unpacked, _) = zlib_rs::decompress_slice(&mut buffer, entry.packed, zlib_rs::InflateConfig::default());
        let mut numbers = Numbers(unpacked.iter());
        let substitute_length = numbers.next()? as usize;
        let mut table = Table {
            name: entry.name,
            substitute: numbers.by_ref().take(substitute_length).map(|byte| byte as u8).collect(),
            pages: vec![[Cell::Unmapped; 256]],
            clusters: Vec::new(),
            sequences: HashMap::new(),
            extends_ascii: false,
        };
        let (mut last_sequence, mut last_character, mut text) = (0, 0, String::new());
        while let Some(shape) = numbers.next() {
            let [_, padded @ ..] = numbers.step(&mut last_sequence)?.to_be_bytes();
            let sequence = Sequence { padded, length: (shape >> 2 & 3) as u8 };
            text.clear();
            for _ in 0..shape >> 4 {
                text.push(char::from_u32(numbers.step(&mut last_character)?)?);
            }
            if shape & DECODES != 0 {
                table.add_decoding(sequence.bytes(), &text)?;
            }
            if shape & ENCODES != 0 {
                table.sequences.insert(text.parse().ok()?, sequence);
            }
        }
        table.extends_ascii = (0..0x80).all(|byte| table.keeps(byte));
        Some(table)
    }

    fn keeps(&self, byte: u8) -> bool {
        matches!(self.pages[0][usize::from(byte)], Cell::Character(character) if character == char::from(byte))
            && self.sequence_for(byte.into()) == Some(&[byte])
    }

    fn add_decoding(&mut self, sequence: &[u8], text: &str) -> Option<()> {
        let ((last, leading), mut page) = (sequence.split_last()?, 0);
        for byte in leading.iter().map(|byte| usize::from(*byte)) {
            page = match self.pages[page][byte] {
                Cell::Page(next) => next as usize,
                _ => {
                    self.pages[page][byte] = Cell::Page(self.pages.len() as u32);
                    self.pages.push([Cell::Unmapped; 256]);
                    self.pages.len() - 1
                }
            };
        }
        self.pages[page][usize::from(*last)] = text.parse().map(Cell::Character).unwrap_or_else(|_| {
            self.clusters.push(text.into());
            Cell::Cluster(self.clusters.len() as u32 - 1)
        });
        Some(())
    }
}

/// Numbers in base 128, with the top bit set on each digit but the last.
struct Numbers<'a>(std::slice::Iter<'a, u8>);

impl Iterator for Numbers<'_> {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        let mut number = 0;
        loop {
            let digit = *self.0.next()?;
            number = number << 7 | u32::from(digit & 0x7F);
            if digit < 0x80 {
                return Some(number);
            }
        }
    }
}

impl Numbers<'_> {
    /// Moves `position` by the next number, whose lowest bit is its sign.
    fn step(&mut self, position: &mut u32) -> Option<u32> {
        let step = self.next()?;
        *position = position.wrapping_add(step >> 1 ^ (step & 1).wrapping_neg());
        Some(*position)
    }
}
