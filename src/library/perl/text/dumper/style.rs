//! The settings of a dump, from `Data::Dumper`'s package variables or from the fields of one of its objects.

use super::quoting::Escapes;
use crate::runtime::perl::convert;
use crate::runtime::{Flow, Host};
use crate::value::{Str, Value};

pub struct Style {
    pub indent: i64,
    pub pad: Str,
    pub pair: Str,
    pub variable_name: Str,
    pub bless: Str,
    pub freezer: Str,
    pub toaster: Str,
    pub max_depth: usize,
    pub max_recursion: usize,
    pub sort_keys: Value,
    pub is_pure: bool,
    pub is_terse: bool,
    pub escapes: Escapes,
    pub copies_deeply: bool,
    pub quotes_keys: bool,
    pub has_trailing_comma: bool,
    pub deparses: bool,
    /// The implementation in Perl leaves a string that looks like an integer without quotes.
    pub is_like_pure_perl: bool,
}

impl Style {
    pub fn read(host: &mut dyn Host, setting: &dyn Fn(&mut dyn Host, &str) -> Flow<Value>) -> Flow<Style> {
        let sort_keys = setting(host, "Sortkeys")?;
        let mut text = |name| setting(host, name).map(|value| convert::plain_text(&value));
        let [pad, pair, variable_name, bless, freezer, toaster] =
            ["Pad", "Pair", "Varname", "Bless", "Freezer", "Toaster"].map(&mut text);
        let mut number = |name| setting(host, name).map(|value| convert::plain_number(&value).clamped().max(0));
        let (indent, max_depth, max_recursion) = (number("Indent")?, number("Maxdepth")?, number("Maxrecurse")?);
        let mut is_on = |name| setting(host, name).map(|value| convert::plain_truth(&value));
        Ok(Style {
            indent,
            pad: pad?,
            pair: pair?,
            variable_name: variable_name?,
            bless: bless?,
            freezer: freezer?,
            toaster: toaster?,
            max_depth: max_depth as usize,
            max_recursion: max_recursion as usize,
            sort_keys,
            is_pure: is_on("Purity")?,
            is_terse: is_on("Terse")?,
            escapes: if is_on("Useqq")? { Escapes::All } else { Escapes::Needed },
            copies_deeply: is_on("Deepcopy")?,
            quotes_keys: is_on("Quotekeys")?,
            has_trailing_comma: is_on("Trailingcomma")?,
            deparses: is_on("Deparse")?,
            is_like_pure_perl: is_on("Useperl")?,
        })
    }
}
