//! Named functions and the other keywords that take operands.

use super::Deparser;
use super::operators::Precedence;
use super::statements::inner;
use super::strings::{Quoting, delimited};
use super::variables::{is_identifier, is_plain_scalar};
use crate::optree::context::GIVEN;
use crate::optree::{Detail, Flags, OpClass, OpCode, OpRef, SortOrder};
use crate::runtime::Features;
use crate::value::Value;

impl Deparser<'_> {
    /// A keyword that is one only under `feature`.
    pub(super) fn feature_word(&self, word: &str, feature: Features) -> String {
        if self.pragmas.features.contains(feature) { word.into() } else { format!("CORE::{word}") }
    }

    /// A keyword, qualified if a sub has taken its place here.
    fn keyword(&mut self, word: &str) -> String {
        let feature = match word {
            "say" => Features::SAY,
            "fc" => Features::FC,
            "evalbytes" => Features::EVALBYTES,
            "__SUB__" => Features::CURRENT_SUB,
            "break" => Features::SWITCH,
            _ => Features::empty(),
        };
        let symbols = &mut self.host.symbols;
        let classes = [Some(self.pragmas.package.clone()), symbols.find_class(&"CORE::GLOBAL".into())];
        let mut globs = classes.iter().flatten().filter_map(|class| symbols.find_entry(class, &word.into()));
        if globs.any(|glob| glob.code().is_some()) { format!("CORE::{word}") } else { self.feature_word(word, feature) }
    }

    pub(super) fn function(&mut self, op: OpRef, level: Precedence) -> String {
        use OpCode::*;
        let (info, operands) = (op.code().info(), op.items());
        let first = operands.first().copied();
        match (op.code(), op.detail.get()) {
            (Return, _) => self.return_statement(operands, level),
            (Next | Last | Redo | Goto, detail) => {
                let label = if let Detail::Label(label) = detail { Some(label.to_string()) } else { None };
                let target = label.or_else(|| first.map(|target| self.expression(target, Precedence::Assign)));
                let text = target.map_or(info.name.into(), |target| format!("{} {target}", info.name));
                if level > Precedence::Assign { self.parentheses(text) } else { text }
            }
            (LeaveWhen, Detail::Label(label)) => self.keyword(if *label == *GIVEN { "break" } else { "continue" }),
            (Print | Printf | Say | System | Exec, _) => self.output(op, level),
            (MapWhile | GrepWhile | AnyWhile, _) => self.transform(op.kid(0), level),
            (Sort, _) => self.sort(op, level),
            (Split, _) => format!("split({})", self.split_arguments(op)),
            (FileTest, Detail::Letter(letter)) => self.file_test(op, letter, level),
            (Exists | Delete | DeleteSlice, _) => self.on_element(op, level),
            (Require, _) => self.require(operands[0], level),
            (DoFile, _) => format!("do({})", self.expression(operands[0], Precedence::Modifier)),
            (EnterEval, _) => self.unary(if op.has(Flags::NUMERIC) { "evalbytes" } else { "eval" }, first, level),
            (Backtick, _)
                if self.keyword("readpipe") == "readpipe" && matches!(operands[0].code(), Const | Stringify) =>
            {
                let command = operands[0].items().first().unwrap_or(&operands[0]);
                delimited("qx", '`', &self.interpolation(command, Quoting::String))
            }
            (ReadLine, _) if op.has(Flags::PROBE) => "<<>>".into(),
            (Eof, _) if first.is_none() => self.keyword("eof") + if op.has(Flags::STACKED) { "()" } else { "" },
            (Shift | Pop, _) if operands[0].has(Flags::IMPLIED) => self.keyword(info.name) + "()",
            (Scalar | Defined | Undef | Pos, _) => self.unary(info.name, first, level),
            (Chop | Chomp | ScalarChop | ScalarChomp, _) => self.unary(info.description, first, level),
            _ if info.prototype.is_none() => self.refuse(info.description),
            _ if info.class != OpClass::Listop => {
                self.unary(info.description, first.map(|only| as_written(op, 0, only)), level)
            }
            (code, _) => {
                let list = self.function_arguments(op);
                self.list_operator(if code == SelectReady { "select" } else { info.description }, "", &list, level)
            }
        }
    }

    fn function_arguments(&mut self, op: OpRef) -> String {
        let argument =
            |(index, operand): (usize, &OpRef)| self.expression(as_written(op, index, operand), Precedence::Comma);
        op.items().iter().enumerate().map(argument).collect::<Vec<_>>().join(", ")
    }

    fn unary(&mut self, word: &str, operand: Option<OpRef>, level: Precedence) -> String {
        let name = self.keyword(word);
        let Some(operand) = operand else {
            // What follows could be taken for its operand.
            let takes_none = matches!(word, "wantarray" | "time" | "times" | "wait" | "fork");
            return if level > Precedence::Choice && !takes_none { name + "()" } else { name };
        };
        let is_call = level > Precedence::NamedUnary || self.options.parenthesizes;
        match self.operand(operand, if is_call { Precedence::Comma } else { Precedence::NamedUnary }) {
            (text, true) if !inner(operand).is_or_was(OpCode::List) && !operand.is(OpCode::Stub) => name + &text,
            (text, _)
                if is_call || text.starts_with(['(', '{']) || text.starts_with('<') || operand.has(Flags::INTRO) =>
            {
                format!("{name}({text})")
            }
            (text, _) => format!("{name} {text}"),
        }
    }

    /// `leading` is what comes before the list without a comma, and ends in a space.
    fn list_operator(&mut self, word: &str, leading: &str, list: &str, level: Precedence) -> String {
        let name = self.keyword(word);
        if level >= Precedence::ListOperator
            || self.options.parenthesizes
            || leading.is_empty() && list.starts_with('(')
        {
            return format!("{name}({leading}{list})");
        }
        format!("{name} {leading}{list}").trim_end().into()
    }

    fn return_statement(&mut self, results: &[OpRef], level: Precedence) -> String {
        let text = match results {
            [] => "return".into(),
            [stub] if stub.is(OpCode::Stub) => "return ()".into(),
            _ => format!("return {}", self.bare_list(results)),
        };
        if level >= Precedence::ListOperator { self.parentheses(text) } else { text }
    }

    fn output(&mut self, op: OpRef, level: Precedence) -> String {
        let (handle, items) = op.items().split_at(op.has(Flags::STACKED).into());
        let mut list = self.bare_list(items);
        if list.is_empty() && !items.is_empty() {
            list = "()".into();
        }
        let starts_plainly = list.starts_with(|first: char| first.is_alphanumeric() || "$@'\"".contains(first));
        let handle = handle.first().map(|handle| match handle.glob() {
            Some(_) if starts_plainly => self.expression(handle, Precedence::Arrow) + " ",
            Some(glob) => format!("{{{};}} ", self.global_name(b'*', glob)),
            None if starts_plainly && is_plain_scalar(handle) => self.expression(handle, Precedence::Arrow) + " ",
            None => format!("{{{};}} ", self.leading_expression(handle)),
        });
        self.list_operator(op.code().info().description, &handle.unwrap_or_default(), &list, level)
    }

    fn transform(&mut self, start: OpRef, level: Precedence) -> String {
        let (code, word) = (start.kid(1).kid(0), start.code().info().description);
        let leading = match code.code() {
            OpCode::Scope | OpCode::LineSeq => self.inline_block(code.kids(), code.span.get().end) + " ",
            _ => match self.expression(code, Precedence::Arrow) {
                text if text.starts_with('{') => format!("+{text}, "),
                text => text + ", ",
            },
        };
        let list = Some(self.bare_list(&start.items()[1..])).filter(|list| !list.is_empty()).unwrap_or("()".into());
        self.list_operator(word, &leading, &list, if leading.starts_with('(') { Precedence::Comma } else { level })
    }

    fn sort(&mut self, op: OpRef, level: Precedence) -> String {
        let (comparator, items) = op.items().split_at(op.has(Flags::STACKED).into());
        let leading = match (comparator, op.detail.get()) {
            ([block], _) if block.is(OpCode::Leave) => {
                self.inline_block(&block.kids()[1..], block.span.get().end) + " "
            }
            ([named], _) if let Some(glob) = named.glob() => self.sub_name(glob) + " ",
            ([variable], _) => self.expression(variable, Precedence::Arrow).trim_start_matches('&').to_owned() + " ",
            (_, Detail::Order(SortOrder { numeric, descending })) if numeric || descending => {
                let (package, symbol) = (op.site.get().pragmas.package.clone(), if numeric { "<=>" } else { "cmp" });
                let [first, second] = if descending { ["b", "a"] } else { ["a", "b"] }.map(|name| {
                    let glob = self.host.symbols.entry(&package, &name.into());
                    self.global_name(b'$', &glob)
                });
                format!("{{{first} {symbol} {second}}} ")
            }
            _ => String::new(),
        };
        let list = match self.bare_list(items) {
            list if list.is_empty() => "()".into(),
            // The sub's name would be taken for that of a comparator.
            list if leading.is_empty() && items[0].is(OpCode::EnterSub) && list.starts_with(char::is_alphabetic) => {
                format!("+{list}")
            }
            list => list,
        };
        self.list_operator("sort", &leading, &list, level)
    }

    fn file_test(&mut self, op: OpRef, letter: u8, level: Precedence) -> String {
        let mut operand = self.expression(op.kid(0), Precedence::NamedUnary);
        if op.kid(0).is(OpCode::FileTest) && !op.has(Flags::PROBE) {
            operand = format!("({operand})");
        }
        let text = format!("-{} {operand}", char::from(letter));
        if level > Precedence::NamedUnary { self.parentheses(text) } else { text }
    }

    /// `exists` and `delete`, which have taken the place of their element.
    fn on_element(&mut self, op: OpRef, level: Precedence) -> String {
        let operand = match (op.code(), op.kids()) {
            (OpCode::DeleteSlice, _) => self.slice(op),
            (_, &[container, subscript]) => self.element(container, subscript),
            _ => self.expression(op.kid(0), Precedence::NamedUnary),
        };
        let (word, scope) = (op.code().info().description, if op.has(Flags::INTRO) { "local " } else { "" });
        if level > Precedence::NamedUnary || self.options.parenthesizes || operand.starts_with(['(', '{']) {
            return format!("{word}({scope}{operand})");
        }
        format!("{word} {scope}{operand}")
    }

    fn require(&mut self, operand: OpRef, level: Precedence) -> String {
        let Some(module) = module_name(operand) else {
            return self.unary("require", Some(operand), level.max(Precedence::Shift));
        };
        let text = format!("{} {module}", self.keyword("require"));
        if level > Precedence::NamedUnary { self.parentheses(text) } else { text }
    }
}

/// `Some::Module`, if `file` is the constant `Some/Module.pm`.
pub fn module_name(file: OpRef) -> Option<String> {
    let Value::Str(file) = super::constants::content(file.constant()?) else { return None };
    let file = file.to_string();
    Some(file.strip_suffix(".pm").filter(|name| !name.contains(':'))?.replace('/', "::"))
        .filter(|name| is_identifier(name))
}

/// The operand of a function, without the reference that its prototype has taken to it.
fn as_written(function: OpRef, index: usize, operand: OpRef) -> OpRef {
    use OpCode::*;
    let by_reference = match function.code() {
        Tie | Tied | Untie => index == 0,
        Read | SysRead | Recv => index == 1,
        SelectReady => index < 3,
        _ => false,
    };
    match inner(operand) {
        reference if by_reference && matches!(reference.code(), Reference | References) => reference.items()[0],
        _ => operand,
    }
}
