//! `Storable`, in perl's own format (2.11), so that each reads what the other wrote.
//!
//! An image is a header and one *item*: a kind byte and its content. Items are numbered in the order in which they
//! start, and one that is met again is written as that number, its *tag*.

mod reading;
mod writing;

use super::octets;
use crate::runtime::Native;
use crate::runtime::perl::convert;
use crate::value::Value;

pub static STORABLE: &[Native] = &[
    Native::scalar("_freeze", 3, |host, given| {
        let order = if convert::truth(host, &given[1])? { Order::Network } else { Order::Native };
        let purpose = if convert::truth(host, &given[2])? { Purpose::Cloning } else { Purpose::Storing };
        Ok(writing::image(host, &given[0], order, purpose)?.as_slice().into())
    }),
    Native::list("_thaw", 3, |host, given, _| {
        let permitted = Permitted::from_bits_retain(convert::integer(host, &given[1])?);
        let purpose = if convert::truth(host, &given[2])? { Purpose::Cloning } else { Purpose::Storing };
        let source = match &given[0] {
            Value::CodeRef(read) => reading::Source::Stream(read.clone()),
            image => reading::Source::Image(octets(host, image)?, 0),
        };
        reading::image(host, source, permitted, purpose)
    }),
];

const MAJOR_VERSION: u8 = 2;
const MINOR_VERSION: u8 = 11;

/// What an image in native order says of its machine: the order of bytes, and the sizes of C's numbers.
const MACHINE: &[u8] =
    if cfg!(target_endian = "little") { b"\x0812345678\x04\x08\x08\x08" } else { b"\x0887654321\x04\x08\x08\x08" };

/// Data that is nested more deeply is refused, whatever `$Storable::recursion_limit` says.
const DEPTH_LIMIT: usize = 1_000_000;

/// Why an image is made. Hooks are told.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Storing,
    /// For `dclone`, which reads it back at once.
    Cloning,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Native,
    Network,
}

bitflags::bitflags! {
    /// `$Storable::flags`
    #[derive(Clone, Copy)]
    struct Permitted: i64 {
        const BLESSING = 2;
        const TYING = 4;
    }
}

mod kind {
    pub const SEEN: u8 = 0;
    pub const LONG_BYTES: u8 = 1;
    pub const ARRAY: u8 = 2;
    pub const HASH: u8 = 3;
    pub const REFERENCE: u8 = 4;
    pub const UNDEF: u8 = 5;
    pub const INTEGER: u8 = 6;
    pub const FLOAT: u8 = 7;
    pub const SMALL_INTEGER: u8 = 8;
    pub const NETWORK_INTEGER: u8 = 9;
    pub const BYTES: u8 = 10;
    pub const TIED_ARRAY: u8 = 11;
    pub const TIED_HASH: u8 = 12;
    pub const TIED_SCALAR: u8 = 13;
    /// perl's one shared `undef`. In an array it is a hole.
    pub const ABSENT: u8 = 14;
    pub const TRUE: u8 = 15;
    pub const FALSE: u8 = 16;
    pub const BLESSED: u8 = 17;
    pub const BLESSED_AS_BEFORE: u8 = 18;
    pub const HOOKED: u8 = 19;
    pub const OVERLOADED_REFERENCE: u8 = 20;
    pub const TIED_KEY: u8 = 21;
    pub const TIED_INDEX: u8 = 22;
    pub const TEXT: u8 = 23;
    pub const LONG_TEXT: u8 = 24;
    pub const FLAGGED_HASH: u8 = 25;
    pub const CODE: u8 = 26;
    pub const WEAK_REFERENCE: u8 = 27;
    pub const WEAK_OVERLOADED_REFERENCE: u8 = 28;
    pub const VERSION: u8 = 29;
    pub const LONG_VERSION: u8 = 30;
    pub const UNDEF_ELEMENT: u8 = 31;
    pub const PATTERN: u8 = 32;
}

/// The flags of a hash and of each of its keys.
mod hash_flag {
    pub const RESTRICTED: u8 = 1;
    pub const WIDE_KEY: u8 = 1;
    pub const FORMERLY_WIDE_KEY: u8 = 2;
    pub const LOCKED_VALUE: u8 = 4;
    pub const KEY_IS_ITEM: u8 = 8;
    pub const PLACEHOLDER: u8 = 16;
}

/// The flags of an object that its class has frozen. The low bits say whether it is a scalar, an array or a hash.
mod hook_flag {
    pub const TYPE: u8 = 3;
    /// The type that is followed by a byte for the kind of tie. The object that it is tied to ends the item.
    pub const TIED: u8 = 3;
    /// That byte, for a scalar. Those for an array and a hash follow.
    pub const FIRST_TIE: u8 = 4;
    pub const LONG_CLASS: u8 = 4;
    pub const LONG_STRING: u8 = 8;
    pub const LONG_LIST: u8 = 0x10;
    pub const KNOWN_CLASS: u8 = 0x20;
    /// An item comes next, and then the flags again.
    pub const ITEM_FOLLOWS: u8 = 0x40;
    pub const HAS_LIST: u8 = 0x80;
}
