//! The driver of Ruby's grammar: it takes one token at a time, and descends recursively to build nodes.
//!
//! This file has what every part needs: space, tokens, errors and scopes.

mod calls;
mod control;
mod definitions;
mod escapes;
mod expressions;
mod numbers;
mod parameters;
mod patterns;
mod quotes;
mod statements;
mod terms;

use pest::Parser as _;

use super::locals::{Naming, Purpose, Table, Variable};
use super::magic::MagicComments;
use super::nodes::{Code, Form, Kind, Node, NodeData, Nodes};
use super::{Diagnostic, Parsed, warnings};
use crate::front::source::Source;
use crate::optree::ruby::{Scope, ScopeKind};
use crate::optree::{Arena, Span, descend};
use crate::runtime::limits;
use crate::runtime::ruby::{Origin, Script};
use crate::value::ruby::Symbol;
use crate::value::ruby::{Encoded, Encoding};

#[derive(pest_derive::Parser)]
#[grammar = "src/front/ruby/grammar.pest"]
struct Grammar;

#[derive(Clone, Copy)]
struct Token {
    /// The entry rule itself, if the grammar could not place the text.
    rule: Rule,
    start: usize,
    end: usize,
}

/// What the construct around an expression has claimed for itself.
#[derive(Clone, Copy, Default)]
struct Claimed {
    /// As in `while x do`, and `f x do`.
    keyword_do: bool,
    /// As in `case x in`.
    keyword_in: bool,
    /// As in `|a = 1|`, and in patterns.
    bar: bool,
    /// As in `-> a = b {`.
    brace: bool,
    /// As in `a ? b :c`.
    colon: bool,
}

pub(super) struct Parser<'a> {
    pub arena: &'static Arena,
    source: Source,
    script: &'a Script,
    encoding: Encoding,
    table: &'static Table,
    /// The tables of a string `eval`'s surroundings are complete, and those deeper than this are not.
    first_own_depth: u32,
    claimed: Claimed,
    nesting: usize,
    /// The last token that was looked at, and the entry rule that gave it.
    peeked: Option<(Rule, Token)>,
    /// The last end of a line that was looked past, and where the token after it starts.
    next_line_start: (usize, usize),
    /// The `BEGIN` blocks.
    first_to_run: Vec<Node>,
    /// The regular expressions so far.
    patterns: Vec<Node>,
    /// How many jumps there have been that only building can tell to be valid.
    doubtful_jumps: usize,
    /// The locals that the pattern being read has bound.
    bound: Vec<Symbol>,
    /// Those that only `-w` asks for.
    pub warnings: Vec<Diagnostic>,
    /// Those that only `-W0` turns off.
    pub default_warnings: Vec<Diagnostic>,
}

fn utf8_from_latin1(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | 0x1e | 0x80..)
}

impl<'a> Parser<'a> {
    pub fn new(
        arena: &'static Arena,
        source: Source,
        script: &'a Script,
        magic: MagicComments,
        outer: &[&'static Scope],
    ) -> Parser<'a> {
        let around = Table::reopen(arena, outer);
        let table = Table::open(arena, if around.is_some() { ScopeKind::Eval } else { ScopeKind::File }, around);
        table.is_exposed.set(source.shadow().contains("TOPLEVEL_BINDING"));
        let (claimed, nesting, peeked, first_to_run, bound, warnings, default_warnings) = Default::default();
        Parser {
            arena,
            source,
            script,
            encoding: magic.encoding,
            table,
            first_own_depth: table.depth,
            claimed,
            nesting,
            peeked,
            next_line_start: (usize::MAX, 0),
            patterns: Vec::new(),
            doubtful_jumps: 0,
            first_to_run,
            bound,
            warnings,
            default_warnings,
        }
    }

    pub fn line_text(&self, line: u32) -> String {
        let text = self.source.text().split(|byte| *byte == b'\n').nth(line.wrapping_sub(self.script.line) as usize);
        String::from_utf8_lossy(text.unwrap_or_default()).chars().take(200).collect()
    }

    fn rest(&self) -> &[u8] {
        &self.source.shadow().as_bytes()[self.source.position..]
    }

    fn is_at_line_start(&self) -> bool {
        self.source.position == 0 || self.source.text()[self.source.position - 1] == b'\n'
    }

    /// Skips space and a comment, up to the end of the line. Returns where the next token starts.
    #[inline]
    fn skip_space(&mut self) -> usize {
        match self.rest() {
            [b' ' | b'\t' | b'\r' | b'\x0c' | b'\x0b' | b'\\' | b'#' | b'=', ..] => self.skip_blanks(),
            _ => self.source.position,
        }
    }

    fn skip_blanks(&mut self) -> usize {
        loop {
            self.source.position += match self.rest() {
                rest @ [b' ', ..] => rest.iter().take_while(|byte| **byte == b' ').count(),
                [b'\t' | b'\r' | b'\x0c' | b'\x0b', ..] => 1,
                [b'\\', b'\n', ..] => 2,
                rest @ [b'#', ..] => memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
                rest if rest.starts_with(b"=begin") && self.is_at_line_start() => {
                    let end = memchr::memmem::find(rest, b"\n=end")
                        .map(|at| self.source.next_line(self.source.position + at + 1));
                    end.map_or(rest.len(), |end| end - self.source.position)
                }
                _ => return self.source.position,
            };
        }
    }

    fn skip_lines(&mut self) -> usize {
        while self.eat("\n") {}
        self.source.position
    }

    fn skip_terminators(&mut self) {
        while self.eat("\n") || self.eat(";") {}
    }

    fn follows_space(&self) -> bool {
        self.source.position > 0 && self.source.text()[self.source.position - 1].is_ascii_whitespace()
    }

    #[inline(always)]
    fn sees(&mut self, text: &str) -> bool {
        self.skip_space();
        self.rest().first() == text.as_bytes().first() && self.rest().starts_with(text.as_bytes())
    }

    fn sees_after_lines(&mut self, text: &str) -> bool {
        self.skip_lines();
        self.sees(text)
    }

    #[inline]
    fn eat(&mut self, text: &str) -> bool {
        let is_there = self.sees(text);
        self.source.position += if is_there { text.len() } else { 0 };
        is_there
    }

    fn sees_word(&mut self, word: &str) -> bool {
        self.sees(word)
            && match self.rest()[word.len()..] {
                [b':', next, ..] => next == b':' || word == "else" || word == "then",
                [next, ..] => !is_word_byte(next) && next != b'?' && next != b'!',
                [] => true,
            }
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.sees_word(word) && self.eat(word)
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        let is_there = if is_word_byte(text.as_bytes()[0]) { self.eat_word(text) } else { self.eat(text) };
        if is_there { Ok(()) } else { self.unexpected(&format!("'{text}'")) }
    }

    /// Resumes the grammar at the next token.
    fn peek(&mut self, entry: Rule) -> Token {
        let start = self.skip_space();
        if let Some((_, token)) = self.peeked.filter(|(rule, token)| *rule == entry && token.start == start) {
            return token;
        }
        // No token starts with what ends a construct, and no operator with a letter.
        let next = self.rest().first().copied().unwrap_or(b'\n');
        let is_hopeless = match entry {
            Rule::after_term => is_word_byte(next),
            // A label ends its word with a colon.
            Rule::key => !matches!(self.rest().iter().find(|byte| !is_word_byte(**byte)), Some(b':' | b'?' | b'!')),
            _ => false,
        };
        if is_hopeless || matches!(next, b'\n' | b',' | b';' | b')' | b']' | b'}') {
            return Token { rule: entry, start, end: start };
        }
        let pair = Grammar::parse(entry, &self.source.shadow()[start..]).ok().and_then(|mut pairs| pairs.next());
        let (rule, length) = pair.map_or((entry, 0), |pair| (pair.as_rule(), pair.as_span().end()));
        self.peeked.insert((entry, Token { rule, start, end: start + length })).1
    }

    fn text(&self, token: Token) -> &str {
        &self.source.shadow()[token.start..token.end]
    }

    /// Moves past a token, and returns its text.
    fn take(&mut self, token: Token) -> Symbol {
        self.source.position = token.end;
        let name = &self.source.text()[token.start..token.end];
        match str::from_utf8(name) {
            Ok(name) if name.is_ascii() || self.encoding == Encoding::UTF_8 => Symbol::new(name),
            // Names that were saved as Latin-1 must stay apart.
            _ => Symbol::of(&Encoded::new(name, self.encoding)).unwrap_or_else(|| Symbol::new(&utf8_from_latin1(name))),
        }
    }

    fn fail<T>(&self, message: impl Into<String>) -> Parsed<T> {
        let (start, length) =
            (self.source.position, self.rest().iter().take_while(|byte| is_word_byte(**byte)).count());
        Err(Box::new(Diagnostic {
            span: start..start + length.max(1),
            ..Diagnostic::on_line(self.source.line_at(start), message)
        }))
    }

    fn warn_by_default(&mut self, line: u32, message: impl Into<String>) {
        self.default_warnings.push(Diagnostic::on_line(line, message));
    }

    fn unexpected<T>(&mut self, expected: &str) -> Parsed<T> {
        self.skip_space();
        let rest = &self.source.text()[self.source.position..];
        let found = match rest {
            [] => "end-of-input".into(),
            [b'\n', ..] => "end of line".into(),
            _ => format!(
                "'{}'",
                String::from_utf8_lossy(&rest[..rest.iter().take_while(|byte| is_word_byte(**byte)).count().max(1)])
            ),
        };
        self.fail(format!("unexpected {found}; expected {expected}"))
    }

    /// Parses something that can contain more of its own kind.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting >= 2 * limits::NESTING {
            return self.fail(format!("the code is nested more than {} deep", limits::NESTING));
        }
        self.nesting += 1;
        let result = descend(|| parse(self));
        self.nesting -= 1;
        result
    }

    fn claiming<T>(&mut self, claimed: Claimed, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = std::mem::replace(&mut self.claimed, claimed);
        let result = parse(self);
        self.claimed = outer;
        result
    }

    /// Parses what is inside brackets, and then the closing one.
    fn enclosed<T>(&mut self, closer: &str, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let result = self.claiming(Claimed::default(), |parser| parser.nested(parse))?;
        self.skip_lines();
        self.expect(closer).map(|()| result)
    }

    /// A node for the text from `start` up to here.
    fn node(&self, start: usize, kind: Kind) -> Node {
        self.node_on_line(start, start, kind)
    }

    /// As [`node`](Self::node), with the line of another position: a call is on the line of its name.
    fn node_on_line(&self, start: usize, position: usize, kind: Kind) -> Node {
        let span = Span { start: start as u32, end: self.source.position as u32 };
        self.arena.keep(NodeData { kind, span, line: self.source.line_at(position) })
    }

    fn nodes(&self, nodes: &[Node]) -> Nodes {
        self.arena.keep_slice(nodes)
    }

    /// A call of an operator, or another that has no block.
    fn call_node(&self, start: usize, receiver: Node, name: Symbol, arguments: &[Node]) -> Node {
        let kind = Kind::Call {
            receiver: Some(receiver),
            name,
            arguments: self.nodes(arguments),
            block: None,
            form: Form::Ordinary,
        };
        self.node_on_line(start, receiver.span.end as usize, kind)
    }

    /// Parses the parameters and the body of a new scope.
    fn scope(&mut self, kind: ScopeKind, parse: impl FnOnce(&mut Self) -> Parsed<(Vec<Node>, Node)>) -> Parsed<Code> {
        let table = Table::open(self.arena, kind, Some(self.table));
        let (around, first_own_depth) = (std::mem::replace(&mut self.table, table), self.first_own_depth);
        self.first_own_depth = first_own_depth.min(table.depth);
        let (mut parameters, body) = self.claiming(Claimed::default(), parse)?;
        self.add_implicit_parameters(&mut parameters, body);
        (self.table, self.first_own_depth) = (around, first_own_depth);
        table.close();
        warnings::unused_variables(table, &mut self.warnings);
        Ok(Code { table, parameters: self.nodes(&parameters), body, excerpt: None })
    }

    fn add_variable(&self, table: &'static Table, name: Symbol, purpose: Purpose) -> &'static Variable {
        table.add(self.arena, name, purpose, self.source.line_at(self.source.position))
    }

    /// The local that an assignment here writes to.
    fn assigned_local(&mut self, name: Symbol) -> Parsed<&'static Variable> {
        self.refuse_reserved(name)?;
        let owner = self.table.outward().find(|table| table.naming.get() != Naming::Transparent).unwrap_or(self.table);
        let variable = self.table.find(name).unwrap_or_else(|| self.add_variable(owner, name, Purpose::Other));
        variable.note_write(self.table, self.source.position);
        Ok(variable)
    }

    fn read_of(&self, start: usize, variable: &'static Variable) -> Node {
        variable.reads.set(variable.reads.get() + 1);
        self.node(start, Kind::LocalVariableRead { name: variable })
    }

    /// One of the compiler's variables, which a method shares with its blocks.
    fn shared_variable(&mut self, name: &str) -> &'static Variable {
        let (name, owner) = (Symbol::new(name), self.table.outward().find(|table| table.depth == self.first_own_depth));
        let variable = self
            .table
            .find(name)
            .unwrap_or_else(|| self.add_variable(owner.unwrap_or(self.table), name, Purpose::Other));
        // Calls write to it too.
        variable.is_written_by_block.set(true);
        variable
    }

    /// Where the method around here keeps its block.
    fn method_block(&mut self) -> Option<&'static Variable> {
        match self.table.home().kind {
            ScopeKind::Method if self.first_own_depth == 0 => Some(self.shared_variable(super::locals::BLOCK)),
            _ => self.table.find(Symbol::new(super::locals::BLOCK)),
        }
    }

    pub fn program(&mut self) -> Parsed<Code> {
        let body = self.statements()?;
        if self.is_at_data() {
            let content = Encoded::new(self.source.data(self.script.text.bytes()), self.encoding);
            let data = self.node(0, Kind::Data { content: self.arena.keep(content) });
            self.first_to_run.splice(..0, (self.script.origin == Origin::Program).then_some(data));
        } else if !self.rest().is_empty() {
            return self.unexpected("end-of-input");
        }
        self.table.close();
        if !matches!(self.script.origin, Origin::Eval(_)) && self.script.file != *"-e" {
            warnings::unused_variables(self.table, &mut self.warnings);
        }
        let all = Kind::Statements { body: self.nodes(&[&self.first_to_run[..], &[body]].concat()) };
        Ok(Code {
            table: self.table,
            parameters: &[],
            excerpt: None,
            body: if self.first_to_run.is_empty() { body } else { self.node(0, all) },
        })
    }

    fn is_at_data(&self) -> bool {
        matches!(self.rest().strip_prefix(b"__END__"), Some([] | [b'\n', ..])) && self.is_at_line_start()
    }
}
