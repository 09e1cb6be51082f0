//! A cache of the decimal strings of small integers, which programs often use as hash keys.

use std::cell::OnceCell;

use crate::value::Str;

const COUNT: usize = 1024;

#[derive(Default)]
pub struct IntegerStrings(OnceCell<Box<[OnceCell<Str>]>>);

impl IntegerStrings {
    #[inline]
    pub fn get(&self, number: i64) -> Option<&Str> {
        let index = usize::try_from(number).ok().filter(|index| *index < COUNT)?;
        let numeral = self.0.get_or_init(|| vec![OnceCell::new(); COUNT].into()).get(index)?;
        Some(numeral.get_or_init(|| itoa::Buffer::new().format(number).into()))
    }
}
