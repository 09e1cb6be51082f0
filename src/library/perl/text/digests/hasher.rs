//! The state of a digest that is being made. Unlike the crates' own, it takes parts of a byte, and a program can save
//! and restore it. The crates supply the compression functions.

use std::array::from_fn;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Algorithm {
    Md5,
    Sha1,
    Sha224,
    Sha256,
    Sha384,
    Sha512,
    Sha512To224,
    Sha512To256,
}

use Algorithm::*;

const SHA1_START: [u64; 8] = [0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0, 0, 0, 0];

#[rustfmt::skip]
const SHA512_STARTS: [[u64; 8]; 4] = [
    [0xCBBB9D5DC1059ED8, 0x629A292A367CD507, 0x9159015A3070DD17, 0x152FECD8F70E5939,
     0x67332667FFC00B31, 0x8EB44A8768581511, 0xDB0C2E0D64F98FA7, 0x47B5481DBEFA4FA4],
    [0x6A09E667F3BCC908, 0xBB67AE8584CAA73B, 0x3C6EF372FE94F82B, 0xA54FF53A5F1D36F1,
     0x510E527FADE682D1, 0x9B05688C2B3E6C1F, 0x1F83D9ABFB41BD6B, 0x5BE0CD19137E2179],
    [0x8C3D37C819544DA2, 0x73E1996689DCD4D6, 0x1DFAB7AE32FF9C82, 0x679DD514582F9FCF,
     0x0F6D2B697BD44DA8, 0x77E36F7304C48942, 0x3F9D85A86A1D36C8, 0x1112E6AD91D692A1],
    [0x22312194FC2BF72C, 0x9F555FA3C84C64C2, 0x2393B86B6F53B151, 0x963877195940EABD,
     0x96283EE2A88EFFE3, 0xBE5E1E2553863992, 0x2B0199FC2C85B8AA, 0x0EB72DDC81C52CA2],
];

impl Algorithm {
    /// As `Digest::SHA` numbers them, with 5 for MD5.
    const NUMBERS: [(Algorithm, i64); 8] = [
        (Md5, 5),
        (Sha1, 1),
        (Sha224, 224),
        (Sha256, 256),
        (Sha384, 384),
        (Sha512, 512),
        (Sha512To224, 512_224),
        (Sha512To256, 512_256),
    ];

    pub fn numbered(number: i64) -> Option<Algorithm> {
        Algorithm::NUMBERS.into_iter().find(|(_, own)| *own == number).map(|(algorithm, _)| algorithm)
    }

    pub fn number(self) -> i64 {
        Algorithm::NUMBERS[self as usize].1
    }

    fn start(self) -> [u64; 8] {
        let [sha384, sha512, to_224, to_256] = SHA512_STARTS;
        match self {
            Md5 | Sha1 => SHA1_START,
            Sha224 => sha384.map(|word| word & 0xFFFF_FFFF),
            Sha256 => sha512.map(|word| word >> 32),
            Sha384 => sha384,
            Sha512 => sha512,
            Sha512To224 => to_224,
            Sha512To256 => to_256,
        }
    }

    /// In bytes, as are the other lengths.
    fn word_length(self) -> usize {
        if matches!(self, Md5 | Sha1 | Sha224 | Sha256) { 4 } else { 8 }
    }

    fn block_length(self) -> usize {
        16 * self.word_length()
    }

    fn digest_length(self) -> usize {
        match self {
            Md5 => 16,
            Sha1 => 20,
            Sha224 | Sha512To224 => 28,
            Sha256 | Sha512To256 => 32,
            Sha384 => 48,
            Sha512 => 64,
        }
    }

    /// Mixes the whole blocks of `bytes` into `words`.
    fn compress(self, words: &mut [u64; 8], bytes: &[u8]) {
        fn narrowly<const COUNT: usize>(words: &mut [u64; 8], compress: impl FnOnce(&mut [u32; COUNT])) {
            let mut narrow = from_fn(|index| words[index] as u32);
            compress(&mut narrow);
            words[..COUNT].copy_from_slice(&narrow.map(u64::from));
        }
        match self {
            Md5 => narrowly(words, |words| md5::block_api::compress(words, bytes.as_chunks().0)),
            Sha1 => narrowly(words, |words| sha1::block_api::compress(words, bytes.as_chunks().0)),
            Sha224 | Sha256 => narrowly(words, |words| sha2::block_api::compress256(words, bytes.as_chunks().0)),
            _ => sha2::block_api::compress512(words, bytes.as_chunks().0),
        }
    }
}

#[derive(Clone)]
pub struct Hasher {
    pub algorithm: Algorithm,
    pub words: [u64; 8],
    pub bit_count: u128,
    /// The bits after the last whole block, padded with zeros to a whole byte.
    pending: Vec<u8>,
}

impl Hasher {
    pub fn new(algorithm: Algorithm) -> Hasher {
        Hasher { algorithm, words: algorithm.start(), bit_count: 0, pending: Vec::new() }
    }

    pub fn pending(&self) -> &[u8] {
        &self.pending
    }

    /// Takes up saved work. `block` starts with the bits that `bit_count` leaves after its last whole block.
    pub fn restore(&mut self, words: [u64; 8], bit_count: u128, block: &[u8]) {
        let pending_count = (bit_count % (8 * self.algorithm.block_length() as u128)) as usize;
        (self.words, self.bit_count) = (words, bit_count - pending_count as u128);
        self.pending.clear();
        self.add_bits(&[block, &[0; 128]].concat(), pending_count);
    }

    pub fn add(&mut self, bytes: &[u8]) {
        if !self.bit_count.is_multiple_of(8) {
            return self.add_bits(bytes, 8 * bytes.len());
        }
        self.bit_count = self.bit_count.wrapping_add(8 * bytes.len() as u128);
        let block_length = self.algorithm.block_length();
        let (head, rest) = bytes.split_at(bytes.len().min((block_length - self.pending.len()) % block_length));
        self.pending.extend_from_slice(head);
        self.compress_if_full();
        self.algorithm.compress(&mut self.words, rest);
        self.pending.extend_from_slice(&rest[rest.len() - rest.len() % block_length..]);
    }

    /// Adds the first `count` bits of `bytes`, highest first.
    pub fn add_bits(&mut self, bytes: &[u8], count: usize) {
        let whole = if self.bit_count.is_multiple_of(8) { count / 8 } else { 0 };
        if whole > 0 {
            self.add(&bytes[..whole]);
        }
        for index in 8 * whole..count {
            let (bit, offset) = (bytes[index / 8] << (index % 8) & 0x80, self.bit_count % 8);
            match self.pending.last_mut() {
                Some(last) if offset > 0 => *last |= bit >> offset,
                _ => self.pending.push(bit),
            }
            self.bit_count = self.bit_count.wrapping_add(1);
            self.compress_if_full();
        }
    }

    fn compress_if_full(&mut self) {
        if self.pending.len() == self.algorithm.block_length() && self.bit_count.is_multiple_of(8) {
            self.algorithm.compress(&mut self.words, &self.pending);
            self.pending.clear();
        }
    }

    /// Gives the digest, and starts afresh.
    pub fn finish(&mut self) -> Vec<u8> {
        let (algorithm, bit_count) = (self.algorithm, self.bit_count);
        let (word_length, block_length) = (algorithm.word_length(), algorithm.block_length());
        let spell = |number: u128, length: usize| match algorithm {
            Md5 => number.to_le_bytes()[..length].to_vec(),
            _ => number.to_be_bytes()[16 - length..].to_vec(),
        };
        self.add_bits(&[0x80], 8 - (bit_count % 8) as usize);
        let zeros = (2 * block_length - self.pending.len() - 2 * word_length) % block_length;
        self.add(&[0; 128][..zeros]);
        self.add(&spell(bit_count, 2 * word_length));
        let words = std::mem::replace(self, Hasher::new(algorithm)).words;
        words.into_iter().flat_map(|word| spell(word.into(), word_length)).take(algorithm.digest_length()).collect()
    }
}
