//! Precedence: turns the grammar's flat run of operands and operators into a tree.

use super::Parser;
use super::tokens::{Rule, Token};
use crate::optree::chain::{cmpchain_extend, cmpchain_finish, cmpchain_start};
use crate::optree::{Flags, OpCode, OpRef, Span, descend};
use crate::runtime::perl::warnings::Category;
use crate::runtime::{Features, Flow, sources};

/// From the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    LowOr,
    LowAnd,
    Comma,
    Assign,
    Choice,
    Range,
    Or,
    And,
    BitOr,
    BitAnd,
    Equality,
    Relational,
    /// Also the level of a named unary operator's argument.
    Shift,
    Add,
    Multiply,
    Binding,
    /// Also the level of a prefix operator's operand.
    Power,
    Term,
}

/// The level of an infix operator, and the level of its right operand.
fn precedences(rule: Rule) -> Option<(Precedence, Precedence)> {
    use Precedence::*;
    Some(match rule {
        Rule::low_or_op => (LowOr, LowAnd),
        Rule::low_and_op => (LowAnd, Comma),
        Rule::comma_op => (Comma, Assign),
        Rule::assign_op => (Assign, Assign),
        Rule::then_op => (Choice, Choice),
        Rule::range_op => (Range, Or),
        Rule::or_op => (Or, And),
        Rule::and_op => (And, BitOr),
        Rule::bit_or_op => (BitOr, BitAnd),
        Rule::bit_and_op => (BitAnd, Equality),
        Rule::chaining_equality | Rule::non_chaining_equality => (Equality, Relational),
        Rule::chaining_relational | Rule::non_chaining_relational => (Relational, Shift),
        Rule::shift_op => (Shift, Add),
        Rule::add_op => (Add, Multiply),
        Rule::multiply_op => (Multiply, Binding),
        Rule::binding_op => (Binding, Power),
        Rule::power_op => (Power, Power),
        _ => return None,
    })
}

fn starts_term(rule: Rule) -> bool {
    use Rule::*;
    precedences(rule).is_none()
        && !matches!(
            rule,
            gap | arrow | semicolon | close_paren | close_brace | close_bracket | modifier | end_of_text | else_op
        )
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Flow<OpRef> {
        self.operand(Precedence::LowOr)
    }

    pub(super) fn optional_expression(&mut self) -> Flow<Option<OpRef>> {
        self.optional_operand(Precedence::LowOr)
    }

    pub(super) fn optional_operand(&mut self, level: Precedence) -> Flow<Option<OpRef>> {
        self.term_follows(Rule::want_term)?.then(|| self.operand(level)).transpose()
    }

    pub(super) fn term_follows(&mut self, entry: Rule) -> Flow<bool> {
        let token = self.peek(entry)?;
        if !matches!(token.rule, Rule::bareword | Rule::modifier) {
            return Ok(starts_term(token.rule));
        }
        let is_operator = match (token.rule, self.spelling(token)) {
            (Rule::bareword, "isa") => entry == Rule::want_argument && self.has_feature(Features::ISA),
            (Rule::bareword, "when") => self.has_feature(Features::SWITCH),
            // A lexical sub can take the name of any keyword.
            (Rule::modifier, _) => return Ok(self.find_declared(b'&', &self.text(token)).is_some()),
            _ => false,
        };
        if is_operator {
            self.queue.clear();
        }
        Ok(!is_operator)
    }

    /// The rest of a bracket: an expression or nothing, and then `closing`.
    pub(super) fn bracketed(&mut self, closing: Rule) -> Flow<Option<OpRef>> {
        self.nested(|parser| {
            let content = parser.optional_expression()?;
            parser.expect(Rule::want_operator, closing).map(|_| content)
        })
    }

    /// The items of a comma list that had no parentheses of its own.
    pub(super) fn items_of(list: Option<OpRef>) -> Vec<OpRef> {
        match list {
            Some(list) if list.is(OpCode::List) && !list.has(Flags::PARENS) => list.items().to_vec(),
            other => Vec::from_iter(other),
        }
    }

    pub(super) fn list_of(&self, items: Vec<OpRef>) -> OpRef {
        match items.as_slice() {
            [] => self.build.leaf(OpCode::Stub),
            [only] => only,
            _ => self.build.marked(OpCode::List, &items),
        }
    }

    /// An expression whose operators are all at `level` or tighter.
    pub(super) fn operand(&mut self, level: Precedence) -> Flow<OpRef> {
        descend(|| {
            let (mut left, mut tightest) = (self.prefixed()?, Precedence::Term);
            loop {
                let token = self.peek(Rule::want_operator)?;
                let Some((own, right)) = precedences(token.rule).filter(|(own, _)| (level..=tightest).contains(own))
                else {
                    return Ok(left);
                };
                // After a trailing comma, a tighter operator is left for an enclosing list operator.
                tightest = if own == Precedence::Comma { own } else { tightest };
                left = match own {
                    Precedence::Comma => self.comma_list(left)?,
                    Precedence::Choice => self.ternary(left)?,
                    Precedence::Equality | Precedence::Relational => self.comparisons(left, own, right)?,
                    _ => self.infix(left, token, right)?,
                };
            }
        })
    }

    fn infix(&mut self, left: OpRef, operator: Token, right_level: Precedence) -> Flow<OpRef> {
        self.advance();
        let right = self.operand(right_level)?;
        if operator.rule == Rule::range_op && self.peek(Rule::want_operator)?.rule == Rule::range_op {
            return self.syntax_error();
        }
        if self.spelling(operator) == "." {
            self.dotted(left, operator, right)
        } else {
            self.binary(operator, left, right)
        }
    }

    fn comma_list(&mut self, first: OpRef) -> Flow<OpRef> {
        let mut items = Vec::with_capacity(8);
        items.push(first);
        loop {
            if self.accept(Rule::want_operator, Rule::comma_op)?.is_none() {
                return Ok(self.build.marked(OpCode::List, &items));
            }
            items.extend(self.optional_operand(Precedence::Assign)?);
        }
    }

    fn ternary(&mut self, condition: OpRef) -> Flow<OpRef> {
        self.advance();
        let then = self.operand(Precedence::Assign)?;
        self.expect(Rule::want_operator, Rule::else_op)?;
        let otherwise = self.operand(Precedence::Choice)?;
        let condition = self.condition(condition)?;
        Ok(self.choice(condition, then, otherwise))
    }

    /// A run of comparisons at one level: a chain, or a single operator that does not chain.
    fn comparisons(&mut self, first: OpRef, level: Precedence, operand_level: Precedence) -> Flow<OpRef> {
        let chains = |token: Token| matches!(token.rule, Rule::chaining_equality | Rule::chaining_relational);
        let opening = self.advance();
        let second = self.comparand(opening, operand_level)?;
        let mut links = Vec::new();
        loop {
            let token = self.peek(Rule::want_operator)?;
            if precedences(token.rule).is_none_or(|(own, _)| own != level) {
                break;
            }
            if !chains(opening) || !chains(token) {
                let loner = self.spelling(if chains(opening) { token } else { opening });
                let advice = sources::chain_hint(loner, self.spelling(opening), self.spelling(token));
                self.mark(token.start..token.end, Some(advice));
                return self.syntax_error();
            }
            self.advance();
            links.push((token, self.comparand(token, operand_level)?));
        }
        if links.is_empty() {
            return self.binary(opening, first, second);
        }
        self.check_negated_operand(opening, first, second)?;
        let mut chain = cmpchain_start(first, self.comparison(opening), second);
        links.into_iter().for_each(|(token, operand)| cmpchain_extend(&mut chain, self.comparison(token), operand));
        Ok(cmpchain_finish(&self.build, chain))
    }

    fn comparand(&mut self, operator: Token, level: Precedence) -> Flow<OpRef> {
        if self.spelling(operator) == "!="
            && self.source.text().get(operator.end) == Some(&b'~')
            && self.looks_like_binding(operator.end + 1)
        {
            self.warn(Category::Syntax, "!=~ should be !~")?;
        }
        let lacks = |spelling, feature| self.spelling(operator) == spelling && !self.has_feature(feature);
        if lacks("isa", Features::ISA) || lacks("~~", Features::SMARTMATCH) {
            self.move_to(operator.start);
            return self.syntax_error();
        }
        self.operand(level)
    }

    fn looks_like_binding(&self, position: usize) -> bool {
        let rest = self.source.shadow()[position..].trim_start();
        let is_quote = |operator: &str| {
            rest.strip_prefix(operator).is_some_and(|after| !after.starts_with(|next: char| next.is_alphanumeric()))
        };
        rest.starts_with(['/', '?', '"', '\'']) || ["m", "s", "y", "tr"].into_iter().any(is_quote)
    }

    /// The grammar reads `~.5` as the complement of a half, which it is only without the `bitwise` feature.
    fn prefix_operator(&mut self) -> Token {
        let token = self.advance();
        if !self.has_feature(Features::BITWISE) || !self.source.shadow()[token.start..].starts_with("~.") {
            return token;
        }
        self.move_to(token.start + "~.".len());
        Token { end: self.source.position, ..token }
    }

    /// A term, with its prefix and postfix operators.
    fn prefixed(&mut self) -> Flow<OpRef> {
        let token = self.peek(Rule::want_term)?;
        match token.rule {
            Rule::unary_op => {
                let token = self.prefix_operator();
                let operand = self.operand(Precedence::Power)?;
                self.unary(token, operand)
            }
            Rule::step_op => {
                self.advance();
                let operand = self.operand(Precedence::Term)?;
                Ok(self.stepped(
                    operand,
                    if self.spelling(token) == "++" { OpCode::PreIncrement } else { OpCode::PreDecrement },
                ))
            }
            Rule::file_test_op => self.file_test(),
            _ => {
                let term = self.term()?;
                term.span.set(Span { start: (self.source.offset + token.start) as u32, ..self.build.span });
                self.postfixes(term)
            }
        }
    }
}
