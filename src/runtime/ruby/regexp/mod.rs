//! Ruby's regular expressions, on PCRE2.

mod syntax;

use std::cell::{OnceCell, RefCell};

use crate::runtime::pcre::{Form, Program, Spans, Start, Subject};
use crate::value::Str;
use crate::value::ruby::Text;

pub const IGNORE_CASE: i64 = 1;
pub const EXTENDED: i64 = 2;
pub const MULTILINE: i64 = 4;
/// `/o`, which only the compiler sees.
pub const ONCE: i64 = 1 << 8;

pub struct Regexp {
    pub source: Str,
    pub options: i64,
    /// The name of each group, if they have names.
    pub names: Vec<String>,
    needs_utf8: bool,
    /// For bytes, UTF-8 and damaged UTF-8.
    programs: [OnceCell<Program>; 3],
    /// The last subject that was not ASCII, so that matching along it examines it once.
    examined: RefCell<Option<Subject>>,
}

impl Regexp {
    pub fn new(source: Str, options: i64) -> Result<Regexp, String> {
        let syntax::Translation { names, needs_utf8, .. } = syntax::translate(&source, options, Form::Bytes)?;
        let (programs, examined) = Default::default();
        let regexp = Regexp { source, options, names, needs_utf8, programs, examined };
        regexp.program(if needs_utf8 { Form::Utf8 } else { Form::Bytes })?;
        Ok(regexp)
    }

    fn program(&self, form: Form) -> Result<&Program, String> {
        let cell = &self.programs[(form as usize).saturating_sub(1)];
        if let Some(program) = cell.get() {
            return Ok(program);
        }
        let pattern = syntax::translate(&self.source, self.options, form)?.pattern;
        let program = Program::compile(&pattern, form).map_err(|error| syntax::reword(&error.to_string()))?;
        Ok(cell.get_or_init(|| program))
    }

    pub fn subject(&self, text: &Text) -> Subject {
        let mut content = text.content();
        if text.is_narrow() && !self.needs_utf8 {
            return Subject::of_bytes(content);
        }
        if !content.is_wide() {
            content.set_wide(true);
        }
        let mut examined = self.examined.borrow_mut();
        examined.take_if(|subject| !subject.text().is(&content));
        examined.get_or_insert_with(|| Subject::examine(content).taken_as_stored()).clone()
    }

    /// Looks for a match at or after the byte `offset`.
    pub fn find(&self, subject: &Subject, offset: usize, spans: &mut Spans) -> Result<bool, String> {
        let start = Start { offset, must_advance: false };
        self.program(subject.form())?.find(subject, start, spans).map_err(|error| error.to_string())
    }
}
