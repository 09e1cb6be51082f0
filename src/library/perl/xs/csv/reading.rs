//! Splits a record into fields. It reads further lines from a handle only while a field is open.

use std::rc::Rc;

use super::super::interface::*;
use super::diagnostics::{self, END_OF_DATA};
use super::settings::{Csv, Formula, Settings, is_binary};
use crate::runtime::Unwind;
use crate::runtime::perl::io::input::{Names, read_line};
use crate::value::{Marks, utf8};

pub enum Source {
    Text(Str),
    Handle(Value),
}

#[derive(Default)]
pub struct Record {
    /// Empty if the fields went to bound columns.
    pub fields: Vec<Value>,
    pub flags: Vec<Value>,
    pub is_past_end: bool,
}

const QUOTED: i64 = 1;
const BINARY: i64 = 2;
const LOOSE_QUOTE: i64 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Token {
    Separator,
    Quote,
    /// The `eol` attribute, where that is more than a newline.
    Eol,
    Byte(u8),
    End,
}

const NEWLINE: Token = Token::Byte(b'\n');
const RETURN: Token = Token::Byte(b'\r');

/// What ends a field.
#[derive(PartialEq, Eq)]
enum Boundary {
    Field,
    Record,
}

enum Failure {
    /// With how far before the current position it is.
    Syntax(diagnostics::Number, usize),
    Other(diagnostics::Number),
    Unwind(Unwind),
}

impl From<Unwind> for Failure {
    fn from(unwind: Unwind) -> Failure {
        Failure::Unwind(unwind)
    }
}

type Parsed<T> = Result<T, Failure>;

struct Reader<'a> {
    host: &'a mut dyn Host,
    csv: &'a Csv,
    settings: Rc<Settings>,
    handle: Option<Value>,
    line: Str,
    at: usize,
    is_wide: bool,
    has_ended: bool,
    field: Vec<u8>,
    flags: i64,
    /// How many fields have been started.
    count: usize,
    record: Record,
    bound: Option<Vec<Scalar>>,
}

/// Gives nothing after an error or at the end of the data, which it records in the object. If a callback clears
/// the error, the record is what was read before it.
pub fn read(host: &mut dyn Host, csv: &Csv, source: Source) -> Flow<Option<Record>> {
    let (line, handle) = match source {
        Source::Text(text) => (text, None),
        Source::Handle(handle) if csv.cache.has_ahead.get() => {
            (csv.object.text("_AHEAD").unwrap_or_default(), Some(handle))
        }
        Source::Handle(handle) => (Str::default(), Some(handle)),
    };
    if csv.cache.has_error_input.take() {
        csv.object.set_field("_ERROR_INPUT", Value::Undef);
    }
    let (settings, field, bound) = (csv.settings(), Vec::with_capacity(64), csv.bound_columns());
    let (is_wide, record) =
        (line.is_wide() || settings.is_wide, Record { fields: Vec::with_capacity(8), ..Record::default() });
    let mut reader = Reader {
        host,
        csv,
        settings,
        handle,
        line,
        at: 0,
        is_wide,
        has_ended: false,
        field,
        flags: 0,
        count: 0,
        record,
        bound,
    };
    let outcome = reader.fields();
    let is_whole = reader.report(outcome)?;
    csv.object.set_field("_RECNO", csv.object.integer("_RECNO").saturating_add(1));
    csv.object.set_field("_EOF", false);
    let is_consistent = reader.check_count()?;
    reader.keep_rest_of_line();
    (is_whole && is_consistent || diagnostics::is_cleared(reader.host)).then(|| reader.typed_record()).transpose()
}

impl Reader<'_> {
    fn report(&mut self, outcome: Parsed<()>) -> Flow<bool> {
        let number = match outcome {
            Ok(()) => return Ok(true),
            Err(Failure::Unwind(unwind)) => return Err(unwind),
            Err(Failure::Other(number)) => number,
            Err(Failure::Syntax(number, back)) => {
                self.csv.object.set_field("_ERROR_POS", self.at as i64 - back as i64);
                self.csv.object.set_field("_ERROR_FLD", self.count);
                diagnostics::record_error_input(
                    self.csv,
                    if self.has_ended { Value::Undef } else { (&self.line).into() },
                );
                number
            }
        };
        diagnostics::set(self.host, self.csv, number).map(|_| false)
    }

    fn check_count(&mut self) -> Flow<bool> {
        let expected = &self.csv.cache.strict_count;
        if self.settings.strict && expected.get() == 0 {
            expected.set(self.count);
        }
        if !self.settings.strict || self.count == expected.get() || self.has_ended && self.count == 0 {
            return Ok(true);
        }
        self.report(Err(Failure::Syntax(2014, 0)))
    }

    fn keep_rest_of_line(&mut self) {
        if self.handle.is_none() {
            return;
        }
        if self.csv.cache.has_ahead.get() && self.at < self.line.len() {
            return self.csv.object.set_field("_AHEAD", self.line.slice(self.at..self.line.len()));
        }
        self.csv.cache.has_ahead.set(false);
        if self.has_ended {
            self.csv.object.set_field("_EOF", true);
        }
    }

    fn typed_record(mut self) -> Flow<Record> {
        for (field, kind) in
            self.record.fields.iter_mut().zip(&self.settings.types).filter(|(field, _)| field.is_defined())
        {
            match kind {
                1 => *field = convert::number(self.host, field)?.clamped().into(),
                2 => *field = convert::float(self.host, field)?.into(),
                _ => {}
            }
        }
        Ok(Record { is_past_end: self.has_ended && self.count == 0, ..self.record })
    }

    fn next_line(&mut self) -> Flow<bool> {
        if self.has_ended {
            return Ok(false);
        }
        let Some(handle) = self.handle.as_ref() else { return Ok(false) };
        let (host, eol) = (&mut *self.host, &self.settings.eol);
        let separator = match &eol[..] {
            b"" => None,
            b"\n" if !self.settings.verbatim => None,
            // A file whose lines end in a newline alone is read too.
            b"\r\n" if !self.settings.verbatim => Some(&b"\n"[..]),
            own => Some(own),
        };
        let outer =
            separator.map(|separator| host.globals.input_separator.replace_scalar(Scalar::holding(separator.into())));
        let line = if super::writing::is_plain_file(handle) {
            read_line(host, handle, Names::Interpreted)
        } else {
            methods::call_scalar(host, handle, "getline", &[])
        };
        outer.map(|outer| host.globals.input_separator.replace_scalar(outer));
        let line = line?;
        let line = if line.is_defined() { convert::text(host, &line)? } else { Str::default() };
        self.has_ended = line.is_empty();
        if !self.has_ended {
            self.is_wide |= line.is_wide();
            (self.line, self.at) = (line, 0);
        }
        Ok(!self.has_ended)
    }

    #[inline]
    fn next(&mut self) -> Flow<Token> {
        if self.at >= self.line.len() && !self.next_line()? {
            return Ok(Token::End);
        }
        let (rest, settings) = (&self.line.bytes()[self.at..], &*self.settings);
        let is_next = |text: &[u8]| text.first() == Some(&rest[0]) && (text.len() == 1 || rest.starts_with(text));
        let (token, length) = match rest[0] {
            byte if settings.ordinary[usize::from(byte)] => (Token::Byte(byte), 1),
            _ if is_next(&settings.separator) => (Token::Separator, settings.separator.len()),
            _ if is_next(&settings.quote) => (Token::Quote, settings.quote.len()),
            _ if is_next(&settings.eol) && self.is_own_eol() => (Token::Eol, settings.eol.len()),
            byte => (Token::Byte(byte), 1),
        };
        self.at += length;
        Ok(token)
    }

    fn is_own_eol(&self) -> bool {
        let is_usual = matches!(self.settings.eol[..], [b'\n'] | [b'\r', b'\n']);
        if self.settings.verbatim { self.handle.is_some() } else { !is_usual }
    }

    fn put(&mut self, token: Token) {
        match token {
            Token::Separator => self.field.extend_from_slice(&self.settings.separator),
            Token::Quote => self.field.extend_from_slice(&self.settings.quote),
            Token::Eol => self.field.extend_from_slice(&self.settings.eol),
            Token::Byte(byte) => return self.field.push(byte),
            Token::End => {}
        }
        if self.settings.is_wide {
            self.flags |= BINARY;
        }
    }

    fn is_escape(&self, token: Token) -> bool {
        match token {
            Token::Quote => self.settings.quote[..] == *self.settings.escape.as_slice(),
            _ => self.settings.escape.map(Token::Byte) == Some(token),
        }
    }

    fn is_blank(&self, token: Token) -> bool {
        self.settings.allow_whitespace && matches!(token, Token::Byte(b' ' | b'\t'))
    }

    /// Takes `byte`, and the ordinary bytes after it. `error` is that for a binary one, where those are not allowed.
    #[inline]
    fn put_run(&mut self, byte: u8, error: diagnostics::Number) -> Parsed<()> {
        let rest = &self.line.bytes()[self.at..];
        let length = rest.iter().position(|byte| !self.settings.ordinary[usize::from(*byte)]).unwrap_or(rest.len());
        let start = self.field.len();
        self.field.push(byte);
        self.field.extend_from_slice(&rest[..length]);
        if let Some(binary) = self.field[start..].iter().copied().position(is_binary) {
            self.flags |= BINARY;
            if !self.settings.binary && !self.is_wide {
                self.at += binary;
                return Err(Failure::Syntax(error, 1));
            }
        }
        self.at += length;
        Ok(())
    }

    /// Takes what would end a line, as data.
    fn put_line_end(&mut self, token: Token, error: diagnostics::Number) -> Parsed<()> {
        self.flags |= BINARY;
        if !self.settings.binary {
            return Err(Failure::Syntax(error, 1));
        }
        self.put(token);
        Ok(())
    }

    fn fields(&mut self) -> Parsed<()> {
        let mut token = self.next()?;
        while self.is_comment(token) {
            self.at = self.line.len();
            token = self.next()?;
        }
        if token == Token::End && self.handle.is_some() {
            return Err(Failure::Other(END_OF_DATA));
        }
        loop {
            (self.count, self.flags) = (self.count + 1, 0);
            self.field.clear();
            while self.is_blank(token) {
                token = self.next()?;
            }
            let boundary = if token == Token::Quote { self.quoted()? } else { self.unquoted(token)? };
            if boundary == Boundary::Record && self.count == 1 && self.flags & QUOTED == 0 && self.is_no_record() {
                self.count = 0;
                token = self.first_of_next_record()?;
                continue;
            }
            self.finish_field()?;
            if boundary == Boundary::Record {
                return Ok(());
            }
            token = self.next()?;
        }
    }

    fn first_of_next_record(&mut self) -> Parsed<Token> {
        loop {
            match self.next()? {
                Token::End => return Err(Failure::Other(END_OF_DATA)),
                token if self.is_comment(token) => self.at = self.line.len(),
                token => return Ok(token),
            }
        }
    }

    fn is_comment(&self, token: Token) -> bool {
        let comment = &self.settings.comment;
        comment.first().is_some_and(|first| token == Token::Byte(*first))
            && self.line.bytes()[self.at..].starts_with(&comment[1..])
    }

    /// Whether a line with one field is to be passed over: it is empty, or it names the separator, as spreadsheets do.
    fn is_no_record(&mut self) -> bool {
        match self.field.split_at_checked(4) {
            _ if self.handle.is_none() => false,
            _ if self.field.is_empty() => self.settings.skip_empty_rows,
            Some((word, separator @ [_, ..]))
                if word.eq_ignore_ascii_case(b"sep=") && separator.len() <= 16 && !self.csv.object.is_set("_RECNO") =>
            {
                self.csv.learn("sep", separator);
                self.settings = self.csv.settings();
                true
            }
            _ => false,
        }
    }

    fn unquoted(&mut self, mut token: Token) -> Parsed<Boundary> {
        let mut is_first = true;
        loop {
            match token {
                Token::Separator => return Ok(Boundary::Field),
                Token::End | Token::Eol => return Ok(Boundary::Record),
                NEWLINE if self.settings.verbatim && !is_first && !self.is_last_of_line() => {
                    self.put_line_end(token, 2030)?
                }
                NEWLINE => return Ok(Boundary::Record),
                RETURN if !self.settings.verbatim => {
                    let error = if is_first { Failure::Syntax(2031, 2) } else { Failure::Syntax(2032, 1) };
                    return self.after_return(error);
                }
                Token::Quote if self.settings.allow_loose_quotes => {
                    self.flags |= LOOSE_QUOTE;
                    self.put(token);
                }
                Token::Quote => return Err(Failure::Syntax(2034, 1)),
                _ if self.is_escape(token) && !is_first => match self.next()? {
                    Token::End => return Err(Failure::Syntax(2035, 2)),
                    escaped => self.put(escaped),
                },
                _ if self.is_escape(token) && self.settings.allow_unquoted_escape => self.escape(2035)?,
                _ if self.is_escape(token) => {}
                Token::Byte(byte) => self.put_run(byte, 2037)?,
            }
            (token, is_first) = (self.next()?, false);
        }
    }

    /// Whether the last token ended a line that a handle gave, when nothing else is known to end one.
    fn is_last_of_line(&self) -> bool {
        self.handle.is_some() && self.settings.eol.is_empty() && self.at == self.line.len()
    }

    /// A carriage return ends a record before a newline, and in a file whose lines turn out to end with it alone.
    fn after_return(&mut self, error: Failure) -> Parsed<Boundary> {
        let may_learn = self.handle.is_some() && self.settings.eol.is_empty();
        let before = self.at;
        match self.next()? {
            NEWLINE => return Ok(Boundary::Record),
            Token::End if may_learn => return Ok(Boundary::Record),
            Token::Byte(byte) if is_binary(byte) && byte != b'\r' => return Err(error),
            _ if !may_learn => return Err(error),
            _ => self.at = if self.at > before { before } else { 0 },
        }
        self.csv.learn("eol", b"\r");
        self.settings = self.csv.settings();
        self.csv.cache.has_ahead.set(true);
        Ok(Boundary::Record)
    }

    fn escape(&mut self, error_at_end: diagnostics::Number) -> Parsed<()> {
        match self.next()? {
            Token::End => return Err(Failure::Syntax(error_at_end, 2)),
            Token::Byte(b'0') => self.field.push(0),
            token @ (Token::Quote | Token::Separator) => self.put(token),
            token if self.is_escape(token) || self.settings.allow_loose_escapes => self.put(token),
            _ => return Err(Failure::Syntax(2025, 2)),
        }
        Ok(())
    }

    fn quoted(&mut self) -> Parsed<Boundary> {
        self.flags |= QUOTED;
        let mut token = self.next()?;
        loop {
            match token {
                Token::End => return Err(Failure::Syntax(2027, 1)),
                Token::Quote => match self.after_quote()? {
                    AfterQuote::Closed(boundary) => return Ok(boundary),
                    AfterQuote::Escaped => {}
                    AfterQuote::Loose(next) => {
                        token = next;
                        continue;
                    }
                },
                Token::Separator => self.put(token),
                _ if self.is_escape(token) => self.escape(2024)?,
                Token::Eol if self.settings.eol == b"\r" && self.handle.is_none() => self.put_line_end(token, 2022)?,
                Token::Eol | NEWLINE => self.put_line_end(token, 2021)?,
                RETURN if !self.settings.verbatim => self.put_line_end(token, 2022)?,
                Token::Byte(byte) => self.put_run(byte, 2026)?,
            }
            token = self.next()?;
        }
    }

    fn after_quote(&mut self) -> Parsed<AfterQuote> {
        let (mut held, mut token) = (Token::Quote, self.next()?);
        while self.is_blank(token) {
            if self.settings.allow_loose_quotes {
                self.put(std::mem::replace(&mut held, token));
            }
            token = self.next()?;
        }
        let is_escape = self.is_escape(held);
        let is_loose = if is_escape { self.settings.allow_loose_escapes } else { self.settings.allow_loose_quotes };
        match token {
            Token::Separator => return Ok(AfterQuote::Closed(Boundary::Field)),
            Token::End | Token::Eol | NEWLINE => return Ok(AfterQuote::Closed(Boundary::Record)),
            RETURN => {
                return self
                    .after_return(Failure::Syntax(if is_escape { 2023 } else { 2010 }, 2))
                    .map(AfterQuote::Closed);
            }
            Token::Byte(b'0') if is_escape => self.field.push(0),
            Token::Quote if is_escape => {
                self.flags |= if self.is_wide { BINARY } else { 0 };
                self.put(token);
            }
            _ if is_loose => {
                self.put(held);
                return Ok(AfterQuote::Loose(token));
            }
            _ if is_escape => return Err(Failure::Syntax(2023, 2)),
            _ => return Err(Failure::Syntax(2011, 1)),
        }
        Ok(AfterQuote::Escaped)
    }

    fn finish_field(&mut self) -> Parsed<()> {
        let (settings, is_quoted) = (&*self.settings, self.flags & QUOTED != 0);
        let mut bytes = &self.field[..];
        while let ([start @ .., b' ' | b'\t'], true) = (bytes, settings.allow_whitespace && !is_quoted) {
            bytes = start;
        }
        let is_wide = self.flags & BINARY != 0 && (settings.decode_utf8 || self.is_wide) && utf8::is_well_formed(bytes);
        let mut field = Value::from(Str::from_storage(bytes, is_wide && settings.decode_utf8));
        if settings.formula != Formula::Keep && bytes.starts_with(b"=") {
            field = super::treat_formula(self.host, self.csv, field, self.count)?;
        }
        if (settings.empty_is_undef || settings.blank_is_undef && !is_quoted)
            && matches!(&field, Value::Str(text) if text.is_empty())
        {
            field = Value::Undef;
        }
        if settings.keep_meta_info > 0 {
            self.record.flags.push(self.flags.into());
        }
        let Some(bound) = &self.bound else {
            self.record.fields.push(field);
            return Ok(());
        };
        match bound.get(self.count - 1) {
            None => Err(Failure::Other(3006)),
            Some(cell) if cell.header().has(Marks::READ_ONLY) => Err(Failure::Other(3008)),
            Some(cell) => Ok(scalars::set(self.host, cell, field)?),
        }
    }
}

/// What a quote inside a quoted field turns out to be.
enum AfterQuote {
    Closed(Boundary),
    Escaped,
    /// It is data, and this token follows it.
    Loose(Token),
}
