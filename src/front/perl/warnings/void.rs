//! The `void` warning: an expression whose value is computed and never used.

use super::PendingWarning;
use crate::front::perl::Parser;
use crate::optree::perl::operator;
use crate::optree::{Flags, OpCode, OpRef, context};
use crate::runtime::Flow;
use crate::runtime::perl::warnings::Category;
use crate::runtime::perl::{convert, warnings};
use crate::value::Value;

impl Parser<'_> {
    /// The parts of a statement that compute a value and do nothing with it.
    pub fn find_useless(&self, statement: OpRef, found: &mut Vec<PendingWarning<String>>) {
        let site = statement.site.get();
        if !warnings::is_on(self.host, &site.pragmas, Category::Void) {
            return;
        }
        let mut pending = smallvec::SmallVec::<[OpRef; 8]>::from_elem(statement, 1);
        while let Some(op) = pending.pop() {
            found.extend(useless_part(op).map(|what| PendingWarning(op.site.get(), what)));
            let inner = if op.is(OpCode::List) { op.items() } else { context::value_kids(op) };
            if !op.is(OpCode::Once) {
                pending.extend(inner.iter().rev().copied());
            }
        }
    }

    pub fn report_useless(&mut self, found: Vec<PendingWarning<String>>) -> Flow<()> {
        if !self.errors.is_empty() {
            return Ok(());
        }
        found.into_iter().try_for_each(|PendingWarning(site, what)| {
            self.warn_at(site, Category::Void, format!("Useless use of {what} in void context"))
        })
    }
}

fn useless_part(op: OpRef) -> Option<String> {
    use OpCode::*;
    let is_pure_operator = operator::binary(op.code()).is_some();
    match op.code() {
        Substitute => {
            crate::front::perl::patterns::copying_operator(op).map(|_| "non-destructive substitution (s///r)".into())
        }
        Transliterate => crate::front::perl::patterns::copying_operator(op)
            .map(|_| "non-destructive transliteration (tr///r)".into()),
        _ if op.has(Flags::INTRO | Flags::OUR | Flags::STACKED) => None,
        Const => match op.constant()? {
            Value::Int(0 | 1) | Value::True | Value::False | Value::Undef => None,
            _ if op.has(Flags::FOLDED) => None,
            Value::Str(text) => Some(format!("a constant ({})", convert::quoted_excerpt(text))),
            number => Some(format!("a constant ({})", convert::plain_text(number))),
        },
        Rv2Sv | Rv2Av | Rv2Hv | Rv2Gv => Some("a variable".into()),
        PadSv | PadAv | PadHv | ArrayElement | HashElement | ArraySlice | HashSlice | ListSlice | AnonList
        | AnonHash | Reference | References | Defined | Ref | Hex | Oct | Length | Vec | Index | Rindex | Sprintf
        | Unpack | Pack | Reverse | Sort | WantArray | Caller | Negate | Not | Stringify | Lc | Uc | LcFirst
        | UcFirst | Int | Abs | Join | ArrayPairs | HashPairs | LocalTime | GmTime | LastIndex | Prototype | Sqrt
        | Ord | Chr | QuoteMeta | Split | Flop | Fileno | Eof | Tell | ReadLink | Times | GetPpid | Time | TellDir
        | GetPgrp | GetPriority | GetLogin => Some(op.code().wording().into()),
        Substr if op.arity() < 4 => Some("substr".into()),
        _ if is_pure_operator => Some(op.code().wording().into()),
        _ => None,
    }
}
