//! Groups, and references to them.

use super::{Charset, EXTENDED, IGNORE_CASE, MULTILINE, Mode, Translated, Translator};

impl Translator<'_> {
    /// What follows a `(`.
    pub(super) fn group(&mut self) -> Translated {
        if !self.eat('?') {
            self.seen.plain_count += 1;
            let captures = self.known.is_none_or(|groups| groups.names.is_empty());
            return self.body(if captures { "(" } else { "(?:" }, self.mode);
        }
        let (kind, rest) = (self.rest, self.next().ok_or("end pattern in group")?);
        match rest {
            ':' | '>' => self.body(&format!("(?{rest}"), self.mode),
            '=' | '!' => self.body(&format!("(?{rest}"), self.mode).map(|_| Some(0)),
            '<' if self.eat('=') || self.eat('!') => {
                self.seen.may_be_refused = true;
                self.body(&format!("(?<{}", kind[1]), Mode { is_looking_behind: true, ..self.mode }).map(|_| Some(0))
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
        self.body("(", self.mode)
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
        self.most_passes = None;
        match width {
            Some(0) => Ok(self.put("(?!)", Some(0))),
            Some(width) if groups == self.seen.names.len() + self.seen.plain_count => {
                let pattern = format!("(?:(?:(?!{absent})(?s:.))*(?:(?={absent})(?s:.){{0,{}}})?)", width - 1);
                Ok(self.put(&pattern, None))
            }
            _ => Err("perlite does not support the absence of a pattern that captures or varies in length".into()),
        }
    }

    fn conditional(&mut self) -> Translated {
        let condition = self.up_to(')').ok_or("invalid backref number/name")?;
        let groups = self.referents(condition.trim_matches(['<', '>', '\'']))?;
        let opening = match groups[..] {
            [only] => format!("(?({only})"),
            _ => format!(
                "(?(?={})",
                groups.iter().map(|group| format!("(?({group})|(?!))")).collect::<Vec<_>>().join("|")
            ),
        };
        self.body(&opening, self.mode).map(|_| None)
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
        // The engine forgets what a call has captured once it returns, so a plain reference is one to the same level.
        let name = name.strip_suffix("+0").or(name.strip_suffix("-0")).filter(|name| !name.is_empty()).unwrap_or(name);
        let references: Vec<_> = self.referents(name)?.iter().rev().map(|group| format!("\\g{{{group}}}")).collect();
        Ok(self.put(&format!("(?:{})", references.join("|")), None))
    }

    pub(super) fn call(&mut self, name: &str) -> Translated {
        self.seen.calls_whole |= name == "0";
        match if name == "0" { vec![0] } else { self.referents(name)? }[..] {
            [group] => Ok(self.put(&format!("(?{group})"), None)),
            _ => Err(format!("multiplex definition name <{name}> call")),
        }
    }
}
