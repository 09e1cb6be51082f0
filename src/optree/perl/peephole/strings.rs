//! The shapes of concatenation, interpolation and a `sprintf` that only joins strings.

use super::{Peephole, in_context};
use crate::optree::perl::concatenation::{self, Occasion};
use crate::optree::{Builder, Detail, Flags, Op, OpCode, OpRef, Output};
use crate::runtime::Want;
use crate::value::{Str, Value};

impl Peephole {
    /// The op that replaces `op`, whose kids have not been rewritten yet.
    pub(super) fn concatenation(&self, op: OpRef) -> Option<OpRef> {
        use OpCode::*;
        let source = match (op.code(), op.kids()) {
            (Assign, &[source, _]) => source,
            (Concat, &[_, source]) if op.has(Flags::STACKED) => source,
            (Concat | Stringify | Sprintf, _) => op,
            _ => return None,
        };
        let is_whole = std::ptr::eq(source, op);
        if let Some(string) = already_a_string(source) {
            return is_whole
                .then(|| in_context(string, op.want()))
                .or_else(|| self.concatenation(self.swap(op, source, string)));
        }
        if source.is(Sprintf) {
            return self.format(op, source);
        }
        if op.is(Assign) && stores_for_itself(source, op.kid(1)) {
            return None;
        }
        let Some(combined) = concatenation::combine(self.arena, op, Occasion::AsPerl) else {
            let inner = op.items().first().filter(|inner| op.is(Stringify) && is_dot(inner))?;
            in_context(inner, op.want());
            return Some(op.nulled());
        };
        Some(self.with_leftovers(self.stands_for(combined, self.arena.keep(Op::clone(combined)))))
    }

    fn swap(&self, parent: OpRef, old: OpRef, new: OpRef) -> OpRef {
        self.replace_kids(parent, |kid| if std::ptr::eq(kid, old) { new } else { kid });
        parent
    }

    /// A `sprintf` of nothing but `%s` joins its arguments too, though it calls no overloaded `.`.
    fn format(&self, op: OpRef, sprintf: OpRef) -> Option<OpRef> {
        let (format, arguments) = sprintf.items().split_first()?;
        let Value::Str(format) = format.constant()? else { return None };
        let texts = texts_around_strings(format)?;
        let is_single =
            |argument: &OpRef| argument.code().info().output == Output::Scalar && !argument.is(OpCode::Const);
        if texts.len() != arguments.len() + 1 || !arguments.iter().all(is_single) {
            return None;
        }
        let builder = Builder::beside(self.arena, sprintf);
        let texts = texts.into_iter().map(|text| (!text.is_empty()).then(|| builder.constant(text)));
        let parts = texts.zip(arguments.iter().copied().map(Some).chain([None])).flat_map(|(text, part)| [text, part]);
        let joined = parts.flatten().reduce(|left, right| builder.op(OpCode::Concat, &[left, right]))?;
        let string = self.make(OpCode::Stringify, sprintf, &[self.former(OpCode::PushMark, sprintf, &[]), joined]);
        let whole =
            if std::ptr::eq(op, sprintf) { string } else { self.swap(self.arena.keep(Op::clone(op)), sprintf, string) };
        let combined = concatenation::combine(self.arena, whole, Occasion::Always)?;
        if combined.arity() != arguments.len() + usize::from(combined.has(Flags::STACKED)) {
            return None;
        }
        arguments.iter().for_each(|argument| argument.want.set(Want::Scalar));
        combined.unflagged(Flags::STRINGIFY).code.set(OpCode::MultiFormat);
        Some(self.with_leftovers(self.stands_for(combined, sprintf.original())))
    }

    /// Adds the nulled ops that perl leaves under a `multiconcat`: its leftmost text, and its target.
    fn with_leftovers(&self, combined: OpRef) -> OpRef {
        let Detail::Concatenation(layout) = combined.detail.get() else { return combined };
        let former = |code| in_context(self.former(code, combined, &[]), Want::Scalar);
        let (is_format, appends) = (combined.is(OpCode::MultiFormat), combined.has(Flags::APPEND));
        let mut kids = combined.items().to_vec();
        let mut leading = Vec::new();
        if appends {
            leading.push(if combined.has(Flags::TARGET) { former(OpCode::PadSv) } else { kids.remove(0) });
        } else if combined.has(Flags::TARGET) && (is_format || combined.has(Flags::INTRO)) {
            kids.push(former(OpCode::PadSv));
        }
        leading.extend((is_format || combined.has(Flags::STRINGIFY)).then(|| former(OpCode::PushMark)));
        leading.extend((is_format || layout.segments[0].is_some()).then(|| former(OpCode::Const)));
        self.with_kids(combined, &[leading, kids].concat())
    }
}

fn is_dot(op: OpRef) -> bool {
    op.is(OpCode::Concat) && !op.has(Flags::STACKED)
}

/// The one part of `"@list"` or `"\Q$text"`.
fn already_a_string(op: OpRef) -> Option<OpRef> {
    use OpCode::*;
    let (Stringify, &[only]) = (op.code(), op.items()) else { return None };
    matches!(only.code(), Join | QuoteMeta | Lc | LcFirst | Uc | UcFirst).then_some(only)
}

/// In `$lexical = $a . $b`, the one `concat` can store its result.
fn stores_for_itself(source: OpRef, target: OpRef) -> bool {
    let is_part = |part: &OpRef| !is_dot(part) && !part.is(OpCode::Const);
    target.is(OpCode::PadSv) && !target.has(Flags::INTRO) && is_dot(source) && source.kids().iter().all(is_part)
}

/// The text before, between and after each `%s`, if a format has no other conversion.
fn texts_around_strings(format: &Str) -> Option<Vec<Str>> {
    let (mut texts, mut characters) = (vec![format.slice(0..0)], format.characters());
    while let Some(character) = characters.next() {
        match (character == u32::from(b'%')).then(|| characters.next().and_then(char::from_u32)) {
            None | Some(Some('%')) => texts.last_mut()?.push_character(character),
            Some(Some('s')) => texts.push(format.slice(0..0)),
            Some(_) => return None,
        }
    }
    Some(texts)
}
