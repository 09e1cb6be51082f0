//! A plug-in host: each plug-in edits a document through an object, within limits on time and memory.

use std::alloc::System;
use std::time::Duration;

use perlite::Language::{self, Perl, Ruby};
use perlite::{Class, Error, Interpreter, Metered};

#[global_allocator]
static ALLOCATOR: Metered<System> = Metered(System);

const PLUGINS: [(&str, Language, &str); 5] = [
    ("title.pl", Perl, r#"sub edit ($page) { $page->replace($page->text =~ s/(\w+)/\u$1/gr) }"#),
    ("sign.rb", Ruby, r#"def edit(page) = page.replace(page.text + " (#{page.text.split.size} words)")"#),
    ("stuck.pl", Perl, "sub edit { 1 while 1 }"),
    ("greedy.rb", Ruby, "def edit(page) = (copies = []; loop { copies << page.text * 100_000 })"),
    ("broken.rb", Ruby, "def edit(page)\n  page.text.shout\nend"),
];

struct Page(String);

fn page_class() -> Class<Page> {
    Class::new("Page").method("text", |_, page: &mut Page, ()| Ok(page.0.clone())).method(
        "replace",
        |_, page, (text,): (String,)| {
            page.0 = text;
            Ok(())
        },
    )
}

/// Each plug-in gets an interpreter of its own, and a copy of the text, so one that fails changes nothing.
fn edit(name: &str, language: Language, source: &str, text: &str) -> Result<String, Error> {
    let mut interpreter = Interpreter::new();
    interpreter.set_memory_limit(Some(32 << 20))?;
    interpreter.set_time_limit(Some(Duration::from_secs(1)));
    interpreter.define_class(language, page_class())?;
    let prelude = if language == Perl { "use v5.40; " } else { "" };
    let script = interpreter.compile(language, name, &format!("{prelude}{source}"))?;
    interpreter.execute::<()>(&script)?;
    let page = interpreter.wrap(language, Page(text.into()))?;
    interpreter.call_as::<()>(language, "edit", (&page,))?;
    interpreter.call_method(&page, "text", ())
}

fn main() {
    let mut text = String::from("a short report");
    for (name, language, source) in PLUGINS {
        match edit(name, language, source, &text) {
            Ok(edited) => text = edited,
            Err(Error::Exception(error)) => println!("{name}, line {}: {error}", error.line().unwrap_or(0)),
            Err(error) => println!("{name}: {error}"),
        }
    }
    println!("{text}");
}
