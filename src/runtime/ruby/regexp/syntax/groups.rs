//! Groups, and references to them.

use super::{Charset, EXTENDED, Engine, IGNORE_CASE, MULTILINE, Mode, Translated, Translator, Width};
use crate::runtime::ruby::regexp::tree::{BackReference, Direction, GroupKind, Kind};

impl Translator<'_> {
    /// What follows a `(`.
    pub(super) fn group(&mut self) -> Translated {
        if !self.eat('?') {
            self.seen.plain_count += 1;
            let captures = self.known.is_none_or(|groups| groups.names.is_empty());
            return if captures { self.capture(self.seen.plain_count) } else { self.body("(?:", self.mode) };
        }
        let (kind, rest) = (self.rest, self.next().ok_or("end pattern in group")?);
        match rest {
            ':' => self.body("(?:", self.mode),
            '>' => {
                self.needs(Engine::Undecided);
                self.body("(?>", self.mode).map(|width| self.enclose(GroupKind::Atomic, width))
            }
            '=' | '!' => self.look(&format!("(?{rest}"), Direction::Ahead, self.mode),
            '<' if self.eat('=') || self.eat('!') => {
                self.seen.may_be_refused = true;
                self.look(&format!("(?<{}", kind[1]), Direction::Behind, Mode { is_looking_behind: true, ..self.mode })
            }
            '<' => self.named_group('>'),
            '\'' => self.named_group('\''),
            '~' => self.absence(),
            '(' => self.conditional(),
            _ => {
                self.rest = kind;
                self.switches()
            }
        }
    }

    /// Makes the body that has just been read into a group.
    fn enclose(&mut self, kind: GroupKind, width: Width) -> Width {
        self.add_node(width, |tree| Kind::Group(kind, tree.take_last()))
    }

    fn capture(&mut self, group: usize) -> Translated {
        self.open_groups.push(group);
        let width = self.body("(", self.mode)?;
        self.open_groups.pop();
        Ok(self.enclose(GroupKind::Capture(group), width))
    }

    fn look(&mut self, opening: &str, direction: Direction, mode: Mode) -> Translated {
        let kind = if opening.ends_with('=') { GroupKind::Look(direction) } else { GroupKind::NegatedLook(direction) };
        self.body(opening, mode).map(|_| self.enclose(kind, Some(0)))
    }

    /// The rest of a group, and its `)`.
    fn body(&mut self, opening: &str, mode: Mode) -> Translated {
        let width = self.open_body(opening, mode)?;
        if self.eat(')') { Ok(width) } else { Err("end pattern with unmatched parenthesis".into()) }
    }

    fn open_body(&mut self, opening: &str, mode: Mode) -> Translated {
        let outer = std::mem::replace(&mut self.mode, mode);
        let start = self.out.len();
        self.out.push_str(opening);
        let width = self.alternatives()?;
        if ["(?>", "(?=", "(?!", "(?<"].iter().any(|committing| opening.starts_with(committing)) {
            self.unmark_from(start);
        }
        self.mode = outer;
        Ok(self.put(")", width))
    }

    fn named_group(&mut self, end: char) -> Translated {
        let name = self.up_to(end).ok_or("end pattern with unmatched parenthesis")?;
        match name.chars().next() {
            None => return Err("group name is empty".into()),
            Some('0'..='9' | '-') => return Err(format!("invalid group name <{name}>")),
            Some(_) => self.seen.names.push(name),
        }
        self.capture(self.seen.names.len())
    }

    /// `(?i:...)`, or `(?i)`, which takes in all the rest of the group around it, bars too.
    fn switches(&mut self) -> Translated {
        let (mut mode, mut turns_on) = (self.mode, true);
        loop {
            let option = match (self.next().ok_or("end pattern in group")?, turns_on) {
                (':', _) => return self.body(&format!("(?{}:", mode.flags()), mode),
                (')', _) => return self.open_body(&format!("(?{}:", mode.flags()), mode),
                ('i', _) => IGNORE_CASE,
                ('m', _) => MULTILINE,
                ('x', _) => EXTENDED,
                (other, _) => {
                    match (other, turns_on) {
                        ('-', _) => turns_on = false,
                        ('a', true) => mode.charset = Charset::Ascii,
                        ('d', true) => mode.charset = Charset::Mixed,
                        ('u', true) => mode.charset = Charset::Unicode,
                        _ => return Err("undefined group option".into()),
                    }
                    continue;
                }
            };
            mode.options = if turns_on { mode.options | option } else { mode.options & !option };
        }
    }

    /// `(?~x)` goes on until `x` starts, and then as far as it can without taking in all of it.
    fn absence(&mut self) -> Translated {
        let (start, groups) = (self.out.len(), self.seen.names.len() + self.seen.plain_count);
        let width = self.body("(?:", self.mode)?;
        let absent = self.out.split_off(start);
        self.enclose(GroupKind::Absence, None);
        self.most_passes = None;
        match width {
            Some(width @ 1..) if groups == self.seen.names.len() + self.seen.plain_count => {
                let pattern = format!("(?:(?:(?!{absent})(?s:.))*(?:(?={absent})(?s:.){{0,{}}})?)", width - 1);
                Ok(self.put(&pattern, None))
            }
            // PCRE2 then only checks the syntax.
            _ => {
                self.needs(Engine::Backtracking);
                Ok(self.put(&format!("(?:{absent}*)"), None))
            }
        }
    }

    fn conditional(&mut self) -> Translated {
        let condition = self.up_to(')').ok_or("invalid backref number/name")?;
        if !condition.starts_with(['<', '\'']) && condition.parse::<isize>().is_err() {
            return Err("invalid backref number/name".into());
        }
        let groups = self.referents(without_level(condition.trim_matches(['<', '>', '\''])).0)?;
        let opening = match groups[..] {
            [only] => format!("(?({only})"),
            _ => format!(
                "(?(?={})",
                groups.iter().map(|group| format!("(?({group})|(?!))")).collect::<Vec<_>>().join("|")
            ),
        };
        self.body(&opening, self.mode)?;
        self.note_reference(&groups);
        Ok(self.add_node(None, |tree| Kind::Conditional(groups, tree.take_last())))
    }

    /// Inside a group, PCRE2 still has what an earlier pass captured, and Onigmo has nothing.
    fn note_reference(&mut self, groups: &[usize]) {
        let is_open = groups.iter().any(|group| self.open_groups.contains(group));
        if self.known.is_some() && is_open {
            self.needs(Engine::Backtracking);
        } else if !self.open_groups.is_empty() {
            self.needs(Engine::Undecided);
        }
    }

    /// The groups that a name or a number stands for. In the first reading, any will do.
    fn referents(&mut self, name: &str) -> Translated<Vec<usize>> {
        self.seen.has_references = true;
        let Some(known) = self.known else { return Ok(vec![1]) };
        let Ok(number) = name.parse::<isize>() else {
            let groups: Vec<_> =
                (1..).zip(&known.names).filter(|(_, other)| *other == name).map(|(group, _)| group).collect();
            return if groups.is_empty() { Err(format!("undefined name <{name}> reference")) } else { Ok(groups) };
        };
        if !known.names.is_empty() {
            return Err("numbered backref/call is not allowed. (use name)".into());
        }
        let group = match name.as_bytes()[0] {
            b'-' => (self.seen.plain_count + 1).checked_add_signed(number),
            b'+' => self.seen.plain_count.checked_add_signed(number),
            _ => Some(number as usize),
        };
        let group = group.filter(|group| number != 0 && (1..=known.plain_count).contains(group));
        Ok(vec![group.ok_or("invalid backref number/name")?])
    }

    /// Of several groups with one name, the last is tried first.
    pub(super) fn back_reference(&mut self, name: &str) -> Translated {
        if name.is_empty() {
            return Err("group name is empty".into());
        }
        let (name, level) = without_level(name);
        let (groups, ignores_case) = (self.referents(name)?, self.mode.has(IGNORE_CASE));
        self.note_reference(&groups);
        if level.is_some() {
            self.needs(Engine::Backtracking);
        }
        let references: Vec<_> = groups.iter().rev().map(|group| format!("\\g{{{group}}}")).collect();
        self.add_node(None, |_| Kind::BackReference(BackReference { groups, level, ignores_case }));
        Ok(self.put(&format!("(?:{})", references.join("|")), None))
    }

    pub(super) fn call(&mut self, name: &str) -> Translated {
        self.seen.calls_whole |= name == "0";
        self.seen.has_calls = true;
        match if name == "0" { vec![0] } else { self.referents(name)? }[..] {
            [group] => {
                self.needs(Engine::Backtracking);
                self.add_node(None, |_| Kind::Call(group));
                Ok(self.put(&format!("(?{group})"), None))
            }
            _ => Err(format!("multiplex definition name <{name}> call")),
        }
    }
}

/// Splits the level of recursion from the end of `name+1`.
fn without_level(reference: &str) -> (&str, Option<isize>) {
    let sign = reference.rfind(['+', '-']).filter(|at| *at > 0);
    match sign.and_then(|at| Some((at, reference[at..].parse().ok()?))) {
        Some((at, level)) => (&reference[..at], Some(level)),
        None => (reference, None),
    }
}
