//! Sets of the kinds of [`Value`]: what has been seen of an operand, or what is known of it.

use crate::value::Value;

bitflags::bitflags! {
    /// Each bit is at the position of its variant's tag.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Kinds: u64 {
        const INT = 1;
        const FLOAT = 1 << 1;
        const UNSIGNED = 1 << 2;
        const UNDEF = 1 << 3;
        const FALSE = 1 << 4;
        const TRUE = 1 << 5;
        const SYMBOL = 1 << 6;
        const MODULE = 1 << 7;
        const BLOCK = 1 << 8;
        const MISSING = 1 << 9;
        const SLOT = 1 << 10;
        const ALIAS = 1 << 11;
        const MAGIC = 1 << 12;
        const STR = 1 << 14;
        const SCALAR = 1 << 18;
        const ARRAY = 1 << 19;
        const HASH = 1 << 20;
        const CODE = 1 << 21;
        const TEXT = 1 << 25;
        const MAP = 1 << 26;
        const OBJECT = 1 << 27;
        const ENVIRONMENT = 1 << 28;

        const NUMBER = Self::INT.bits() | Self::FLOAT.bits();
        const TRUTH = Self::FALSE.bits() | Self::TRUE.bits();
        const NO_PAYLOAD = Self::UNDEF.bits() | Self::TRUTH.bits() | Self::MISSING.bits();
        /// Data that is all in its two words.
        const IMMEDIATE = Self::MISSING.bits() - 1;
        const OWNS_NOTHING = Self::ALIAS.bits() - 1;
        /// See [`Value::is_direct`].
        const DIRECT = Self::ANY.bits() & !(Self::STR.bits() - Self::MISSING.bits());
        /// Perl's references to arrays, hashes and subs.
        const REFERENCE = Self::ARRAY.bits() | Self::HASH.bits() | Self::CODE.bits();
        /// What Ruby's cycle collector looks into.
        const CONTAINER = Self::ARRAY.bits() | Self::MAP.bits() | Self::OBJECT.bits() | Self::ENVIRONMENT.bits();
        const ANY = (1 << Self::TAG_LIMIT) - 1;
    }
}

impl Kinds {
    /// Every tag is below this.
    pub const TAG_LIMIT: i64 = 32;

    pub fn of(value: &Value) -> Kinds {
        Kinds::from_bits_retain(1 << value.tag())
    }

    /// The tag of its first kind.
    pub fn tag(self) -> i64 {
        self.bits().trailing_zeros().into()
    }

    pub fn is_single(self) -> bool {
        self.bits().is_power_of_two()
    }

    pub fn is_within(self, others: Kinds) -> bool {
        others.contains(self)
    }

    /// How many kinds it has, if their tags are consecutive.
    pub fn run_length(self) -> Option<i64> {
        ((self.bits() >> self.tag()) + 1).is_power_of_two().then(|| self.bits().count_ones().into())
    }

    /// What to guard for, of the `supported` kinds, where these have been seen. Code for a few kinds is no quicker than
    /// code for their whole family, and fails more often.
    pub fn widened(self, supported: Kinds) -> Kinds {
        let families = [Kinds::NUMBER, Kinds::IMMEDIATE, Kinds::REFERENCE | Kinds::UNDEF];
        match families.into_iter().find(|family| self.is_within(*family)) {
            _ if self.is_single() => self,
            Some(family) if !self.is_empty() => family & supported,
            _ => supported,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::{Array, Code, Definition, Hash, Label, Scalar, ruby};

    #[test]
    fn each_kind_is_at_the_tag_of_its_variant() {
        let code = Code::with(Label::new("main".into(), "f".into()), Definition::Declared);
        let samples = [
            (Value::Int(1), Kinds::INT),
            (1.5.into(), Kinds::FLOAT),
            (Value::Undef, Kinds::UNDEF),
            (Value::True, Kinds::TRUE),
            (ruby::Symbol::new("a").into(), Kinds::SYMBOL),
            (Value::Block(ruby::LentBlock { frame: 0, index: 0 }), Kinds::BLOCK),
            (Value::Missing, Kinds::MISSING),
            (Value::Slot(0), Kinds::SLOT),
            (Value::Alias(Scalar::default()), Kinds::ALIAS),
            (Value::Magic(crate::value::Opaque::wrapping(())), Kinds::MAGIC),
            ("a".into(), Kinds::STR),
            (Value::ScalarRef(Scalar::default()), Kinds::SCALAR),
            (Array::default().into(), Kinds::ARRAY),
            (Hash::default().into(), Kinds::HASH),
            (code.into(), Kinds::CODE),
            (ruby::Map::default().into(), Kinds::MAP),
        ];
        for (value, kind) in samples {
            assert!(Kinds::of(&value) == kind);
            assert_eq!(kind.is_within(Kinds::DIRECT), value.is_direct());
            assert_eq!(kind.is_within(Kinds::OWNS_NOTHING), value.owns_nothing());
        }
    }
}
