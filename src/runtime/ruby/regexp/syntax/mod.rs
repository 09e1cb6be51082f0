//! Rewrites a pattern in Onigmo's syntax, which is Ruby's, as one in PCRE2's.
//!
//! Nothing is passed through unread, since the two give much of the same text different meanings. Names of groups stay
//! here, and the engine sees only numbers. On request, the same reading builds a [`Tree`].

mod escapes;
mod groups;

use super::tree::{AtomKind, Greed, Kind, Quantifier, Tree};
use std::fmt::Write;

use super::sets::{self, Repertoire, write_literal};
use super::source::number;
use super::{Anchoring, EXTENDED, IGNORE_CASE, MULTILINE};
use crate::runtime::pcre::{self, Form};

const DEEPEST_NESTING: usize = 4_096;
const LARGEST_COUNT: u32 = 100_000;
/// Below these sizes the engine takes whatever this module does, so compiling can wait for the first match.
const SURE_NESTING: usize = 100;
const SURE_COUNT: u32 = 100;
const SURE_LENGTH: usize = 2_000;
/// One character of a pattern matches at most three, when case is folded, of four bytes each.
const LONGEST_FOLDING: usize = 12;

/// The letters that are one character in their other case or form.
const LIGATURES: [(char, char, char); 5] =
    [('s', 's', 'ß'), ('s', 't', 'ﬆ'), ('f', 'f', 'ﬀ'), ('f', 'i', 'ﬁ'), ('f', 'l', 'ﬂ')];

/// What a first reading finds, which the translation of a reference needs to know in advance.
#[derive(Default)]
pub struct Groups {
    pub names: Vec<String>,
    /// Those without a name, which capture only if none has one.
    plain_count: usize,
    pub has_references: bool,
    pub has_calls: bool,
    calls_whole: bool,
    /// Whether it has a `\G`.
    pub has_search_start: bool,
    /// Whether a group of varying width repeats without limit, which can make backtracking take exponential time.
    pub has_nested_repeats: bool,
    /// Whether a problem could still come to light when it is translated and compiled.
    pub may_be_refused: bool,
    /// The most bytes from the start of a match to the end of the subject, if the pattern puts a limit on that.
    pub farthest_from_end: Option<usize>,
    pub engine: Engine,
}

/// What can give a pattern its meaning.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Engine {
    #[default]
    Pcre,
    /// Only its tree can tell.
    Undecided,
    Backtracking,
}

impl Groups {
    /// How many groups capture.
    pub fn count(&self) -> usize {
        if self.names.is_empty() { self.plain_count } else { self.names.len() }
    }
}

/// Which characters the classes are drawn from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Charset {
    /// `\d`, `\s` and `\w` are ASCII, and the rest Unicode.
    Mixed,
    Ascii,
    Unicode,
}

#[derive(Clone, Copy)]
struct Mode {
    options: i64,
    charset: Charset,
    is_looking_behind: bool,
}

/// How many characters something matches, if that is always the same.
type Width = Option<usize>;
type Translated<T = Width> = Result<T, String>;

struct Translator<'a> {
    rest: &'a [char],
    out: String,
    form: Form,
    mode: Mode,
    depth: usize,
    seen: Groups,
    /// Absent in the first reading.
    known: Option<&'a Groups>,
    /// How many passes have been marked, if they are to be.
    marks: Option<usize>,
    /// The most times that a part can repeat, while that has a limit and each alternative ends with the subject.
    most_passes: Option<usize>,
    tree: Option<Tree>,
    /// The capturing groups that have begun and not ended.
    open_groups: Vec<usize>,
}

/// Whether the translation calls out at the start of each pass of a repeated group, so that a search can
/// remember where it has already failed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passes {
    Plain,
    Marked,
}

pub fn scan_groups(pattern: &[char], options: i64) -> Translated<Groups> {
    let mut translator = Translator::new(pattern, options, Form::Bytes, None);
    translator.whole()?;
    translator.seen.may_be_refused |= pattern.len() > SURE_LENGTH || translator.seen.has_references;
    let most_passes = if translator.seen.has_references { None } else { translator.most_passes };
    translator.seen.farthest_from_end =
        most_passes.and_then(|passes| passes.checked_mul(pattern.len() * LONGEST_FOLDING));
    Ok(translator.seen)
}

/// With it comes the engine that the pattern needs, as far as reading it can tell.
pub fn tree_of(pattern: &[char], options: i64, groups: &Groups, form: Form) -> Translated<(Tree, Engine)> {
    let mut translator = Translator::new(pattern, options, form, Some(groups));
    translator.tree = Some(Tree::default());
    translator.whole()?;
    Ok((translator.tree.unwrap_or_default().finished(groups.count(), form), translator.seen.engine))
}

pub fn translate(
    pattern: &[char],
    options: i64,
    groups: &Groups,
    form: Form,
    anchoring: Anchoring,
    passes: Passes,
) -> Translated<String> {
    let mut translator = Translator::new(pattern, options, form, Some(groups));
    translator.marks = (passes == Passes::Marked).then_some(0);
    translator.whole()?;
    let (flags, body) = (translator.mode.flags(), translator.out);
    Ok(match anchoring {
        Anchoring::Onward => format!("(?m{flags}){body}"),
        Anchoring::AtOffset if groups.calls_whole => format!("(?m{flags})(?(R)|\\G)(?:{body})"),
        // The engine would otherwise search the rest of the subject for a character that the pattern needs, at each try.
        Anchoring::AtOffset => format!("(*NO_START_OPT)(?m{flags})\\G(?:{body})"),
    })
}

/// The engine's complaints, as Ruby words them.
pub fn ruby_message(error: pcre::Error) -> String {
    if error.is_long_lookbehind() { "invalid pattern in look-behind".into() } else { error.to_string() }
}

impl Mode {
    fn has(self, option: i64) -> bool {
        self.options & option != 0
    }

    /// The kind of the atom that starts `source`, and has been translated as `text`.
    fn atom_kind(self, source: &[char], text: &str, width: Width) -> AtomKind {
        match (source, sets::read_literal(text)) {
            (_, Some(character)) => AtomKind::Literal { character, folds_case: self.has(IGNORE_CASE) },
            (['.', ..], _) => AtomKind::Any,
            (['\\', 'w' | 'W', ..], _) => AtomKind::Word,
            _ if width == Some(0) => AtomKind::Anchor,
            _ => AtomKind::Class,
        }
    }

    /// The engine's letters for it.
    fn flags(self) -> &'static str {
        match (self.has(IGNORE_CASE), self.has(MULTILINE)) {
            (true, true) => "is",
            (true, false) => "i-s",
            (false, true) => "s-i",
            (false, false) => "-is",
        }
    }
}

impl<'a> Translator<'a> {
    fn new(rest: &'a [char], options: i64, form: Form, known: Option<&'a Groups>) -> Translator<'a> {
        let mode = Mode { options, charset: Charset::Mixed, is_looking_behind: false };
        Translator {
            rest,
            out: String::new(),
            form,
            mode,
            depth: 0,
            seen: Groups::default(),
            known,
            marks: None,
            most_passes: Some(1),
            tree: None,
            open_groups: Vec::new(),
        }
    }

    /// Adds a node to the tree, if one is wanted.
    fn add_node(&mut self, width: Width, kind: impl FnOnce(&mut Tree) -> Kind) -> Width {
        if let Some(tree) = &mut self.tree {
            let kind = kind(tree);
            tree.add(kind, width);
        }
        width
    }

    fn tree_height(&self) -> usize {
        self.tree.as_ref().map_or(0, Tree::height)
    }

    fn needs(&mut self, engine: Engine) {
        self.seen.engine = self.seen.engine.max(engine);
    }

    fn next(&mut self) -> Option<char> {
        self.rest.split_off_first().copied()
    }

    fn eat(&mut self, expected: char) -> bool {
        self.rest.strip_prefix(&[expected]).inspect(|rest| self.rest = rest).is_some()
    }

    /// The text before the next `end`, which it moves past.
    fn up_to(&mut self, end: char) -> Option<String> {
        let (text, rest) = self.rest.split_at(self.rest.iter().position(|character| *character == end)?);
        self.rest = &rest[1..];
        Some(text.iter().collect())
    }

    /// The repertoire of a class that is Unicode under `charsets`.
    fn repertoire(&self, charsets: &[Charset]) -> Repertoire {
        match self.form {
            Form::Bytes => Repertoire::Bytes,
            _ if charsets.contains(&self.mode.charset) => Repertoire::Unicode,
            _ if self.mode.has(IGNORE_CASE) => Repertoire::FoldedAscii,
            _ => Repertoire::Ascii,
        }
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Translated<T>) -> Translated<T> {
        if self.depth >= DEEPEST_NESTING {
            return Err("parse depth limit over".into());
        }
        self.seen.may_be_refused |= self.depth > SURE_NESTING;
        self.depth += 1;
        let result = stacker::maybe_grow(32 << 10, 1 << 20, || read(self));
        self.depth -= 1;
        result
    }

    fn whole(&mut self) -> Translated<()> {
        self.alternatives()?;
        if self.rest.is_empty() { Ok(()) } else { Err("unmatched close parenthesis".into()) }
    }

    /// Reads up to a `)` or the end.
    fn alternatives(&mut self) -> Translated {
        let (height, mut width) = (self.tree_height(), self.sequence()?);
        while self.eat('|') {
            self.out.push('|');
            if self.sequence()? != width {
                width = None;
            }
        }
        Ok(self.add_node(width, |tree| Kind::Alternation(tree.take_from(height))))
    }

    fn sequence(&mut self) -> Translated {
        let (height, mut total, mut is_at_end) = (self.tree_height(), Some(0usize), false);
        loop {
            self.skip_comments()?;
            if matches!(self.rest, [] | ['|' | ')', ..]) {
                self.most_passes.take_if(|_| self.depth == 0 && !is_at_end);
                return Ok(self.add_node(total, |tree| Kind::Sequence(tree.take_from(height))));
            }
            let is_end_anchor = matches!(self.rest, ['\\', 'z' | 'Z', ..]);
            let width = self.repeated_item()?;
            is_at_end = is_end_anchor && self.out.ends_with(['z', 'Z']);
            total = total.zip(width).and_then(|(total, width)| total.checked_add(width));
        }
    }

    fn skip_comments(&mut self) -> Translated<()> {
        loop {
            match self.rest {
                [' ' | '\t'..='\r', rest @ ..] if self.mode.has(EXTENDED) => self.rest = rest,
                ['#', ..] if self.mode.has(EXTENDED) => while self.next().is_some_and(|next| next != '\n') {},
                ['(', '?', '#', ..] => loop {
                    match self.next().ok_or("end pattern in group")? {
                        ')' => break,
                        '\\' => _ = self.next(),
                        _ => {}
                    }
                },
                _ => return Ok(()),
            }
        }
    }

    fn repeated_item(&mut self) -> Translated {
        if self.repeat()?.is_some() {
            return Err("target of repeat operator is not specified".into());
        }
        let start = self.out.len();
        let mut width = self.item()?;
        let mut needs_brackets = width == Some(0);
        loop {
            self.skip_comments()?;
            let Some(quantifier @ Quantifier { fewest, most, greed }) = self.repeat()? else { return Ok(width) };
            if matches!(width, None | Some(0)) && most.is_none_or(|most| most > 1) {
                self.needs(Engine::Undecided);
            }
            self.most_passes =
                self.most_passes.zip(most).and_then(|(passes, most)| passes.checked_mul(most.max(1) as usize));
            if greed == Greed::Possessive || fewest > 1 || most.is_some_and(|most| most > 1) {
                self.unmark_from(start);
            } else if most.is_none() && width.is_none() {
                needs_brackets |= self.mark_pass(start);
            }
            if std::mem::replace(&mut needs_brackets, true) {
                self.out.insert_str(start, "(?:");
                self.out.push(')');
            }
            let manner = match greed {
                Greed::Greedy => "",
                Greed::Lazy => "?",
                Greed::Possessive => "+",
            };
            _ = write!(self.out, "{{{fewest},{}}}{manner}", most.map_or(String::new(), |most| most.to_string()));
            width =
                if most == Some(fewest) { width.and_then(|width| width.checked_mul(fewest as usize)) } else { None };
            self.add_node(width, |tree| Kind::Repetition(quantifier, tree.take_last()));
        }
    }

    /// Returns whether it has added to the item at `start`.
    fn mark_pass(&mut self, start: usize) -> bool {
        self.seen.has_nested_repeats = true;
        let Some(count) = &mut self.marks else { return false };
        *count += 1;
        self.out.insert_str(start, &format!("(?C\"{count}\")"));
        true
    }

    /// Inside a count, an atomic group or a lookaround, what follows a pass depends on more than its position.
    fn unmark_from(&mut self, start: usize) {
        while let Some(at) = self.marks.and_then(|_| self.out[start..].find("(?C\"")).map(|at| start + at) {
            let length = self.out[at..].find(')').map_or(0, |end| end + 1);
            self.out.replace_range(at..at + length, "");
        }
    }

    fn repeat(&mut self) -> Translated<Option<Quantifier>> {
        let (fewest, most) = match self.rest.first() {
            Some('*') => (0, None),
            Some('+') => (1, None),
            Some('?') => (0, Some(1)),
            Some('{') => return self.count(),
            _ => return Ok(None),
        };
        self.next();
        let signs = [('?', Greed::Lazy), ('+', Greed::Possessive)];
        let greed = signs.into_iter().find(|(sign, _)| self.eat(*sign)).map_or(Greed::Greedy, |(_, greed)| greed);
        Ok(Some(Quantifier { fewest, most, greed }))
    }

    /// A `+` after braces repeats again, and so does a `?` after one number.
    fn count(&mut self) -> Translated<Option<Quantifier>> {
        let mut rest = &self.rest[1..];
        let first = number(&mut rest, 10, usize::MAX);
        let is_range = rest.strip_prefix(&[',']).inspect(|after| rest = after).is_some();
        let most = if is_range { number(&mut rest, 10, usize::MAX) } else { first };
        let (Some(after), Some(largest)) = (rest.strip_prefix(&['}']), first.max(most)) else { return Ok(None) };
        if largest > LARGEST_COUNT {
            return Err("too big number for repeat range".into());
        }
        (self.rest, self.seen.may_be_refused) = (after, self.seen.may_be_refused || largest > SURE_COUNT);
        Ok(Some(match (first.unwrap_or(0), most) {
            (fewest, Some(most)) if fewest > most => {
                Quantifier { fewest: most, most: Some(fewest), greed: Greed::Possessive }
            }
            (fewest, most) if is_range && self.eat('?') => Quantifier { fewest, most, greed: Greed::Lazy },
            (fewest, most) => Quantifier { fewest, most, greed: Greed::Greedy },
        }))
    }

    /// Writes one item, which a quantifier can follow unless its width is zero.
    fn item(&mut self) -> Translated {
        let (source, start, height) = (self.rest, self.out.len(), self.tree_height());
        let width = self.write_item()?;
        if let Some(tree) = self.tree.as_mut().filter(|tree| tree.height() == height) {
            let kind = match &self.out[start..] {
                r"\A" => Kind::SubjectStart,
                r"\G" => Kind::SearchStart,
                r"\K" => Kind::Keep,
                text => {
                    Kind::Atom(format!("(?m{}){text}", self.mode.flags()), self.mode.atom_kind(source, text, width))
                }
            };
            tree.add(kind, width);
        }
        Ok(width)
    }

    fn write_item(&mut self) -> Translated {
        match self.next().unwrap_or_default() {
            '(' => self.nested(Self::group),
            '[' => self.nested(Self::class).map(|set| self.put(&set.matcher(), Some(1))),
            '\\' => self.escape(),
            '.' => Ok(self.put(".", Some(1))),
            '^' => Ok(self.put("^", Some(0))),
            '$' => Ok(self.put("$", Some(0))),
            character => Ok(self.literal(character)),
        }
    }

    fn put(&mut self, text: &str, width: Width) -> Width {
        self.out.push_str(text);
        width
    }

    /// The engine folds one character only to one other, so the longer foldings are spelt out.
    fn literal(&mut self, character: char) -> Width {
        if self.form == Form::Utf8 && self.mode.has(IGNORE_CASE) && !self.mode.is_looking_behind {
            let folded: String = character.to_lowercase().flat_map(char::to_uppercase).collect();
            if folded.chars().nth(1).is_some() {
                return self.put(&format!("(?:{character}|{folded})"), None);
            }
            if let Some((first, second, ligature)) = self.ligature_from(character) {
                self.next();
                return self.put(&format!("(?:{first}{second}|{ligature})"), None);
            }
        }
        write_literal(&mut self.out, character);
        Some(1)
    }

    fn ligature_from(&self, first: char) -> Option<(char, char, char)> {
        let second = match self.rest {
            [] | [_, '*' | '+' | '?' | '{', ..] => return None,
            [_, ' ' | '\n' | '#', ..] if self.mode.has(EXTENDED) => return None,
            [second, ..] => second.to_ascii_lowercase(),
        };
        LIGATURES.into_iter().find(|letters| (letters.0, letters.1) == (first.to_ascii_lowercase(), second))
    }
}
