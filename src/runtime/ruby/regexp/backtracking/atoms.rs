//! Characters, classes and anchors, which PCRE2 matches so that they mean the same in both engines.

use std::cell::{Cell, OnceCell};

use crate::runtime::pcre::{Form, Program, Spans, Start, Subject};
use crate::runtime::ruby::characters;

pub struct Atom {
    pattern: String,
    form: Form,
    program: OnceCell<Program>,
    /// If it matches one character: the answers so far, for each that is ASCII.
    ascii: Option<[Cell<Option<bool>>; 128]>,
}

impl Atom {
    pub fn new(text: &str, width: Option<usize>, form: Form) -> Atom {
        let ascii = (width == Some(1)).then_some([const { Cell::new(None) }; 128]);
        Atom { pattern: format!("(*NO_START_OPT)\\G{text}"), form, program: OnceCell::new(), ascii }
    }

    /// Where it ends, if it matches at `offset`. `next` is the byte there.
    #[inline]
    pub fn end(&self, subject: &Subject, offset: usize, next: Option<u8>) -> Result<Option<usize>, String> {
        let Some(answers) = &self.ascii else { return self.ask(subject, offset) };
        let Some(byte) = next else { return Ok(None) };
        let Some(answer) = answers.get(usize::from(byte)) else { return self.ask(subject, offset) };
        if answer.get().is_none() {
            answer.set(Some(self.ask(subject, offset)?.is_some()));
        }
        Ok((answer.get() == Some(true)).then_some(offset + 1))
    }

    /// A bit for each character of ASCII that it matches.
    pub fn ascii_members(&self) -> u128 {
        let ascii: String = (0..128).map(char::from).collect();
        let subject = Subject::examine(characters::utf8(ascii), &mut Default::default());
        let subject = if self.form == Form::Utf8 { subject.taken_as_stored() } else { subject };
        (0..128).filter(|code| matches!(self.ask(&subject, *code), Ok(Some(_)))).map(|code| 1 << code).sum()
    }

    #[inline(never)]
    fn ask(&self, subject: &Subject, offset: usize) -> Result<Option<usize>, String> {
        let program = match self.program.get() {
            Some(program) => program,
            None => {
                let program = Program::compile(&self.pattern, self.form).map_err(|error| error.to_string())?;
                self.program.get_or_init(|| program)
            }
        };
        let (start, mut spans) = (Start { offset, must_advance: false }, Spans::new());
        let is_found = program.find(subject, start, &mut spans).map_err(|error| error.to_string())?;
        Ok(is_found.then(|| spans[1]))
    }
}
