//! Compile errors and warnings, in perl's wording.

use std::fmt::Display;

use super::Parser;
use crate::optree::Span;
use crate::optree::{Flags, OpCode, SourceKind};
use crate::runtime::perl::phases::ChecksOnly;
use crate::runtime::perl::warnings::{self, Category};
use crate::runtime::perl::{convert, errors};
use crate::runtime::sources::{Mark, Sources};
use crate::runtime::{Flow, Host, Site, limits};

const MAX_ERRORS: usize = 10;

impl Parser<'_> {
    pub(super) fn new_site(&self, line: u32) -> &'static Site {
        self.keep(Site { line: line.into(), pragmas: self.pragmas.clone() })
    }

    /// Runs `act` with the host reporting the line that is being compiled.
    pub(super) fn here<R>(&mut self, act: impl FnOnce(&mut dyn Host) -> R) -> R {
        self.at(self.new_site(self.line()), act)
    }

    pub(super) fn at<R>(&mut self, site: &'static Site, act: impl FnOnce(&mut dyn Host) -> R) -> R {
        let position = self.build.leaf(OpCode::Null);
        position.site.set(site);
        let previous = self.host.move_to(position);
        let result = act(self.host);
        self.host.move_to(previous);
        result
    }

    pub(super) fn is_warning(&self, category: Category) -> bool {
        warnings::is_on(self.host, &self.pragmas, category)
    }

    pub(super) fn warn(&mut self, category: Category, message: impl Display) -> Flow<()> {
        let is_issued = match category.is_on_by_default() {
            true => !warnings::is_off(self.host, &self.pragmas, category),
            false => warnings::is_on(self.host, &self.pragmas, category),
        };
        if !is_issued {
            return Ok(());
        }
        self.here(|host| warnings::warn_by_default(host, category, message))
    }

    /// As [`warn`](Self::warn), for a warning that is on unless a pragma turns it off.
    pub(super) fn warn_by_default(&mut self, category: Category, message: impl Display) -> Flow<()> {
        self.here(|host| warnings::warn_by_default(host, category, message))
    }

    pub(super) fn place(&self, position: usize) -> String {
        format!("at {} line {}", self.pragmas.file, self.source.line_at(position))
    }

    /// Notes where an error is, for a report that underlines it.
    pub(super) fn mark(&mut self, range: std::ops::Range<usize>, advice: Option<String>) {
        let (file, line) = (self.pragmas.file.clone(), self.source.line_at(range.start));
        let span = self.source.offset + range.start..self.source.offset + range.end;
        self.host.extension::<Sources>().mark(Mark { file, line, span, is_from_compiler: true, advice });
    }

    /// Notes an error, and lets parsing go on.
    pub(super) fn error(&mut self, message: impl Display) {
        self.mark(self.last_start..self.source.position.max(self.last_start + 1), None);
        self.errors.push(match self.source.line_at(self.last_start) {
            // What a switch such as `-M` stands for is on no line.
            0 => format!("{message}.\n"),
            _ => format!("{message} {}.\n", self.place(self.last_start)),
        });
    }

    /// Stops compiling, with the errors so far and then this one.
    pub(super) fn fatal<T>(&mut self, message: impl Display) -> Flow<T> {
        self.error(message);
        self.raise(String::new())
    }

    pub(super) fn raise<T>(&mut self, ending: String) -> Flow<T> {
        let message = std::mem::take(&mut self.errors).concat() + &ending;
        let unwind = self.here(|host| errors::throw(host, message.into()));
        self.host.hooks.trace.iter_mut().for_each(|trace| trace.is_from_compiler = true);
        Err(unwind)
    }

    pub(super) fn too_deep<T>(&mut self) -> Flow<T> {
        self.fatal(format_args!("Brackets or blocks are nested too deeply (the limit is {})", limits::NESTING))
    }

    pub(super) fn stop_if_failed(&mut self) -> Flow<()> {
        if self.errors.is_empty() { Ok(()) } else { self.abort() }
    }

    pub(super) fn stop_if_too_many_errors(&mut self) -> Flow<()> {
        if self.errors.len() < MAX_ERRORS {
            Ok(())
        } else {
            self.raise(format!("{} has too many errors.\n", self.pragmas.file))
        }
    }

    pub(super) fn abort<T>(&mut self) -> Flow<T> {
        let file = self.pragmas.file.clone();
        let ending = match self.kind {
            SourceKind::Program if self.host.extension::<ChecksOnly>().0 => format!("{file} had compilation errors.\n"),
            SourceKind::Program => format!("Execution of {file} aborted due to compilation errors.\n"),
            _ => String::new(),
        };
        self.raise(ending)
    }

    /// Reports the barewords, from number `first` on, that no construct has accepted as a name.
    pub(super) fn check_barewords(&mut self, first: usize) {
        for word in self.barewords.split_off(first).into_iter().filter(|word| word.has(Flags::BARE)) {
            let name = word.constant().map(convert::plain_text).unwrap_or_default();
            let (Span { start, end }, site) = (word.span.get(), word.site.get());
            let (file, line, span) = (site.pragmas.file.clone(), site.line.get(), start as usize..end as usize);
            self.errors
                .push(format!("Bareword \"{name}\" not allowed while \"strict subs\" in use at {file} line {line}.\n"));
            self.host.extension::<Sources>().mark(Mark { file, line, span, is_from_compiler: true, advice: None });
        }
    }
}
