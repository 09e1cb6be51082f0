//! Everything in a pattern that starts with a parenthesis.

use super::Reader;
use crate::runtime::Flow;
use crate::runtime::perl::errors;
use crate::runtime::perl::regex::modifiers::{Charset, Modifiers, Setting};
use crate::runtime::perl::regex::tree::{Block, BlockKind, Condition, Group, Node, Reference, descend};
use crate::runtime::perl::warnings::Category;
use crate::value::Str;

const DEPTH_LIMIT: usize = 990;
const LOOKBEHIND_LIMIT: usize = 255;

/// Each lookaround by its symbols, its short name and its long name.
const LOOKAROUNDS: [([&str; 3], Group); 4] = [
    (["=", "pla", "positive_lookahead"], Group::Ahead { is_negated: false }),
    (["!", "nla", "negative_lookahead"], Group::Ahead { is_negated: true }),
    (["<=", "plb", "positive_lookbehind"], Group::Behind { is_negated: false }),
    (["<!", "nlb", "negative_lookbehind"], Group::Behind { is_negated: true }),
];

impl Reader<'_> {
    /// Reads something inside brackets. The modifiers that it sets end with it.
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        if self.depth >= DEPTH_LIMIT {
            return self.fail("Too many nested open parens");
        }
        let outer = self.modifiers;
        self.depth += 1;
        let content = descend(|| read(self));
        (self.depth, self.modifiers) = (self.depth - 1, outer);
        content
    }

    /// The content of a group that was opened just before `start`, and its closing parenthesis.
    fn rest_of_group(&mut self, start: usize, kind: Group) -> Flow<Node> {
        let body = self.nested(Self::alternation)?;
        self.close(start).map(|()| Node::Group(kind, Box::new(body)))
    }

    fn close(&mut self, start: usize) -> Flow<()> {
        if self.accept(")") { Ok(()) } else { self.fail_at(start, "Unmatched (") }
    }

    /// After `(`.
    pub(super) fn group(&mut self) -> Flow<Option<Node>> {
        let start = self.position;
        if self.accept("?") {
            return self.extension(start);
        }
        if self.is_at("*{") && self.accept("*") {
            return self.code_block(BlockKind::Statement).map(Some);
        }
        if self.accept("*") {
            return self.verb(start).map(Some);
        }
        self.skip_ignored()?;
        let (symbol, form) = match (self.peek(), self.peek_at(1)) {
            (Some(b'?'), _) => ('?', "?"),
            (Some(b'*'), Some(b'A'..=b'Z')) => ('*', "*VERB"),
            (Some(b'*'), _) => ('*', "*"),
            _ if self.modifiers.no_capture => return self.rest_of_group(start, Group::Plain).map(Some),
            _ => return self.capture(start, None).map(Some),
        };
        self.fail_at(self.position + 1, format_args!("In '({form}...)', the '(' and '{symbol}' must be adjacent"))
    }

    fn capture(&mut self, start: usize, name: Option<Str>) -> Flow<Node> {
        self.last_group += 1;
        let number = self.last_group;
        self.facts.group_count = self.facts.group_count.max(number);
        if let Some(name) = name {
            match self.facts.names.iter_mut().find(|(known, _)| *known == name) {
                Some((_, numbers)) if numbers.contains(&number) => {}
                Some((_, numbers)) => numbers.push(number),
                None => self.facts.names.push((name, vec![number])),
            }
        }
        self.rest_of_group(start, Group::Capture).inspect(|_| self.facts.closing_order.push(number))
    }

    /// After `(?`.
    fn extension(&mut self, start: usize) -> Flow<Option<Node>> {
        if let Some(([symbols, ..], kind)) = LOOKAROUNDS.into_iter().find(|([symbols, ..], _)| self.accept(symbols)) {
            if self.peek().is_none() {
                return self.fail(format_args!("Sequence (?{symbols}... not terminated"));
            }
            return self.lookaround(start, kind).map(Some);
        }
        let named = |reader: &mut Self, opening, closing| {
            reader.group_name(opening, closing).and_then(|name| reader.capture(start, Some(name)))
        };
        Ok(Some(match (self.peek(), self.peek_at(1)) {
            (None, _) => return self.fail("Sequence (? incomplete"),
            _ if self.accept(">") => self.rest_of_group(start, Group::Atomic)?,
            _ if self.accept("|") => self.branch_reset(start)?,
            _ if self.accept("<") => named(self, "(?<", ">")?,
            _ if self.accept("P<") => named(self, "(?P<", ">")?,
            _ if self.accept("'") => named(self, "(?'", "'")?,
            _ if self.accept("P=") => self.named_reference("?P=", ")").map(|group| self.backreference(group))?,
            _ if self.accept("&") => Node::Call(self.named_reference("(?&", ")")?),
            _ if self.accept("P>") => Node::Call(self.named_reference("(?P>", ")")?),
            (Some(b'{'), _) => self.code_block(BlockKind::Statement)?,
            (Some(b'?'), Some(b'{')) if self.accept("?") => self.code_block(BlockKind::Pattern)?,
            _ if self.accept("(") => self.nested(Self::conditional)?,
            _ if self.accept("[") => Node::Class(self.set_expression()?),
            (Some(b'R' | b'0'..=b'9' | b'+'), _) | (Some(b'-'), Some(b'0'..=b'9')) => self.numbered_call()?,
            (Some(symbol @ (b'$' | b'@')), _) => {
                return self.fail_at(start + 2, format_args!("Sequence (?{}...) not implemented", char::from(symbol)));
            }
            (Some(b'P' | b'?'), _) => {
                self.position = self.text.len().min(start + 3);
                return self.fail(format_args!("Sequence ({}...) not recognized", self.since(start)));
            }
            _ => return self.modified_group(start),
        }))
    }

    fn lookaround(&mut self, start: usize, kind: Group) -> Flow<Node> {
        self.lookaround_depth += 1;
        let body = self.nested(Self::alternation)?;
        self.close(start)?;
        self.lookaround_depth -= 1;
        if let Group::Behind { is_negated } = kind {
            self.facts.has_lookbehind = true;
            let (least, most) = body.width();
            if most > Some(LOOKBEHIND_LIMIT) {
                return self.fail_unmarked("Lookbehind longer than 255 not implemented");
            }
            if most > Some(least) && body.any(&|node| matches!(node, Node::Group(Group::Capture, _))) {
                let sign = if is_negated { "negative" } else { "positive" };
                let message =
                    self.marked(format_args!("Variable length {sign} lookbehind with capturing is experimental"));
                self.warn_of(Category::ExperimentalVlb, message)?;
            }
        }
        Ok(Node::Group(kind, Box::new(body)))
    }

    fn branch_reset(&mut self, start: usize) -> Flow<Node> {
        let (first, mut highest, mut branches) = (self.last_group, self.last_group, Vec::new());
        self.nested(|reader| {
            while branches.is_empty() || reader.accept("|") {
                reader.last_group = first;
                branches.push(reader.sequence()?);
                highest = highest.max(reader.last_group);
            }
            Ok(())
        })?;
        self.last_group = highest;
        self.close(start).map(|()| Node::Group(Group::BranchReset, Box::new(Node::Alternation(branches))))
    }

    fn group_name(&mut self, opening: &str, closing: &str) -> Flow<Str> {
        let is_braced = closing == "}";
        self.take_while(|byte| is_braced && b" \t".contains(&byte));
        let (start, is_wide) =
            (self.position, self.facts.implies_unicode || self.modifiers.charset != Charset::Depends);
        let is_letter = |code: &u32| {
            char::from_u32(*code).is_some_and(|letter| {
                let is_in_word = letter == '_' || letter.is_alphanumeric();
                is_in_word && unicode_ident::is_xid_continue(letter) && (is_wide || letter.is_ascii())
            })
        };
        self.position += self.text[start..].iter().take_while(|code| is_letter(code)).count();
        let name = self.since(start);
        if name.bytes().first().map_or(self.peek().is_some(), u8::is_ascii_digit) {
            return self.fail_at(start + 1, "Group name must start with a non-digit word character");
        }
        self.take_while(|byte| is_braced && b" \t".contains(&byte));
        if self.accept(closing) { Ok(name) } else { self.fail(format_args!("Sequence {opening}... not terminated")) }
    }

    pub(super) fn named_reference(&mut self, opening: &str, closing: &str) -> Flow<Reference> {
        let name = self.group_name(opening, closing)?;
        Ok(self.refer(Reference::Name(name), self.position - closing.len()))
    }

    pub(super) fn backreference(&mut self, group: Reference) -> Node {
        self.facts.has_folded_reference |= self.modifiers.ignore_case;
        Node::Backreference { group, folding: self.modifiers.ignore_case.then(|| self.charset()) }
    }

    /// `(?R)`, `(?1)`, `(?-1)` or `(?+1)`
    fn numbered_call(&mut self) -> Flow<Node> {
        let sign = ["+", "-", "R"].into_iter().find(|sign| self.accept(sign));
        let number = match (sign, self.number()) {
            (_, Some(0x7FFF_FFFF..)) => return self.fail("Invalid reference to group"),
            (Some("R"), None) => Some(0),
            (Some("+"), Some(ahead @ 1..)) => Some(self.last_group + ahead),
            (Some("-"), Some(back @ 1..)) => (self.last_group + 1).checked_sub(back).filter(|number| *number > 0),
            (None, number) => number,
            _ => return self.fail("Illegal pattern"),
        };
        match (self.accept(")"), number) {
            (false, Some(0)) => self.fail_unmarked("Sequence (?R) not terminated"),
            (false, _) => self.fail("Expecting close bracket"),
            (_, None) => self.fail("Reference to nonexistent group"),
            (_, Some(number)) => Ok(Node::Call(self.refer(Reference::Number(number), self.position))),
        }
    }

    /// At the `{` of a code block. One that the program's parser has not seen ends where its braces balance.
    fn code_block(&mut self, kind: BlockKind) -> Flow<Node> {
        let (start, mut depth) = (self.position, 0);
        match self.known_blocks.iter().find(|known| known.start == start) {
            Some(known) => self.position = known.end.min(self.text.len()),
            None => {
                while depth > 0 || self.position == start {
                    match self.next() {
                        Some(b'\\') => _ = self.next(),
                        Some(b'$') if matches!(self.peek(), Some(b'\'' | b'"')) => self.position += 1,
                        Some(quote @ (b'\'' | b'"')) => self.skip_quoted(quote),
                        Some(b'{') => depth += 1,
                        Some(b'}') => depth -= 1,
                        Some(_) => {}
                        None => return Err(errors::error(self.host, "Missing right curly or square bracket")),
                    }
                }
            }
        }
        self.facts.blocks.push(Block { kind, code: start..self.position, modifiers: self.modifiers });
        (self.facts.has_history, self.facts.is_unshareable) = (true, true);
        if !self.accept(")") {
            return Err(errors::error(self.host, "Sequence (?{...}) not terminated with ')'"));
        }
        Ok(Node::Block(self.facts.blocks.len() - 1))
    }

    /// After an opening quote in code. One that is never closed was no quote.
    fn skip_quoted(&mut self, quote: u8) {
        let start = self.position;
        loop {
            match self.next() {
                Some(b'\\') => _ = self.next(),
                Some(byte) if byte == quote => return,
                Some(_) => {}
                None => return self.position = start,
            }
        }
    }

    /// After `(?(`.
    fn conditional(&mut self) -> Flow<Node> {
        let (condition, yes) = (self.condition()?, self.sequence()?);
        if matches!(condition, Condition::Definition) && self.accept("|") {
            return self.fail("(?(DEFINE)...) does not allow branches");
        }
        let no = if self.accept("|") { self.sequence()? } else { Node::EMPTY };
        match self.next() {
            Some(b')') => Ok(Node::Conditional(Box::new((condition, yes, no)))),
            Some(_) => self.fail("Switch (?(condition)... contains too many branches"),
            None => self.fail("Switch (?(condition)... not terminated"),
        }
    }

    fn condition(&mut self) -> Flow<Condition> {
        self.facts.has_history = true;
        let is_lookaround = LOOKAROUNDS.iter().any(|([symbols, short, long], _)| {
            [format!("?{symbols}"), format!("*{short}:"), format!("*{long}:")].iter().any(|opening| self.is_at(opening))
        });
        let condition = match self.peek() {
            _ if is_lookaround => return Ok(Condition::Holds(self.group()?.unwrap_or(Node::EMPTY))),
            _ if self.is_at("?{") && self.accept("?") || self.is_at("*{") && self.accept("*") => {
                return self.code_block(BlockKind::Condition).map(Condition::Holds);
            }
            _ if self.accept("DEFINE") => Condition::Definition,
            _ if self.accept("<") => Condition::HasMatched(self.named_reference("(?(<", ">")?),
            _ if self.accept("'") => Condition::HasMatched(self.named_reference("(?('", "'")?),
            _ if self.accept("R&") => Condition::IsRecursing(Some(self.named_reference("(?(R&", "")?)),
            _ if self.accept("R") => {
                Condition::IsRecursing(self.number().filter(|number| *number > 0).map(Reference::Number))
            }
            Some(b'1'..=b'9') => Condition::HasMatched(Reference::Number(self.number().unwrap_or_default())),
            _ => return self.fail_at(self.position + 1, "Unknown switch condition (?(...))"),
        };
        if self.next() == Some(b')') { Ok(condition) } else { self.fail("Switch condition not recognized") }
    }

    /// After `(*`: a verb such as `(*SKIP)`, or a group that is named by a word.
    fn verb(&mut self, start: usize) -> Flow<Node> {
        let name = self.take_while(|byte| byte != b':' && byte != b')');
        let is_verb = name.is_empty() || name.contains(|letter: char| letter.is_ascii_uppercase());
        let has_argument = self.accept(":");
        if !self.text[self.position..].contains(&b')'.into()) {
            let kind = if is_verb { "verb pattern" } else { "'(*...'" };
            let part =
                [" construct", "", " argument", " argument"][2 * usize::from(has_argument) + usize::from(is_verb)];
            return self.fail_at(usize::MAX, format_args!("Unterminated {kind}{part}"));
        }
        let lookaround = LOOKAROUNDS.into_iter().find(|(names, _)| names[1..].contains(&name.as_str()));
        let is_group = matches!(&*name, "atomic" | "sr" | "asr" | "script_run" | "atomic_script_run");
        match (lookaround, &*name) {
            _ if lookaround.is_none() && !is_group => self.control_verb(&name, is_verb),
            _ if !has_argument => self.fail(format_args!("'(*{name}' requires a terminating ':'")),
            (Some((_, kind)), _) => self.lookaround(start, kind),
            (_, "atomic") => self.rest_of_group(start, Group::Atomic),
            _ => {
                self.facts.implies_unicode = true;
                self.facts.needs_callouts = true;
                let kind = if name.starts_with('a') { Group::Atomic } else { Group::Plain };
                Ok(Node::Group(Group::ScriptRun, Box::new(self.rest_of_group(start, kind)?)))
            }
        }
    }

    fn control_verb(&mut self, name: &str, is_capitalised: bool) -> Flow<Node> {
        let argument = self.take_while(|byte| byte != b')');
        if name == "MARK" && argument.is_empty() {
            return self.fail("Verb pattern 'MARK' has a mandatory argument");
        }
        self.position += 1;
        match name {
            "" if argument.is_empty() => return self.fail("Unknown verb pattern ''"),
            "" | "MARK" | "ACCEPT" | "COMMIT" | "F" | "FAIL" | "PRUNE" | "SKIP" | "THEN" => {}
            _ if is_capitalised => return self.fail(format_args!("Unknown verb pattern '{name}'")),
            _ => return self.fail(format_args!("Unknown '(*...)' construct '{name}'")),
        }
        self.facts.has_history = true;
        self.facts.has_named_verb |= !argument.is_empty();
        self.facts.has_verb |= !argument.is_empty() || !matches!(name, "F" | "FAIL" | "ACCEPT");
        Ok(Node::Verb { name: name.into(), argument })
    }

    /// `(?i)`, `(?^x:...)` and their like.
    fn modified_group(&mut self, start: usize) -> Flow<Option<Node>> {
        if self.modifiers.is_strict && self.is_at(")") {
            self.position += 1;
            return self.warn("Empty (?) without any modifiers").map(|()| None);
        }
        let (outer, inner) = (self.modifiers, self.inline_modifiers(start)?);
        (self.modifiers, self.facts.is_preserving) = (inner, self.facts.is_preserving || inner.preserve);
        if self.next() == Some(b')') {
            return Ok(None);
        }
        self.rest_of_group(start, Group::Plain).inspect(|_| self.modifiers = outer).map(Some)
    }

    /// Reads up to the `:` or `)`, and gives the modifiers that then hold.
    pub(super) fn inline_modifiers(&mut self, start: usize) -> Flow<Modifiers> {
        let is_reset = self.accept("^");
        let defaults = self.modifiers.without_letters();
        let (mut modifiers, mut setting) = (if is_reset { defaults } else { self.modifiers }, Setting::On);
        while !matches!(self.peek(), Some(b':' | b')')) {
            let before = self.since(start);
            let Some(letter) = self.next() else { return self.fail("Sequence (?... not terminated") };
            let (shown, sign) = (char::from(letter), if setting == Setting::On { "" } else { "-" });
            match letter {
                b'-' if setting == Setting::On && !is_reset => setting = Setting::Off,
                b'a' | b'd' | b'l' | b'u' if setting == Setting::Off => {
                    return self.fail(format_args!("Regexp modifier \"{shown}\" may not appear after the \"-\""));
                }
                _ if let Some(conflict) = Modifiers::conflict(before.bytes(), letter, "") => {
                    return self.fail(conflict);
                }
                b'g' if before.bytes().contains(&b'c') => {}
                b'o' | b'g' | b'c' => {
                    let (advice, wanted) = (
                        if setting == Setting::On { "use" } else { "don't use" },
                        if letter == b'c' { "g" } else { "" },
                    );
                    self.warn(format_args!("Useless (?{sign}{shown}) - {advice} /{wanted}{shown} modifier"))?;
                }
                b'p' if setting == Setting::Off => self.warn("Useless use of (?-p)")?,
                _ if !(is_reset && letter == b'd') && modifiers.set(letter, setting, before.bytes()) => {}
                _ => return self.fail(format_args!("Sequence ({}...) not recognized", self.since(start))),
            }
        }
        Ok(modifiers)
    }
}
