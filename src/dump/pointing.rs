//! Shows the source line of an uncaught error, with the expression at fault underlined.

use std::io::{IsTerminal, Write};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::runtime::Runtime;
use crate::runtime::sources::{Mark, Sources, Text};

/// An expression of more lines than this is underlined only on its first.
const LONGEST: usize = 4;

/// When an error that nothing catches is followed by its source line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pointing {
    #[default]
    Never,
    /// When standard error is a terminal.
    OnTerminal,
    Always,
}

impl Pointing {
    pub(crate) fn applies(self) -> bool {
        self == Pointing::Always || self == Pointing::OnTerminal && std::io::stderr().is_terminal()
    }
}

/// The source of an error, if the program has asked for that. `place` is the file and line that its message gives.
pub fn snippet(runtime: &mut Runtime, place: Option<(&str, u32)>) -> Option<String> {
    runtime.extension::<Pointing>().applies().then(|| find_and_render(runtime.extension(), place))?
}

/// Follows the report of an error.
pub fn write(snippet: Option<String>) {
    // There is nowhere to report a failure to write this.
    _ = snippet.map(|snippet| writeln!(std::io::stderr(), "{snippet}"));
}

/// An error that blames its caller, or that was raised long ago, has no mark: its whole line is underlined.
fn find_and_render(sources: &Sources, place: Option<(&str, u32)>) -> Option<String> {
    let Some((file, line)) = place else {
        let mark = sources.marks.front()?;
        return render(&mark.file.to_string(), sources.text(&mark.file)?, mark.line, Some(mark));
    };
    let there = || sources.marks.iter().filter(|mark| mark.line == line && mark.file == *file);
    let first_from_compiler = there().take_while(|mark| !mark.is_from_compiler).count();
    let from_compiler = there().skip(first_from_compiler).take_while(|mark| mark.is_from_compiler).last();
    render(file, sources.text(&file.into())?, line, from_compiler.or_else(|| there().next_back()))
}

/// The part of `span` to underline, if it is in the program's own text.
fn visible(text: &Text, span: &Range<usize>) -> Option<Range<usize>> {
    let bytes =
        text.bytes.get(span.clone()).filter(|bytes| span.start >= text.start && !bytes.trim_ascii().is_empty())?;
    let (bytes, end) = (bytes.trim_ascii_end(), span.start + bytes.trim_ascii_end().len());
    let ends: Vec<usize> = memchr::memchr_iter(b'\n', bytes).take(LONGEST).collect();
    Some(span.start..if ends.len() < LONGEST { end } else { span.start + ends[0] })
}

fn render(file: &str, text: &Text, line: u32, mark: Option<&Mark>) -> Option<String> {
    let span = mark.and_then(|mark| visible(text, &mark.span)).or_else(|| text.line(line))?;
    // Each part is decoded alone, so that bytes which are not UTF-8 cannot move the span.
    let [before, faulty, after] = [text.start..span.start, span.clone(), span.end..text.bytes.len()]
        .map(|part| String::from_utf8_lossy(&text.bytes[part]));
    let underline = AnnotationKind::Primary.span(before.len()..before.len() + faulty.len());
    let snippet = Snippet::source([before, faulty, after].concat()).path(file).annotation(underline);
    let advice = mark.and_then(|mark| mark.advice.as_deref()).map(|advice| Level::HELP.message(advice));
    let is_coloured =
        std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|word| word.is_empty());
    let renderer = if is_coloured { Renderer::styled() } else { Renderer::plain() };
    Some(renderer.render(&[Group::with_level(Level::ERROR).element(snippet).elements(advice)]))
}
