//! Expressions: which source each op stands for, and the operators with their precedence.

use super::Deparser;
use super::statements::{inner, statements_of};
use crate::optree::perl::operator;
use crate::optree::{Flags, OpCode, OpRef, descend};

/// From the loosest to the tightest. An expression is written for the level of the operator beside it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    Modifier,
    LowOr,
    LowAnd,
    LowNot,
    ListOperator,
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
    NamedUnary,
    Shift,
    Add,
    Multiply,
    Binding,
    Unary,
    Power,
    Step,
    Arrow,
}

/// The level of an op that is written between its operands.
fn precedence_of(op: OpRef) -> Option<Precedence> {
    use OpCode::*;
    Some(match op.code() {
        Assign | ListAssign | AndAssign | OrAssign | DorAssign => Precedence::Assign,
        code if op.has(Flags::STACKED) && operator::binary(code).is_some() => Precedence::Assign,
        Power => Precedence::Power,
        Multiply | Divide | Modulo | Repeat => Precedence::Multiply,
        Add | Subtract | Concat => Precedence::Add,
        LeftShift | RightShift => Precedence::Shift,
        Less | Greater | LessEqual | GreaterEqual | Isa => Precedence::Relational,
        StringLess | StringGreater | StringLessEqual | StringGreaterEqual => Precedence::Relational,
        Equal | NotEqual | Compare | StringEqual | StringNotEqual | StringCompare | SmartMatch => Precedence::Equality,
        BitAnd | StringAnd => Precedence::BitAnd,
        BitOr | BitXor | StringOr | StringXor => Precedence::BitOr,
        Xor => Precedence::LowOr,
        _ => return None,
    })
}

fn symbol(op: OpRef) -> &'static str {
    match op.code() {
        OpCode::Isa => "isa",
        OpCode::SmartMatch => "~~",
        OpCode::Xor if op.has(Flags::STACKED) => "^^",
        OpCode::Xor => "xor",
        code => operator::binary(code).map_or("", |operator| operator.symbol()),
    }
}

fn is_dot(op: OpRef) -> bool {
    op.is(OpCode::Concat) && !op.has(Flags::STACKED)
}

impl Deparser<'_> {
    /// `text`, which is an operation at the level `own`, as an operand at `level`.
    pub(super) fn enclose(&mut self, text: String, own: Precedence, level: Precedence) -> String {
        let nests =
            matches!(own, Precedence::Modifier | Precedence::LowNot | Precedence::NamedUnary | Precedence::Unary);
        if own < level || own == level && !nests || self.options.parenthesizes { self.parentheses(text) } else { text }
    }

    pub(super) fn parentheses(&mut self, text: String) -> String {
        self.enclosed_length = text.len() + 2;
        format!("({text})")
    }

    /// The source of `op`, and whether all of it is inside one pair of parentheses.
    pub(super) fn operand(&mut self, op: OpRef, level: Precedence) -> (String, bool) {
        self.enclosed_length = 0;
        let text = self.expression(op, level);
        let is_enclosed = text.starts_with('(') && text.len() == self.enclosed_length;
        (text, is_enclosed)
    }

    pub(super) fn expression(&mut self, op: OpRef, level: Precedence) -> String {
        descend(|| self.operation(inner(op), level))
    }

    fn operation(&mut self, op: OpRef, level: Precedence) -> String {
        use OpCode::*;
        match (if op.is(Null) { op.was.get() } else { op.code() }, op.kids()) {
            (Null, &[block]) => self.do_block(block),
            // Any constant but 0 and 1 is warned of in void context.
            (Const, _) if op.is(Null) && op.has(Flags::FOLDED) => {
                if self.pragmas.warnings.is_some() { "0" } else { "'???'" }.into()
            }
            (Const, _) => self.constant_op(op, level),
            (Stub, _) => self.parentheses(String::new()),
            (List, _) => self.list(op.items(), level),
            (Once, &[_, first_time, _]) => self.expression(first_time, level),
            (And | Or | Dor, _) => self.logical(op, level),
            (CondExpr, _) => self.choice(op, level),
            (CmpChainAnd, _) => self.chain(op, level),
            (Assign | ListAssign | AndAssign | OrAssign | DorAssign | RefAssign, _) => {
                let text = self.assignment(op);
                self.enclose(text, Precedence::Assign, level)
            }
            _ if let Some(own) = precedence_of(op) => {
                let text = self.binary(op, own);
                self.enclose(text, own, level)
            }
            (RepeatList, &[list, count]) => {
                let text =
                    format!("({}) x {}", self.bare_list(list.items()), self.expression(count, Precedence::Multiply));
                self.enclose(text, Precedence::Multiply, level)
            }
            (Flop, &[flip]) => {
                let [first, last] = [0, 1].map(|side| self.expression(flip.kid(0).kid(side), Precedence::Range));
                let dots = if flip.has(Flags::STACKED) { "..." } else { ".." };
                self.enclose(format!("{first} {dots} {last}"), Precedence::Range, level)
            }
            (Not, &[operand]) if level <= Precedence::LowNot => {
                let text = match self.operand(operand, Precedence::LowNot) {
                    (text, false) if text.starts_with('(') => format!("not({text})"),
                    (text, _) => format!("not {text}"),
                };
                self.enclose(text, Precedence::LowNot, level)
            }
            (Not | Negate | Complement | StringComplement, &[operand]) => self.prefix(op, operand, level),
            (PreIncrement | PreDecrement | PostIncrement | PostDecrement, &[operand]) => self.step(op, operand, level),
            (Reference | References, _) => self.reference(op, level),
            (AnonList, _) => format!("[{}]", self.bare_list(op.items())),
            (AnonHash, _) => format!("{{{}}}", self.bare_list(op.items())),
            (ListSlice, &[indexes, list]) => {
                format!("({})[{}]", self.bare_list(list.items()), self.bare_list(indexes.items()))
            }
            (Stringify, _) if super::classes::is_class_name(op.items()[0]) => "__CLASS__".into(),
            (Stringify, _) => self.string(op.items()[0], level),
            (Match | Substitute | QuoteRegex | Transliterate, _) => self.pattern_op(op, level),
            (EnterSub, _) => self.call(op),
            (LeaveTry, [_, statements @ ..]) => format!("eval {}", self.value_block(statements, op.span.get().end)),
            (Scope | Leave | LeaveLoop | LineSeq, _) => self.do_block(op),
            _ => self.variable(op).unwrap_or_else(|| self.function(op, level)),
        }
    }

    fn do_block(&mut self, block: OpRef) -> String {
        format!("do {}", self.value_block(statements_of(block).unwrap_or(&[block]), block.span.get().end))
    }

    /// The items between commas. A list that is the only one needs no parentheses of its own.
    pub(super) fn bare_list(&mut self, items: &[OpRef]) -> String {
        match items {
            [list] if list.is_or_was(OpCode::List) && Self::common_declarator(list.items()).is_none() => {
                self.bare_list(list.items())
            }
            [stub] if stub.is(OpCode::Stub) => String::new(),
            _ => items.iter().map(|item| self.expression(item, Precedence::Comma)).collect::<Vec<_>>().join(", "),
        }
    }

    fn list(&mut self, items: &[OpRef], level: Precedence) -> String {
        self.declaration_list(items).unwrap_or_else(|| {
            let text = self.bare_list(items);
            self.enclose(text, Precedence::Comma, level)
        })
    }

    /// An operand on the side where operators of its level group, so that another of them needs no parentheses.
    fn grouping_operand(&mut self, op: OpRef, own: Precedence) -> String {
        let op = inner(op);
        let groups = precedence_of(op) == Some(own) && !matches!(own, Precedence::Equality | Precedence::Relational);
        self.expression(op, if groups { Precedence::Modifier } else { own })
    }

    fn binary(&mut self, op: OpRef, own: Precedence) -> String {
        let (left, right) = (op.kid(0), op.kid(1));
        let mut text = match own {
            Precedence::Assign => {
                return format!("{} {}= {}", self.expression(left, own), symbol(op), self.assigned(right));
            }
            Precedence::Power => {
                return format!("{} ** {}", self.expression(left, own), self.grouping_operand(right, own));
            }
            _ if is_dot(op) && is_dot(left) => descend(|| self.binary(left, own)),
            // Parentheses there would make it repeat a list.
            _ if op.is(OpCode::Repeat) => match self.operand(left, own) {
                (text, true) => format!("scalar{text}"),
                (text, false) => text,
            },
            _ => self.grouping_operand(left, own),
        };
        text += &format!(" {} {}", symbol(op), self.expression(right, own));
        text
    }

    /// The right side of an assignment. A concatenation and its assignment are one op to perl, and are shown as one.
    fn assigned(&mut self, value: OpRef) -> String {
        if is_dot(value) {
            self.binary(value, Precedence::Add)
        } else {
            self.grouping_operand(value, Precedence::Assign)
        }
    }

    fn assignment(&mut self, op: OpRef) -> String {
        let (symbol, target, value) = match op.code() {
            OpCode::ListAssign => return self.list_assignment(op),
            OpCode::RefAssign => {
                let (variable, value) = (self.aliased_variable(op), self.assigned(op.kid(0)));
                let is_each = op.has(Flags::STACKED);
                return if is_each {
                    format!("\\({variable}) = @{{{value};}}")
                } else {
                    format!("\\{variable} = {value}")
                };
            }
            OpCode::AndAssign => ("&&", op.kid(0), op.kid(1).kid(0)),
            OpCode::OrAssign => ("||", op.kid(0), op.kid(1).kid(0)),
            OpCode::DorAssign => ("//", op.kid(0), op.kid(1).kid(0)),
            _ => ("", op.kid(1), op.kid(0)),
        };
        // The value comes first, since it does not see a variable that the target declares.
        let value = self.assigned(value);
        format!("{} {symbol}= {value}", self.expression(target, Precedence::Assign))
    }

    fn list_assignment(&mut self, op: OpRef) -> String {
        use OpCode::*;
        let target = op.kid(1).items()[0];
        let value = match op.kid(0).items() {
            &[value] => self.assigned(value),
            _ => format!("reverse({})", self.expression(target, Precedence::Comma)),
        };
        let is_list = matches!(target.code(), PadAv | PadHv | Rv2Av | Rv2Hv | ArraySlice | HashSlice);
        let targets = if target.is_or_was(List) { target.items() } else { &[target] };
        let is_state = target.lexical().is_some() && target.has(Flags::OUR);
        let target = match (!is_state).then(|| self.declaration_list(targets)).flatten() {
            Some(declaration) => declaration,
            None if is_list && !target.has(Flags::PARENS) => self.expression(target, Precedence::Assign),
            None => format!("({})", self.bare_list(targets)),
        };
        format!("{target} = {value}")
    }

    fn logical(&mut self, op: OpRef, level: Precedence) -> String {
        let (symbol, own) = match op.code() {
            OpCode::And if level > Precedence::LowAnd => ("&&", Precedence::And),
            OpCode::And => ("and", Precedence::LowAnd),
            OpCode::Or if level > Precedence::LowOr => ("||", Precedence::Or),
            OpCode::Or => ("or", Precedence::LowOr),
            _ => ("//", Precedence::Or),
        };
        let mut run = vec![op];
        while let Some(left) =
            Some(inner(run[run.len() - 1].kid(0))).filter(|left| left.is(op.code()) && !self.options.parenthesizes)
        {
            run.push(left);
        }
        let operands = std::iter::once(run[run.len() - 1].kid(0)).chain(run.iter().rev().map(|link| link.kid(1)));
        let text =
            operands.map(|operand| self.expression(operand, own)).collect::<Vec<_>>().join(&format!(" {symbol} "));
        self.enclose(text, own, level)
    }

    fn choice(&mut self, op: OpRef, level: Precedence) -> String {
        let [test, then] =
            [(0, Precedence::Choice), (1, Precedence::Comma)].map(|(side, level)| self.expression(op.kid(side), level));
        let text = format!("{test} ? {then} : {}", self.expression(op.kid(2), Precedence::Assign));
        self.enclose(text, Precedence::Choice, level)
    }

    fn chain(&mut self, mut link: OpRef, level: Precedence) -> String {
        let own = precedence_of(link.kid(0)).unwrap_or(Precedence::Relational);
        let mut text = self.expression(link.kid(0).kid(0), own);
        while link.is(OpCode::CmpChainAnd) {
            let comparison = link.kid(0);
            text += &format!(" {} {}", symbol(comparison), self.expression(comparison.kid(1).kid(0), own));
            link = inner(link.kid(1));
        }
        text += &format!(" {} {}", symbol(link), self.expression(link.kid(1), own));
        self.enclose(text, own, level)
    }

    fn prefix(&mut self, op: OpRef, operand: OpRef, level: Precedence) -> String {
        let symbol = match op.code() {
            OpCode::Not => "!",
            OpCode::Negate => "-",
            OpCode::Complement => "~",
            _ => "~.",
        };
        let operand = self.expression(operand, Precedence::Unary);
        // Together they would be another operator, such as `--`, `~~` or `-e`.
        let merges =
            operand.starts_with(|first: char| first == '~' || symbol == "-" && (first == '-' || first.is_alphabetic()));
        let text = if merges { format!("{symbol}({operand})") } else { format!("{symbol}{operand}") };
        self.enclose(text, Precedence::Unary, level)
    }

    fn step(&mut self, op: OpRef, operand: OpRef, level: Precedence) -> String {
        let operand = self.expression(operand, Precedence::Step);
        let text = match op.code() {
            OpCode::PreIncrement => format!("++{operand}"),
            OpCode::PreDecrement => format!("--{operand}"),
            OpCode::PostIncrement => format!("{operand}++"),
            _ => format!("{operand}--"),
        };
        self.enclose(text, Precedence::Step, level)
    }

    fn reference(&mut self, op: OpRef, level: Precedence) -> String {
        use OpCode::*;
        let operand = op.items()[0];
        let text = match operand.code() {
            AnonCode => return self.anonymous_sub(operand, ""),
            PadAv | PadHv | Rv2Av | Rv2Hv if op.is(References) => {
                format!("\\({})", self.expression(operand, Precedence::Comma))
            }
            _ => format!("\\{}", self.expression(operand, Precedence::Unary)),
        };
        self.enclose(text, Precedence::Unary, level)
    }
}
