//! Strings, symbols, regular expressions, word lists and heredocs.

use super::escapes::Literal;
use super::{Parser, Rule, Token, is_word_byte};
use crate::front::ruby::Parsed;
use crate::front::ruby::nodes::{Kind, Node};
use crate::front::source::Heredoc;
use crate::runtime::ruby::regexp;
use crate::value::ruby::Symbol;
use crate::value::ruby::{Encoded, Encoding};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Escapes {
    /// As in `<<'END'`.
    None,
    /// Only of the delimiters and the backslash.
    Few,
    All,
    /// They are left for the pattern to read.
    Pattern,
}

/// What a quote makes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum QuoteKind {
    String,
    Symbol,
    Words,
    Symbols,
    Regexp,
    Command,
}

/// What a quote makes and how it reads backslashes, from all that comes before its content.
fn meaning_of(opening: &[u8]) -> (QuoteKind, Escapes) {
    match opening {
        [b'%', b'q', _] | b"'" => (QuoteKind::String, Escapes::Few),
        [b'%', b's', _] | b":'" => (QuoteKind::Symbol, Escapes::Few),
        b":\"" => (QuoteKind::Symbol, Escapes::All),
        [b'%', b'w', _] => (QuoteKind::Words, Escapes::Few),
        [b'%', b'W', _] => (QuoteKind::Words, Escapes::All),
        [b'%', b'i', _] => (QuoteKind::Symbols, Escapes::Few),
        [b'%', b'I', _] => (QuoteKind::Symbols, Escapes::All),
        [b'%', b'r', _] | b"/" => (QuoteKind::Regexp, Escapes::Pattern),
        [b'%', b'x', _] | b"`" => (QuoteKind::Command, Escapes::All),
        _ => (QuoteKind::String, Escapes::All),
    }
}

/// The inside of a quote, as it is being read.
struct Quote {
    opener: u8,
    closer: Option<u8>,
    depth: usize,
    escapes: Escapes,
    /// Space ends a word of `%w`.
    splits: bool,
    /// Where a heredoc ends, and how much indentation its lines lose.
    end: usize,
    margin: usize,
}

fn indentation(line: &[u8], most: usize) -> (usize, usize) {
    let (mut width, mut length) = (0, 0);
    while let Some(blank @ (b' ' | b'\t')) = line.get(length) {
        let next = if *blank == b' ' { width + 1 } else { (width / 8 + 1) * 8 };
        if next > most {
            break;
        }
        (width, length) = (next, length + 1);
    }
    (width, length)
}

impl Parser<'_> {
    pub(super) fn string_node(&self, start: usize, bytes: &[u8]) -> Node {
        self.text_node(start, Encoded::new(bytes, self.encoding))
    }

    pub(super) fn text_node(&self, start: usize, text: Encoded) -> Node {
        self.node(start, Kind::String { unescaped: self.arena.keep(text) })
    }

    pub(super) fn symbol_of(&self, content: Node) -> Node {
        let kind = match content.kind {
            Kind::String { unescaped } if let Some(unescaped) = Symbol::of(unescaped) => Kind::Symbol { unescaped },
            _ => Kind::InterpolatedSymbol { content },
        };
        self.node(content.span.start as usize, kind)
    }

    pub(super) fn quotation(&mut self, token: Token) -> Parsed<Node> {
        let (start, opening) = (token.start, self.take(token).name().as_bytes());
        let (product, escapes) = match token.rule {
            Rule::heredoc => return self.heredoc(start, &opening[2..]),
            Rule::character => return self.character(start),
            _ => meaning_of(opening),
        };
        let opener = opening[opening.len() - 1];
        let closer = Some(b"([{<".iter().position(|bracket| *bracket == opener).map_or(opener, |index| b")]}>"[index]));
        let (splits, end) = (matches!(product, QuoteKind::Words | QuoteKind::Symbols), self.source.text().len());
        let mut quote = Quote { opener, closer, depth: 0, escapes, splits, end, margin: 0 };
        if splits {
            return self.words(start, &mut quote, product);
        }
        let mut parts = self.parts(start, &mut quote)?;
        self.source.position += 1;
        while product == QuoteKind::String && (self.sees("\"") || self.sees("'")) {
            parts.push(self.nested(Self::term)?);
        }
        let content = self.joined(start, &parts);
        Ok(match product {
            QuoteKind::Regexp => self.regexp(start, &parts).inspect(|pattern| self.patterns.push(pattern))?,
            QuoteKind::Command => self.node(start, Kind::XString { content }),
            QuoteKind::Symbol => self.symbol_of(content),
            _ => content,
        })
    }

    /// Reads the options after a pattern. One that names an encoding gives that to the source.
    fn regexp(&mut self, start: usize, parts: &[Node]) -> Parsed<Node> {
        let (mut options, mut encoding) = (0, None);
        while let Some(&letter) = self.rest().first().filter(|letter| letter.is_ascii_alphabetic()) {
            match letter {
                b'i' => options |= regexp::IGNORE_CASE,
                b'x' => options |= regexp::EXTENDED,
                b'm' => options |= regexp::MULTILINE,
                b'o' => options |= regexp::ONCE,
                b'n' => encoding = Some(Encoding::BINARY),
                b'u' => encoding = Some(Encoding::UTF_8),
                b'e' => encoding = Some(Encoding::EUC_JP),
                b's' => encoding = Some(Encoding::WINDOWS_31J),
                _ => return self.fail(format!("unknown regexp option - {}", char::from(letter))),
            }
            self.source.position += 1;
        }
        let Some(encoding) = encoding else {
            return Ok(self.node(start, Kind::RegularExpression { content: self.joined(start, parts), options }));
        };
        options |= if encoding == Encoding::BINARY { regexp::NO_ENCODING } else { regexp::FIXED_ENCODING };
        let relabelled = |part: &Node| match part.kind {
            Kind::String { unescaped } => self.text_node(start, unescaped.clone().relabelled(encoding)),
            _ => part,
        };
        let parts: Vec<_> = parts.iter().map(relabelled).collect();
        Ok(self.node(start, Kind::RegularExpression { content: self.joined_in(start, &parts, encoding), options }))
    }

    fn joined(&self, start: usize, parts: &[Node]) -> Node {
        self.joined_in(start, parts, self.encoding)
    }

    fn joined_in(&self, start: usize, parts: &[Node], encoding: Encoding) -> Node {
        let add = |mut whole: Encoded, part: &Node| match part.kind {
            Kind::String { unescaped } => whole.push(unescaped).ok().map(|()| whole),
            _ => None,
        };
        match parts {
            [only] if let Kind::String { unescaped } = only.kind => self.node(start, Kind::String { unescaped }),
            _ if let Some(whole) = parts.iter().try_fold(Encoded::new("", encoding), add) => {
                self.text_node(start, whole)
            }
            // Interpolation takes its encoding from an empty first part, and is otherwise UTF-8.
            _ if encoding == Encoding::UTF_8 => self.node(start, Kind::InterpolatedString { parts: self.nodes(parts) }),
            _ => {
                let parts = self.nodes(&[&[self.text_node(start, Encoded::new("", encoding))], parts].concat());
                self.node(start, Kind::InterpolatedString { parts })
            }
        }
    }

    fn words(&mut self, start: usize, quote: &mut Quote, product: QuoteKind) -> Parsed<Node> {
        let mut words = Vec::new();
        loop {
            self.source.position += self.rest().iter().take_while(|byte| byte.is_ascii_whitespace()).count();
            if self.rest().first().copied() == quote.closer && quote.depth == 0 {
                self.source.position += 1;
                return Ok(self.node(start, Kind::Array { elements: self.nodes(&words) }));
            }
            let word = self.parts(start, quote).map(|parts| self.joined(start, &parts))?;
            words.push(if product == QuoteKind::Symbols { self.symbol_of(word) } else { word });
        }
    }

    pub(super) fn byte_at(&self, offset: usize) -> Option<u8> {
        self.source.text().get(self.source.position + offset).copied()
    }

    pub(super) fn next_byte(&mut self) -> Parsed<u8> {
        let byte = self.byte_at(0).map_or_else(|| self.fail("unterminated string meets end of file"), Ok)?;
        self.source.position += 1;
        Ok(byte)
    }

    /// Reads up to, and not past, the end of a quote.
    fn parts(&mut self, start: usize, quote: &mut Quote) -> Parsed<Vec<Node>> {
        let (mut parts, mut text) = (Vec::new(), Literal::default());
        while self.source.position < quote.end || quote.closer.is_some() {
            // The bodies of heredocs that began on the line just ended are not part of this quote.
            if self.source.position == self.source.heredoc_lines.0 && self.source.position > 0 {
                self.source.position = self.source.heredoc_lines.1;
                continue;
            }
            if quote.margin > 0 && self.is_at_line_start() {
                self.source.position += indentation(&self.source.text()[self.source.position..], quote.margin).1;
            }
            let Ok(byte) = self.next_byte() else {
                self.source.position = start;
                return self.fail("unterminated string meets end of file");
            };
            match byte {
                _ if Some(byte) == quote.closer && quote.depth == 0 || quote.splits && byte.is_ascii_whitespace() => {
                    self.source.position -= 1;
                    break;
                }
                b'\\' if quote.escapes != Escapes::None => self.escape_in(quote, &mut text)?,
                b'#' if matches!(quote.escapes, Escapes::All | Escapes::Pattern)
                    && let Some(code) = self.embedded()? =>
                {
                    parts.extend(self.literal_node(start, std::mem::take(&mut text)));
                    parts.push(code);
                }
                0x80.. => self.raw_character(&mut text),
                _ => {
                    quote.depth = quote.depth + usize::from(byte == quote.opener && quote.closer.is_some())
                        - usize::from(Some(byte) == quote.closer);
                    text.bytes.push(byte);
                }
            }
        }
        parts.extend(self.literal_node(start, text));
        Ok(parts)
    }

    /// What follows a `#`: code in braces, or a variable with a sigil.
    fn embedded(&mut self) -> Parsed<Option<Node>> {
        let starts_name = |byte: &u8| is_word_byte(*byte) && !byte.is_ascii_digit();
        match self.rest() {
            [b'{', ..] => self.expect("{").and_then(|()| self.enclosed("}", Self::statements)).map(Some),
            [b'@', b'@', next, ..] | [b'@', next, ..] if starts_name(next) => self.term().map(Some),
            [b'$', next, ..] if is_word_byte(*next) || b"~*$?!@/\\;,.=:<>&`'+".contains(next) => self.term().map(Some),
            _ => Ok(None),
        }
    }

    fn escape_in(&mut self, quote: &Quote, text: &mut Literal) -> Parsed<()> {
        let byte = self.next_byte()?;
        let is_delimiter =
            byte == quote.opener || Some(byte) == quote.closer || quote.splits && byte.is_ascii_whitespace();
        match quote.escapes {
            Escapes::Pattern if byte == b'\n' => {}
            Escapes::Pattern if is_delimiter && !b"()[]{}|.*+?^$".contains(&byte) => text.bytes.push(byte),
            Escapes::Few | Escapes::All if is_delimiter || byte == b'\\' => text.bytes.push(byte),
            Escapes::All => self.escape(byte, text)?,
            _ => text.bytes.extend([b'\\', byte]),
        }
        Ok(())
    }

    /// The body is parsed at once, and then hidden from the grammar.
    fn heredoc(&mut self, start: usize, marker: &[u8]) -> Parsed<Node> {
        let name = marker.strip_prefix(b"~").or(marker.strip_prefix(b"-")).unwrap_or(marker);
        let terminator = if let [b'"' | b'\'', quoted @ .., _] = name { quoted } else { name };
        let kind = if name.len() < marker.len() { Heredoc::Indented } else { Heredoc::Plain };
        let Some((body, _)) = self.source.take_heredoc(terminator, kind) else {
            return self.fail(format!(
                "unterminated heredoc; can't find string \"{}\" anywhere before EOF",
                String::from_utf8_lossy(terminator)
            ));
        };
        let lines =
            self.source.text()[body.clone()].split(|byte| *byte == b'\n').filter(|line| !line.trim_ascii().is_empty());
        let margin =
            if marker[0] == b'~' { lines.map(|line| indentation(line, usize::MAX).0).min().unwrap_or(0) } else { 0 };
        let escapes = if name[0] == b'\'' { Escapes::None } else { Escapes::All };
        let mut quote = Quote { opener: b'\\', closer: None, depth: 0, escapes, splits: false, end: body.end, margin };
        let resume = (std::mem::replace(&mut self.source.position, body.start), self.source.heredoc_lines);
        self.source.reveal(body.clone());
        self.source.heredoc_lines = (0, 0);
        let parts = self.parts(start, &mut quote)?;
        self.source.blank(body);
        (self.source.position, self.source.heredoc_lines) = resume;
        Ok(self.joined(start, &parts))
    }
}
