//! Recognises the piece of markup that a text starts with. It accepts malformed HTML, as old browsers did.

use std::ops::Range;

use super::Options;
use super::events::Kind;

/// Where a name or a value is, from the start of the markup. An attribute that has no value has none.
pub type Token = Option<Range<usize>>;

pub enum Markup {
    Found {
        kind: Kind,
        length: usize,
        is_empty_element: bool,
    },
    /// `<![ KEYWORDS [`
    Section {
        length: usize,
    },
    /// The `<` is text.
    Text,
}

/// Each method gives nothing if the text ends before it can tell.
pub struct Cursor<'a> {
    pub text: &'a [u8],
    pub at: usize,
    pub options: Options,
    /// No more is coming, so a comment that lacks `-->` ends at a `>`.
    pub is_last_try: bool,
    pub tokens: &'a mut Vec<Token>,
}

pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

pub fn starts_name(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || matches!(byte, b'_' | b':')
}

fn is_in_name(byte: u8) -> bool {
    starts_name(byte) || byte.is_ascii_digit() || matches!(byte, b'.' | b'-')
}

fn is_in_word(byte: u8) -> bool {
    !is_space(byte) && byte != b'>'
}

impl Cursor<'_> {
    fn has(&self, options: Options) -> bool {
        self.options.intersects(options)
    }

    fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    /// Gives the byte at which it stops.
    fn skip(&mut self, goes_on: impl Fn(u8) -> bool) -> Option<u8> {
        self.at += self.text.get(self.at..)?.iter().position(|byte| !goes_on(*byte))?;
        self.peek()
    }

    fn skip_past(&mut self, end: &[u8]) -> Option<()> {
        self.at += memchr::memmem::find(self.text.get(self.at..)?, end)? + end.len();
        Some(())
    }

    fn token(&mut self, start: usize, end: usize) {
        self.tokens.push(Some(start..end));
    }

    /// The markup ends with the byte at the cursor.
    fn found(&self, kind: Kind) -> Option<Markup> {
        Some(Markup::Found { kind, length: self.at + 1, is_empty_element: false })
    }

    pub fn markup(&mut self) -> Option<Markup> {
        self.at = 2;
        match *self.text.get(1)? {
            b'/' => self.end_tag(),
            b'!' => self.declaration(),
            b'?' => self.instruction(),
            first if starts_name(first) => self.start_tag(),
            _ => Some(Markup::Text),
        }
    }

    fn closes_empty_element(&self) -> bool {
        self.has(Options::XML_MODE | Options::EMPTY_ELEMENT_TAGS) && self.text[self.at..].starts_with(b"/>")
    }

    /// Takes the rest of a word that started at `start`.
    fn word(&mut self, start: usize, goes_on: impl Fn(u8) -> bool) -> Option<()> {
        while self.skip(|byte| goes_on(byte) && byte != b'/')? == b'/' && goes_on(b'/') && !self.closes_empty_element()
        {
            self.at += 1;
        }
        self.token(start, self.at);
        Some(())
    }

    fn start_tag(&mut self) -> Option<Markup> {
        let is_strict = self.has(Options::STRICT_NAMES | Options::XML_MODE);
        self.word(1, |byte| if is_strict { is_in_name(byte) } else { is_in_word(byte) })?;
        while if is_strict { starts_name(self.skip(is_space)?) } else { self.skip(is_space)? != b'>' }
            && !self.closes_empty_element()
        {
            self.at += 1;
            self.word(self.at - 1, |byte| if is_strict { is_in_name(byte) } else { is_in_word(byte) && byte != b'=' })?;
            if self.skip(is_space)? == b'=' { self.attribute_value()? } else { self.tokens.push(None) }
        }
        let is_empty_element = self.peek()? == b'/' && self.has(Options::XML_MODE | Options::EMPTY_ELEMENT_TAGS);
        self.at += usize::from(is_empty_element);
        Some(if self.peek()? == b'>' {
            Markup::Found { kind: Kind::Start, length: self.at + 1, is_empty_element }
        } else {
            Markup::Text
        })
    }

    fn attribute_value(&mut self) -> Option<()> {
        self.at += 1;
        let first = self.skip(is_space)?;
        if matches!(first, b'"' | b'\'') || first == b'`' && self.has(Options::BACKQUOTE) {
            self.quoted(first)
        } else {
            self.word(self.at, is_in_word)
        }
    }

    fn quoted(&mut self, quote: u8) -> Option<()> {
        let start = self.at;
        self.at += 2 + memchr::memchr(quote, &self.text[start + 1..])?;
        self.token(start, self.at);
        Some(())
    }

    /// Goes to the next `>` that is not in quotes.
    fn skip_to_close(&mut self) -> Option<()> {
        let (mut quote, mut previous) = (None, b' ');
        loop {
            let byte = self.peek()?;
            match byte {
                b'>' if quote.is_none() => return Some(()),
                _ if quote == Some(byte) => quote = None,
                b'"' | b'\'' if quote.is_none() && matches!(previous, b' ' | b'=') => quote = Some(byte),
                _ => {}
            }
            (self.at, previous) = (self.at + 1, byte);
        }
    }

    fn end_tag(&mut self) -> Option<Markup> {
        let is_strict = self.has(Options::STRICT_NAMES | Options::XML_MODE);
        if if is_strict { starts_name(self.peek()?) } else { is_in_word(self.peek()?) } {
            self.skip(|byte| if is_strict { is_in_name(byte) } else { is_in_word(byte) })?;
            self.token(2, self.at);
            if self.has(Options::STRICT_END) {
                self.skip(is_space).map(drop)?
            } else {
                self.skip_to_close()?
            }
            return if self.peek()? == b'>' { self.found(Kind::End) } else { Some(Markup::Text) };
        }
        if self.has(Options::STRICT_COMMENT) {
            return Some(Markup::Text);
        }
        self.skip_to_close()?;
        self.token(2, self.at);
        self.found(Kind::Comment)
    }

    fn instruction(&mut self) -> Option<Markup> {
        let end: &[u8] = if self.has(Options::XML_MODE | Options::XML_PIC) { b"?>" } else { b">" };
        self.skip_past(end)?;
        self.token(2, self.at - end.len());
        self.at -= 1;
        self.found(Kind::Process)
    }

    fn comment(&mut self) -> Option<Markup> {
        self.at = 4;
        if self.has(Options::STRICT_COMMENT) {
            return self.strict_comment();
        }
        if self.is_last_try {
            self.skip(|byte| byte != b'>')?;
            self.token(4, self.at);
            return self.found(Kind::Comment);
        }
        loop {
            self.skip_past(b"--")?;
            let end = self.at - 2;
            if self.skip(is_space)? == b'>' {
                self.token(4, end);
                return self.found(Kind::Comment);
            }
            self.at = end + 1;
        }
    }

    /// Each pair of `--` holds a comment.
    fn strict_comment(&mut self) -> Option<Markup> {
        loop {
            let start = self.at;
            self.skip_past(b"--")?;
            self.token(start, self.at - 2);
            while !self.text[self.at..].starts_with(b"--") {
                if self.peek()? == b'>' {
                    return self.found(Kind::Comment);
                }
                self.at += 1;
            }
            self.at += 2;
        }
    }

    fn declaration(&mut self) -> Option<Markup> {
        let is_known = match self.peek()? {
            b'-' if *self.text.get(3)? == b'-' => return self.comment(),
            b'[' if self.has(Options::MARKED_SECTIONS) && self.section()? => {
                return Some(Markup::Section { length: self.at + 1 });
            }
            first => starts_name(first) && self.declared()?,
        };
        if is_known {
            return self.found(Kind::Declaration);
        }
        self.tokens.clear();
        self.at = 2;
        if self.has(Options::STRICT_COMMENT) && self.peek()? != b'>' {
            return Some(Markup::Text);
        }
        self.skip(|byte| byte != b'>')?;
        self.token(2, self.at);
        self.found(Kind::Comment)
    }

    fn declared(&mut self) -> Option<bool> {
        self.skip(is_in_name)?;
        let (name, minds_case) = (&self.text[2..self.at], self.has(Options::XML_MODE | Options::CASE_SENSITIVE));
        if ![&b"DOCTYPE"[..], b"ENTITY"]
            .iter()
            .any(|known| name == *known || !minds_case && name.eq_ignore_ascii_case(known))
        {
            return Some(false);
        }
        self.token(2, self.at);
        loop {
            let (first, start) = (self.skip(is_space)?, self.at);
            match first {
                b'>' => return Some(true),
                b'"' | b'\'' => self.quoted(first)?,
                b'`' if self.has(Options::BACKQUOTE) => self.quoted(first)?,
                b'-' if *self.text.get(start + 1)? == b'-' => {
                    self.at += 2;
                    self.skip_past(b"--")?;
                    self.token(start, self.at);
                }
                _ => {
                    self.skip(is_in_word)?;
                    self.token(start, self.at);
                }
            }
        }
    }

    fn section(&mut self) -> Option<bool> {
        self.at = 3;
        loop {
            let (first, start) = (self.skip(is_space)?, self.at);
            match first {
                b'-' if *self.text.get(start + 1)? == b'-' => {
                    self.at += 2;
                    self.skip_past(b"--")?;
                }
                _ if starts_name(first) => {
                    self.skip(is_in_name)?;
                    self.token(start, self.at);
                }
                _ => return Some(first == b'['),
            }
        }
    }
}
