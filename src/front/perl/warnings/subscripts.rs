//! Warnings about slices that should be elements, and about list operations in scalar context.

use super::container_name;
use crate::front::perl::Parser;
use crate::optree::{Flags, OpCode, OpRef};
use crate::runtime::perl::convert;
use crate::runtime::perl::warnings::Category;
use crate::runtime::{Flow, Want};
use crate::value::Value;

impl Parser<'_> {
    /// `@list[0]`, where `$list[0]` would do.
    pub fn check_slice(&mut self, slice: OpRef) -> Flow<()> {
        let (&[subscript, _], false) = (slice.items(), self.source.upcoming().starts_with('=')) else {
            return Ok(());
        };
        let is_single =
            !subscript.has(Flags::PARENS) && matches!(subscript.code(), OpCode::Const | OpCode::PadSv | OpCode::Rv2Sv);
        // perl looks at the spelling first, and passes over all but the plainest.
        let spelling = self.source.shadow()[..self.source.position - 1].bytes().rev();
        let opening = spelling.clone().find(|byte| !byte.is_ascii_alphanumeric() && !b"_ \t$#+-'\"".contains(byte));
        match as_element(slice) {
            Some(element) if is_single && matches!(opening, Some(b'[' | b'{')) => {
                self.warn(Category::Syntax, format_args!("Scalar value @{element} better written as ${element}"))
            }
            _ => Ok(()),
        }
    }

    /// Warns of the ops, from number `first` on, that are of use only in list context and did not get it.
    pub fn report_scalar_contexts(&mut self, first: usize, caller_want: Want) -> Flow<()> {
        let is_scalar =
            |op: &OpRef| op.want() == Want::Scalar || op.want() == Want::Caller && caller_want == Want::Scalar;
        for op in self.list_ops.split_off(first).into_iter().filter(is_scalar) {
            if op.is(OpCode::Sort) {
                self.warn_at(op.site.get(), Category::Scalar, "Useless use of sort in scalar context".into())?;
            } else if let Some(element) = as_element(op) {
                self.warn_at(
                    op.site.get(),
                    Category::Syntax,
                    format!("%{element} in scalar context better written as ${element}"),
                )?;
            }
        }
        Ok(())
    }

    /// `$matrix[1, 2]`, whose subscript starts at `start` and has just ended.
    pub fn check_list_as_index(&mut self, array: OpRef, start: usize) -> Flow<()> {
        let subscript = &self.source.shadow()[start..self.source.position];
        let is_simple = |next: char| next.is_ascii_alphanumeric() || "[_$ ".contains(next);
        let has_early_comma = subscript.trim_start_matches(is_simple).starts_with(',');
        match container_name(array) {
            Some(name) if has_early_comma => {
                self.warn(Category::Syntax, format!("Multidimensional syntax ${name}{subscript} not supported"))
            }
            _ => Ok(()),
        }
    }
}

/// A slice of a named variable, as an element without its sigil.
fn as_element(slice: OpRef) -> Option<String> {
    let &[subscript, container] = slice.items() else { return None };
    let shown = match subscript.constant() {
        Some(Value::Str(key)) => format!("\"{key}\""),
        Some(index) => convert::plain_text(index).to_string(),
        None => "...".into(),
    };
    let (name, is_array) = (container_name(container)?, matches!(container.code(), OpCode::PadAv | OpCode::Rv2Av));
    Some(if is_array { format!("{name}[{shown}]") } else { format!("{name}{{{shown}}}") })
}
