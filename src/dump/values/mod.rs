//! Values as text, for the trace and the REPL, in the notation of the language that holds them.
//!
//! Invariant: no user code runs. An object is shown by its content, and what is tied says only that.

mod perl;
mod ruby;

use crate::value::{Str, Value, utf8};

pub struct Printer<'a> {
    /// Where the locals are that values may stand for.
    stack: &'a [Value],
    /// How many levels of containers are opened.
    depth: usize,
    /// How many items of a container, and four times as many characters of a string, are shown.
    width: usize,
    /// The addresses of the containers that are being shown.
    open: Vec<usize>,
}

impl Printer<'_> {
    /// For a line that holds many values.
    pub fn brief(stack: &[Value]) -> Printer<'_> {
        Printer { stack, depth: 1, width: 5, open: Vec::new() }
    }

    pub fn full() -> Printer<'static> {
        Printer { stack: &[], depth: 8, width: 200, open: Vec::new() }
    }

    pub fn list<T>(&mut self, mut items: impl Iterator<Item = T>, show: impl Fn(&mut Self, T) -> String) -> String {
        let mut shown: Vec<String> = items.by_ref().take(self.width).map(|item| show(self, item)).collect();
        shown.extend(items.next().map(|_| "...".into()));
        shown.join(", ")
    }

    /// What `content` makes of the inside of a container, unless that is too deep or is being shown already.
    fn inside(&mut self, address: usize, content: impl FnOnce(&mut Self) -> String) -> String {
        if self.open.len() >= self.depth || self.open.contains(&address) {
            return "...".into();
        }
        self.open.push(address);
        let text = content(self);
        self.open.pop();
        text
    }

    fn string(&self, text: &Str, quote: impl Fn(&Str) -> String) -> String {
        let is_start = |(_, byte): &(usize, &u8)| !text.is_wide() || !utf8::is_continuation(**byte);
        match text.bytes().iter().enumerate().filter(is_start).nth(4 * self.width) {
            Some((end, _)) => quote(&text.slice(0..end)) + "...",
            None => quote(text),
        }
    }
}
