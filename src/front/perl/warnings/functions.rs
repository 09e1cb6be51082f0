//! Warnings about built-in functions that are used in a way which cannot do what was meant.

use super::container_name;
use crate::front::perl::Parser;
use crate::optree::{Flags, OpCode, OpRef};
use crate::runtime::Flow;
use crate::runtime::perl::warnings::Category;

impl Parser<'_> {
    /// `if ($line = <INPUT>)`, which unlike a `while` tests for truth.
    pub fn check_tested_read(&mut self, condition: OpRef) -> Flow<()> {
        let (OpCode::Assign, &[value, _]) = (condition.code(), condition.kids()) else { return Ok(()) };
        let source = match value.code() {
            OpCode::ReadLine => "<HANDLE> construct",
            OpCode::Glob => "glob construct",
            OpCode::ReadDir => "readdir() operator",
            OpCode::Each => "each() operator",
            _ => return Ok(()),
        };
        let message = format!("Value of {source} can be \"0\"; test with defined()");
        self.warn_at(condition.site.get(), Category::Misc, message)
    }

    /// A `my $a` hides the variable that `sort` sets.
    pub fn check_sort_variables(&mut self, block: OpRef) -> Flow<()> {
        let is_comparison = |op: &&OpRef| matches!(op.code(), OpCode::Compare | OpCode::StringCompare);
        let operands = block.kids().last().filter(is_comparison).map_or(&[][..], |comparison| comparison.kids());
        for variable in operands.iter().filter_map(|operand| operand.lexical()) {
            if matches!(variable.name.bytes(), b"$a" | b"$b") {
                self.warn(Category::Syntax, format_args!("\"my {}\" used in sort comparison", variable.name))?;
            }
        }
        Ok(())
    }

    /// A function whose arguments make it do nothing, or not what was meant.
    pub fn check_arguments(&mut self, function: OpCode, arguments: &[OpRef]) -> Flow<()> {
        use OpCode::*;
        let is_array = |op: OpRef| matches!(op.code(), PadAv | Rv2Av);
        let message = match (function, arguments) {
            (Push | Unshift, [_]) => format!("Useless use of {} with no values", function.wording()),
            (Length, &[container]) if Self::is_aggregate(container) => {
                let (sigil, keys, kind) = if is_array(container) { ('@', "", "array") } else { ('%', "keys ", "hash") };
                let name = container_name(container).unwrap_or_else(|| kind.into());
                format!("length() used on {sigil}{name} (did you mean \"scalar({keys}{sigil}{name})\"?)")
            }
            (Stat | Lstat, &[array]) if is_array(array) => {
                let advice = container_name(array).map(|name| format!(" (did you want stat ${name}[0]?)"));
                format!("Array passed to stat will be coerced to a scalar{}", advice.unwrap_or_default())
            }
            (Each, &[container])
                if container.kids().first().is_some_and(|new| new.is(AnonHash) || new.is(AnonList)) =>
            {
                let kind = if is_array(container) { "array" } else { "hash" };
                format!("each on anonymous {kind} will always start from the beginning")
            }
            (Join, &[separator, ..]) if separator.is(Match) && !separator.has(Flags::STACKED) => {
                let span = separator.span.get();
                let spelling = (span.start as usize).checked_sub(self.source.offset).and_then(|start| {
                    self.source.shadow().get(start..)?.strip_prefix('/')?.split_once('/').map(|(pattern, _)| pattern)
                });
                let text = match spelling {
                    Some(spelling) if separator.items().is_empty() => spelling,
                    _ => "STRING",
                };
                format!("/{text}/ should probably be written as \"{text}\"")
            }
            _ => return Ok(()),
        };
        self.warn(Category::Syntax, message)
    }

    /// A statement after an `exec` runs only if that fails, so it should be one that reports the failure.
    pub fn check_after_exec(&mut self, previous: OpRef, following: &[OpRef]) -> Flow<()> {
        let reports = |op: &OpRef| matches!(op.code(), OpCode::Die | OpCode::Warn | OpCode::Exit);
        if previous.is(OpCode::Exec) && !following.iter().any(reports) {
            self.warn_at(following[0].site.get(), Category::Exec, "Statement unlikely to be reached".into())?;
            self.warn_at(
                following[0].site.get(),
                Category::Exec,
                "\t(Maybe you meant system() when you said exec()?)\n".into(),
            )?;
        }
        Ok(())
    }
}
