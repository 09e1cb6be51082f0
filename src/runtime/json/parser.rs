//! Reads JSON in one pass and without recursion, so that no depth of nesting can overflow the stack.
//!
//! Strings are passed on as bytes. Whether they are valid UTF-8 is for the language to decide.

/// What is accepted beyond RFC 8259.
#[derive(Clone, Copy, Default)]
pub struct Dialect {
    pub deepest: usize,
    pub allows_comments: bool,
    /// `NaN`, `Infinity` and `-Infinity`
    pub allows_non_finite: bool,
    pub allows_trailing_commas: bool,
    pub allows_control_characters: bool,
    pub allows_tabs: bool,
    /// From `#` to the end of the line.
    pub allows_shell_comments: bool,
    pub allows_single_quotes: bool,
    pub allows_bare_keys: bool,
    /// `\xFF` and `\377`
    pub allows_byte_escapes: bool,
    /// `("Class")[1, 2]`
    pub allows_tags: bool,
    pub refuses_lone_surrogates: bool,
}

/// Makes the values of a language.
pub trait Builder {
    type Value;
    type Error;

    fn null(&mut self) -> Result<Self::Value, Self::Error>;
    fn boolean(&mut self, truth: bool) -> Result<Self::Value, Self::Error>;
    fn integer(&mut self, digits: &str) -> Result<Self::Value, Self::Error>;
    /// A number with a fraction or an exponent.
    fn decimal(&mut self, digits: &str) -> Result<Self::Value, Self::Error>;
    fn non_finite(&mut self, number: f64) -> Result<Self::Value, Self::Error>;
    fn string(&mut self, bytes: &[u8]) -> Result<Self::Value, Self::Error>;
    fn key(&mut self, bytes: &[u8]) -> Result<Self::Value, Self::Error>;
    fn array(&mut self, items: std::vec::Drain<Self::Value>) -> Result<Self::Value, Self::Error>;
    /// Keys and values alternate. The object starts at the byte `start`.
    fn object(&mut self, members: std::vec::Drain<Self::Value>, start: usize) -> Result<Self::Value, Self::Error>;
    /// The tag, and then the items.
    fn tagged(&mut self, items: std::vec::Drain<Self::Value>) -> Result<Self::Value, Self::Error> {
        self.array(items)
    }
}

#[derive(Clone, Copy)]
pub enum Problem {
    EndOfInput,
    Character,
    /// It starts as a word or a comment does, but is none.
    Word,
    Number,
    OpenComment,
    OpenString,
    ControlCharacter,
    Escape,
    UnicodeEscape,
    LoneSurrogate,
    SurrogatePair,
    FirstKey,
    LaterKey,
    Colon,
    AfterItem,
    AfterMember,
    AfterDocument,
    TooDeep(usize),
}

pub enum Failure<E> {
    /// With the byte at which it is.
    Syntax(Problem, usize),
    Builder(E),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Container {
    Array,
    Object,
    Tagged,
}

struct Open {
    container: Container,
    /// Where its first value is among the pending ones, and where it starts in the text.
    first: usize,
    start: usize,
}

struct Parser<'a, B: Builder> {
    text: &'a [u8],
    at: usize,
    dialect: Dialect,
    builder: &'a mut B,
    open: Vec<Open>,
    /// The values of all the containers that are open.
    pending: Vec<B::Value>,
    unescaped: Vec<u8>,
}

type Parsed<T, B> = Result<T, Failure<<B as Builder>::Error>>;

pub fn parse<B: Builder>(text: &[u8], dialect: Dialect, builder: &mut B) -> Parsed<B::Value, B> {
    let mut parser = Parser::new(text, dialect, builder);
    let value = parser.document()?;
    match parser.peek()? {
        None => Ok(value),
        Some(_) => parser.fail(Problem::AfterDocument),
    }
}

/// Reads the first value, and says where it ends.
pub fn parse_prefix<B: Builder>(text: &[u8], dialect: Dialect, builder: &mut B) -> Parsed<(B::Value, usize), B> {
    let mut parser = Parser::new(text, dialect, builder);
    Ok((parser.document()?, parser.at))
}

impl<'a, B: Builder> Parser<'a, B> {
    fn new(text: &'a [u8], dialect: Dialect, builder: &'a mut B) -> Self {
        let (open, pending, unescaped) = Default::default();
        Parser { text, at: 0, dialect, builder, open, pending, unescaped }
    }
    #[cold]
    fn fail<T>(&self, problem: Problem) -> Parsed<T, B> {
        Err(Failure::Syntax(problem, self.at))
    }

    fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    /// The next byte that is not space or a comment.
    #[inline]
    fn peek(&mut self) -> Parsed<Option<u8>, B> {
        loop {
            match self.text.get(self.at) {
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.at += 1,
                Some(b'/') if self.dialect.allows_comments => self.skip_comment()?,
                Some(b'#') if self.dialect.allows_shell_comments => {
                    self.at += memchr::memchr2(b'\n', b'\r', self.rest()).unwrap_or(self.rest().len());
                }
                next => return Ok(next.copied()),
            }
        }
    }

    fn skip_comment(&mut self) -> Parsed<(), B> {
        self.at += match self.rest() {
            line @ [_, b'/', ..] => memchr::memchr(b'\n', line).unwrap_or(line.len()),
            [_, b'*', inside @ ..] => match memchr::memmem::find(inside, b"*/") {
                Some(length) => length + 4,
                None => return self.fail(Problem::OpenComment),
            },
            _ => return self.fail(Problem::Word),
        };
        Ok(())
    }

    fn take(&mut self, byte: u8) -> Parsed<bool, B> {
        let is_next = self.peek()? == Some(byte);
        self.at += usize::from(is_next);
        Ok(is_next)
    }

    fn document(&mut self) -> Parsed<B::Value, B> {
        loop {
            let Some(mut value) = self.value_or_opening()? else { continue };
            loop {
                let Some(container) = self.open.last().map(|open| open.container) else { return Ok(value) };
                self.pending.push(value);
                if self.goes_on(container)? {
                    break;
                }
                value = self.close()?;
            }
        }
    }

    /// Gives nothing if it has opened a container, whose first value comes next.
    fn value_or_opening(&mut self) -> Parsed<Option<B::Value>, B> {
        let built = match self.peek()? {
            Some(b'[') => return self.begin(Container::Array, b']'),
            Some(b'{') => return self.begin(Container::Object, b'}'),
            Some(b'"') => return self.string(B::string).map(Some),
            Some(b'\'') if self.dialect.allows_single_quotes => return self.string(B::string).map(Some),
            Some(b'(') if self.dialect.allows_tags => return self.begin_tagged(),
            Some(b'n') => self.word("null").map(|()| self.builder.null()),
            Some(b't') => self.word("true").map(|()| self.builder.boolean(true)),
            Some(b'f') => self.word("false").map(|()| self.builder.boolean(false)),
            Some(b'N') => self.non_finite("NaN", f64::NAN),
            Some(b'I') => self.non_finite("Infinity", f64::INFINITY),
            Some(b'-') if self.rest().starts_with(b"-I") => self.non_finite("-Infinity", f64::NEG_INFINITY),
            Some(b'-' | b'0'..=b'9') => self.number(),
            Some(_) => self.fail(Problem::Character),
            None => self.fail(Problem::EndOfInput),
        };
        built?.map(Some).map_err(Failure::Builder)
    }

    fn begin(&mut self, container: Container, closer: u8) -> Parsed<Option<B::Value>, B> {
        if self.open.len() >= self.dialect.deepest {
            return self.fail(Problem::TooDeep(self.open.len() + 1));
        }
        self.open.push(Open { container, first: self.pending.len(), start: self.at });
        self.at += 1;
        if self.take(closer)? {
            return self.close().map(Some);
        }
        if container == Container::Object {
            self.key(Problem::FirstKey)?;
        }
        Ok(None)
    }

    fn begin_tagged(&mut self) -> Parsed<Option<B::Value>, B> {
        self.open.push(Open { container: Container::Tagged, first: self.pending.len(), start: self.at });
        self.at += 1;
        if self.open.len() > self.dialect.deepest {
            return self.fail(Problem::TooDeep(self.open.len()));
        }
        if self.peek()? != Some(b'"') {
            return self.fail(Problem::Character);
        }
        let tag = self.string(B::string)?;
        self.pending.push(tag);
        if !self.take(b')')? || !self.take(b'[')? {
            return self.fail(Problem::Character);
        }
        if self.take(b']')? { self.close().map(Some) } else { Ok(None) }
    }

    /// Reads what follows a value in a container. Returns whether another value does.
    fn goes_on(&mut self, container: Container) -> Parsed<bool, B> {
        let (closer, problem) = match container {
            Container::Array | Container::Tagged => (b']', Problem::AfterItem),
            Container::Object => (b'}', Problem::AfterMember),
        };
        if !self.take(b',')? {
            return if self.take(closer)? { Ok(false) } else { self.fail(problem) };
        }
        if self.dialect.allows_trailing_commas && self.take(closer)? {
            return Ok(false);
        }
        if container == Container::Object {
            self.key(Problem::LaterKey)?;
        }
        Ok(true)
    }

    fn close(&mut self) -> Parsed<B::Value, B> {
        let Some(Open { container, first, start }) = self.open.pop() else { return self.fail(Problem::Character) };
        match container {
            Container::Array => self.builder.array(self.pending.drain(first..)),
            Container::Tagged => self.builder.tagged(self.pending.drain(first..)),
            Container::Object => self.builder.object(self.pending.drain(first..), start),
        }
        .map_err(Failure::Builder)
    }

    fn key(&mut self, otherwise: Problem) -> Parsed<(), B> {
        let key = match self.peek()? {
            Some(b'"') => self.string(B::key)?,
            Some(b'\'') if self.dialect.allows_single_quotes => self.string(B::key)?,
            Some(first) if self.dialect.allows_bare_keys && is_bare(&first) => {
                let word = &self.rest()[..self.rest().iter().take_while(|byte| is_bare(byte)).count()];
                self.at += word.len();
                self.builder.key(word).map_err(Failure::Builder)?
            }
            _ => return self.fail(otherwise),
        };
        self.pending.push(key);
        if self.take(b':')? { Ok(()) } else { self.fail(Problem::Colon) }
    }

    fn word(&mut self, word: &str) -> Parsed<(), B> {
        if !self.rest().starts_with(word.as_bytes()) {
            return self.fail(Problem::Word);
        }
        self.at += word.len();
        Ok(())
    }

    fn non_finite(&mut self, word: &str, number: f64) -> Parsed<Result<B::Value, B::Error>, B> {
        if !self.dialect.allows_non_finite {
            return self.fail(Problem::Word);
        }
        self.word(word).map(|()| self.builder.non_finite(number))
    }

    fn number(&mut self) -> Parsed<Result<B::Value, B::Error>, B> {
        let rest = self.rest();
        let Some((whole, length)) = measure_number(rest) else { return self.fail(Problem::Number) };
        let digits = str::from_utf8(&rest[..length]).unwrap_or_default();
        self.at += length;
        Ok(if whole == length { self.builder.integer(digits) } else { self.builder.decimal(digits) })
    }

    #[inline]
    fn string(&mut self, build: impl FnOnce(&mut B, &[u8]) -> Result<B::Value, B::Error>) -> Parsed<B::Value, B> {
        let quote = self.text[self.at];
        self.at += 1;
        let plain = self.take_plain(quote);
        if self.text.get(self.at) == Some(&quote) {
            self.at += 1;
            return build(self.builder, plain).map_err(Failure::Builder);
        }
        self.unescaped.clear();
        self.unescaped.extend(plain);
        self.finish_string(quote)?;
        build(self.builder, &self.unescaped).map_err(Failure::Builder)
    }

    /// The bytes up to the next that does not stand for itself in a string.
    #[inline]
    fn take_plain(&mut self, quote: u8) -> &'a [u8] {
        let rest = self.rest();
        let length =
            rest.iter().position(|byte| *byte == quote || matches!(byte, b'\\' | ..b' ')).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn finish_string(&mut self, quote: u8) -> Parsed<(), B> {
        loop {
            match *self.rest() {
                [last, ..] if last == quote => {
                    self.at += 1;
                    return Ok(());
                }
                [b'\\', b'u', ..] => self.unicode_escape()?,
                [b'\\', b'x' | b'0'..=b'7', ..] if self.dialect.allows_byte_escapes => self.byte_escape()?,
                [b'\\', letter, ..] => {
                    let is_quote = letter == b'\'' && self.dialect.allows_single_quotes;
                    let Some(byte) = unescaped(letter).or(is_quote.then_some(letter)) else {
                        return self.fail(Problem::Escape);
                    };
                    self.unescaped.push(byte);
                    self.at += 2;
                }
                [control @ ..b' ', ..]
                    if self.dialect.allows_control_characters || control == b'\t' && self.dialect.allows_tabs =>
                {
                    self.unescaped.push(control);
                    self.at += 1;
                }
                [..b' ', ..] => return self.fail(Problem::ControlCharacter),
                _ => return Err(Failure::Syntax(Problem::OpenString, self.text.len())),
            }
            let plain = self.take_plain(quote);
            self.unescaped.extend(plain);
        }
    }

    fn byte_escape(&mut self) -> Parsed<(), B> {
        let (digits, radix) = if self.rest()[1] == b'x' { (2..4, 16) } else { (1..4, 8) };
        let digits = self.rest().get(digits).and_then(|digits| str::from_utf8(digits).ok());
        let Some(byte) = digits.and_then(|digits| u8::from_str_radix(digits, radix).ok()) else {
            return self.fail(Problem::Escape);
        };
        self.unescaped.push(byte);
        self.at += 4;
        Ok(())
    }

    fn unicode_escape(&mut self) -> Parsed<(), B> {
        let (code, length) = match (code_unit(self.rest()), self.rest().get(6..).and_then(code_unit)) {
            (None, _) => return self.fail(Problem::UnicodeEscape),
            (Some(high @ 0xD800..0xDC00), Some(low @ 0xDC00..0xE000)) => {
                (0x1_0000 + ((high & 0x3FF) << 10) + (low & 0x3FF), 12)
            }
            (Some(0xD800..0xDC00), Some(_)) => return self.fail(Problem::SurrogatePair),
            (Some(0xD800..0xDC00), None) => return self.fail(Problem::LoneSurrogate),
            (Some(0xDC00..0xE000), _) if self.dialect.refuses_lone_surrogates => {
                return self.fail(Problem::LoneSurrogate);
            }
            (Some(code), _) => (code, 6),
        };
        match char::from_u32(code) {
            Some(character) => self.unescaped.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            // A lone low surrogate is kept, in the three bytes that it would have.
            None => self.unescaped.extend([0xED, 0x80 | (code >> 6 & 0x3F) as u8, 0x80 | (code & 0x3F) as u8]),
        }
        self.at += length;
        Ok(())
    }
}

/// The length of the whole part of the number that `text` starts with, and of all of it.
fn measure_number(text: &[u8]) -> Option<(usize, usize)> {
    let digits_from = |start: usize| {
        let count = text.get(start..)?.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then_some(start + count)
    };
    let first = usize::from(text.starts_with(b"-"));
    let whole = digits_from(first).filter(|end| text[first] != b'0' || *end == first + 1)?;
    let mantissa = if text.get(whole) == Some(&b'.') { digits_from(whole + 1)? } else { whole };
    let length = match text[mantissa..] {
        [b'e' | b'E', b'+' | b'-', ..] => digits_from(mantissa + 2)?,
        [b'e' | b'E', ..] => digits_from(mantissa + 1)?,
        _ => mantissa,
    };
    Some((whole, length))
}

fn is_bare(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

fn unescaped(letter: u8) -> Option<u8> {
    Some(match letter {
        b'"' | b'\\' | b'/' => letter,
        b'b' => 0x08,
        b'f' => 0x0C,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        _ => return None,
    })
}

/// The number in the `\uXXXX` that `text` starts with.
fn code_unit(text: &[u8]) -> Option<u32> {
    let digits = text.strip_prefix(b"\\u")?.get(..4)?;
    digits.iter().try_fold(0, |code, digit| Some(code * 16 + char::from(*digit).to_digit(16)?))
}
