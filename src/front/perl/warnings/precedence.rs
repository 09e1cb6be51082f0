//! Warnings about operators and parentheses that group differently from how they look.

use crate::front::perl::Parser;
use crate::front::perl::tokens::{Rule, Token};
use crate::optree::perl::operator;
use crate::optree::{Flags, OpCode, OpRef};
use crate::runtime::Flow;
use crate::runtime::perl::operators::Binary;
use crate::runtime::perl::search_path;
use crate::runtime::perl::warnings::Category;

impl Parser<'_> {
    /// `return $x or die`, which never reaches its right side.
    pub fn check_left_of_logical(&mut self, left: OpRef) -> Flow<()> {
        use OpCode::*;
        if matches!(left.code(), Return | Next | Last | Redo | Goto) && !left.has(Flags::PARENS) {
            self.warn(Category::Syntax, "Possible precedence issue with control flow operator")?;
        }
        Ok(())
    }

    /// `$flags & $bit == $bit`, where the comparison binds tighter.
    pub fn check_bitwise_operands(&mut self, operator: Token, operands: [OpRef; 2]) -> Flow<()> {
        let is_comparison = |op: &OpRef| {
            !op.has(Flags::PARENS) && operator::binary(op.code()).and_then(Binary::three_way) == Some(Binary::Compare)
        };
        if operands.iter().any(is_comparison) {
            let message = format!("Possible precedence problem on bitwise {} operator", self.spelling(operator));
            self.warn(Category::Precedence, message)?;
        }
        Ok(())
    }

    /// `!$x == $y`, where the `!` applies only to `$x`.
    pub fn check_negated_operand(&mut self, operator: Token, left: OpRef, right: OpRef) -> Flow<()> {
        let is_negated = left.is(OpCode::Not) && !left.has(Flags::PARENS) && !left.kid(0).is(OpCode::Not);
        if !is_negated || right.is(OpCode::Not) {
            return Ok(());
        }
        let operation = match (operator.rule, self.spelling(operator)) {
            (Rule::binding_op, _) if matches!(right.code(), OpCode::Substitute | OpCode::Transliterate) => {
                right.code().info().description
            }
            (Rule::binding_op, _) => OpCode::Match.info().description,
            (_, "isa") => "derived class test",
            (Rule::chaining_equality | Rule::chaining_relational, _) => {
                self.comparison(operator).code().info().description
            }
            _ => return Ok(()),
        };
        // An installed library was written for its own perl, which may be too old to have warned of this.
        if search_path::is_installed(&self.pragmas.file) {
            return Ok(());
        }
        self.warn(Category::Precedence, format_args!("Possible precedence problem between ! and {operation}"))
    }

    /// `open FILE || die`, where the `||` applies to the handle.
    pub fn check_open_precedence(&mut self) -> Flow<()> {
        let rest = self.rest_of_line().trim_start();
        let after = rest.trim_start_matches(|next: char| next.is_ascii_alphanumeric() || next == '_');
        if after.len() < rest.len() && after.trim_start().starts_with("||") {
            let handle = rest[..rest.len() - after.len()].to_owned();
            let message = format!("Precedence problem: open {handle} should be open({handle})");
            self.warn_by_default(Category::Precedence, message)?;
        }
        Ok(())
    }

    /// `print (1 + 2) * 3`, where the parentheses hold all the arguments.
    pub fn check_space_before_arguments(&mut self, function: &str) -> Flow<()> {
        let Some(rest) = self.rest_of_line().strip_prefix(" (") else { return Ok(()) };
        let mut depth = 1;
        let after = rest.split_once(|next| {
            depth += i32::from(next == '(') - i32::from(next == ')');
            depth == 0
        });
        if after.is_some_and(|(_, after)| after.trim_start().starts_with(|next| !";&/|})]oaiuwef!=#".contains(next))) {
            self.warn(Category::Syntax, format_args!("{function} (...) interpreted as function"))?;
        }
        Ok(())
    }

    /// `my $x, $y = ...`, which declares only the first.
    pub fn check_lone_declaration(&mut self, declarator: &str, declared: OpRef) -> Flow<()> {
        if declared.has(Flags::PARENS) || !self.source.shadow()[self.source.position..].starts_with(',') {
            return Ok(());
        }
        let is_variable = |item: &str| {
            item.trim()
                .strip_prefix(['$', '@', '%'])
                .is_some_and(|name| name.chars().all(|next| next == '_' || next.is_alphanumeric()))
        };
        let others = self.rest_of_line()[1..].split_once(['=', ';']);
        if others.is_some_and(|(others, _)| others.split(',').all(is_variable)) {
            self.warn(Category::Parenthesis, format_args!("Parentheses missing around \"{declarator}\" list"))?;
        }
        Ok(())
    }

    fn rest_of_line(&self) -> &str {
        &self.source.shadow()[self.source.position..self.source.next_line(self.source.position)]
    }
}
