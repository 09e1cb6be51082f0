//! Turning the arguments on the stack into the parameters of a frame.

use smallvec::SmallVec;

use crate::machine::Machine;
use crate::runtime::Flow;
use crate::runtime::ruby::{KeywordRest, Outcome, Signature, keywords, raise};
use crate::value::Value;
use crate::value::ruby::{Map, Symbol};

/// A method or a lambda checks its arguments. A proc makes do with what it gets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strictness {
    Strict,
    Lenient,
}

impl Machine {
    /// Replaces the arguments from `first` up with one value for each parameter. An omitted one is `Missing`.
    #[inline(always)]
    pub(super) fn bind(
        &mut self,
        signature: &Signature,
        first: usize,
        has_keywords: bool,
        strictness: Strictness,
    ) -> Flow<()> {
        let count = self.stack.height() - first;
        if count == signature.exact && !(signature.spreads && count == 1 && strictness == Strictness::Lenient) {
            return Ok(());
        }
        self.bind_slow_path(signature, first, has_keywords, strictness)
    }

    /// As [`bind`](Self::bind), for arguments that [fit](Signature::fits). The last are the values of `names`.
    #[inline]
    pub fn arrange(&mut self, signature: &Signature, first: usize, names: &[Symbol]) {
        let first_keyword = self.stack.height() - names.len();
        if names.is_empty() && !signature.has_rest && signature.trailing == 0 {
            let end = first + signature.required + signature.optional + signature.keywords.len();
            return (first_keyword..end).for_each(|_| self.stack.push(Value::Missing));
        }
        let mut values: SmallVec<[Value; 4]> = SmallVec::new();
        names.iter().for_each(|_| values.push(self.stack.pop()));
        if signature.optional > 0 || signature.has_rest {
            self.bind_middle(signature, first);
        }
        for (keyword, _) in &signature.keywords {
            let given = names.iter().rev().position(|name| name == keyword);
            self.stack.push(given.map_or(Value::Missing, |index| std::mem::take(&mut values[index])));
        }
    }

    #[inline(never)]
    fn bind_slow_path(
        &mut self,
        signature: &Signature,
        first: usize,
        has_keywords: bool,
        strictness: Strictness,
    ) -> Flow<()> {
        if has_keywords
            && signature.forwards_keywords.get()
            && let Value::Map(keywords) = self.stack.peek(0)
        {
            keywords.is_keywords.set(true);
        }
        let keywords = if has_keywords && signature.takes_keywords() { Some(self.stack.pop()) } else { None };
        if strictness == Strictness::Lenient {
            self.adapt(signature, first)?;
        }
        let count = self.stack.height() - first;
        if count < signature.fewest() || signature.most().is_some_and(|most| count > most) {
            let required = signature.keywords.iter().filter(|(_, is_required)| *is_required && keywords.is_none());
            let names: Vec<_> = required.map(|(name, _)| name.name()).collect();
            let more = if names.is_empty() {
                String::new()
            } else {
                format!("; required {}", keywords::listing("keyword", &names))
            };
            return Err(self.ruby().wrong_count(count, signature.fewest(), signature.most(), &more));
        }
        if signature.optional > 0 || signature.has_rest {
            self.bind_middle(signature, first);
        }
        if signature.takes_keywords() { self.bind_keywords(signature, keywords) } else { Ok(()) }
    }

    /// Gives a proc a number of arguments that it accepts.
    #[inline]
    fn adapt(&mut self, signature: &Signature, first: usize) -> Flow<()> {
        match self.stack.height() - first {
            1 if signature.spreads => {
                let lone = self.stack.pop();
                match self.ruby().try_array(&lone)? {
                    Some(array) => {
                        self.stack.extend(array.elements().iter().take(signature.most().unwrap_or(usize::MAX)).cloned())
                    }
                    None => self.stack.push(lone),
                }
            }
            2.. if signature.gathers => {
                let all: Vec<Value> = self.stack.take_above(first);
                self.stack.push(all.into_value());
            }
            _ => {}
        }
        self.stack.reserve(signature.fewest());
        self.stack.fill_in_room(first + signature.fewest());
        signature.most().inspect(|most| self.stack.truncate(first + most));
        Ok(())
    }

    fn bind_middle(&mut self, signature: &Signature, first: usize) {
        let trailing: Vec<Value> = self.stack.take_above(self.stack.height() - signature.trailing);
        let end_of_optional = first + signature.required + signature.optional;
        (self.stack.height()..end_of_optional).for_each(|_| self.stack.push(Value::Missing));
        if signature.has_rest {
            let rest = crate::value::Array::holding(self.stack.take_above(end_of_optional));
            self.stack.push(rest.into());
        }
        self.stack.extend(trailing);
    }

    fn bind_keywords(&mut self, signature: &Signature, given: Option<Value>) -> Flow<()> {
        let given = if let Some(Value::Map(given)) = &given { Some(given) } else { None };
        let (mut missing, mut found) = (Vec::new(), 0);
        for (name, is_required) in &signature.keywords {
            let value = given.and_then(|given| given.keyword(*name));
            found += usize::from(value.is_some());
            missing.extend((value.is_none() && *is_required).then(|| Value::from(*name)));
            self.stack.push(value.unwrap_or(Value::Missing));
        }
        let mut others = given.filter(|given| given.count() > found).map_or(Vec::new(), Map::entries);
        others.retain(|(key, _)| !signature.keywords.iter().any(|(name, _)| key.is_same(&(*name).into())));
        let ruby = &mut self.ruby();
        keywords::refuse(ruby, "missing keyword", missing)?;
        match signature.keyword_rest {
            KeywordRest::Refused if !others.is_empty() => raise!(ruby, Argument, "no keywords accepted"),
            KeywordRest::Collected => {
                let rest = Map::default();
                others.into_iter().try_for_each(|(key, value)| ruby.insert(&rest, &key, value))?;
                self.stack.push(rest.into());
                Ok(())
            }
            _ => keywords::refuse(ruby, "unknown keyword", others.into_iter().map(|(key, _)| key).collect()),
        }
    }
}
