//! The lookups behind `charnames`.

use crate::runtime::Native;
use crate::runtime::perl::convert;
use crate::runtime::perl::text::character_names;

pub static CHARNAMES: &[Native] = &[
    Native::scalar("_text", 1, |host, given| {
        let name = convert::text(host, &given[0])?;
        Ok(character_names::text(host, &name)?.into())
    }),
    Native::scalar("_name", 1, |host, given| {
        Ok(u32::try_from(convert::integer(host, &given[0])?).ok().and_then(character_names::name).into())
    }),
];
