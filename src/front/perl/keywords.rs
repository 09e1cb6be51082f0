//! Keywords with a syntax of their own, which no prototype can describe.

use std::sync::LazyLock;

use hashbrown::HashSet;

use super::expressions::Precedence;
use super::tokens::Rule;
use super::{Parser, functions, modules};
use crate::optree::context::{self, apply};
use crate::optree::{Access, Detail, Flags, OpCode, OpRef};
use crate::runtime::perl::convert;
use crate::runtime::{Features, Flow, Hints, Pragmas, Referent, Site, Want};

/// Those that no sub can override.
const FIXED: &[&str] = &[
    "all",
    "any",
    "method",
    "__CLASS__",
    "defined",
    "delete",
    "eval",
    "exists",
    "goto",
    "grep",
    "last",
    "local",
    "map",
    "next",
    "not",
    "pos",
    "print",
    "printf",
    "redo",
    "require",
    "return",
    "say",
    "scalar",
    "sort",
    "split",
    "undef",
    "__FILE__",
    "__LINE__",
    "__PACKAGE__",
];
const OVERRIDABLE: &[&str] = &["break", "continue", "chomp", "chop", "do", "evalbytes", "exec", "system"];

pub fn exists(word: &str) -> bool {
    functions::find(word).is_some() || is_fixed(word) || OVERRIDABLE.contains(&word)
}

fn is_fixed(word: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| FIXED.iter().copied().collect());
    WORDS.contains(word)
}

pub fn can_be_overridden(word: &str) -> bool {
    !is_fixed(word) && word != "do"
}

/// Whether the grammar itself gives this word a meaning at the start of a term.
pub fn is_syntax(word: &str) -> bool {
    matches!(word, "my" | "our" | "sub" | "q" | "qq" | "qw" | "qx" | "qr" | "m" | "s" | "tr" | "y" | "x" | "isa")
}

impl Parser<'_> {
    pub(super) fn is_keyword(&self, word: &str) -> bool {
        match word {
            "say" => self.has_feature(Features::SAY),
            "break" => self.has_feature(Features::SWITCH),
            "any" => self.has_feature(Features::KEYWORD_ANY),
            "all" => self.has_feature(Features::KEYWORD_ALL),
            "method" | "__CLASS__" => self.has_feature(Features::CLASS),
            "fc" => self.has_feature(Features::FC),
            "evalbytes" => self.has_feature(Features::EVALBYTES),
            "__SUB__" => self.has_feature(Features::CURRENT_SUB),
            _ => exists(word),
        }
    }

    /// Everything after a keyword.
    pub(super) fn keyword(&mut self, word: &str) -> Flow<OpRef> {
        if let Some(code) = functions::find(word) {
            return self.function(code);
        }
        if word.starts_with("__") {
            self.call_arguments()?;
        }
        if matches!(word, "print" | "printf" | "say" | "sort") {
            self.check_space_before_arguments(word)?;
        }
        match word {
            "__FILE__" => Ok(self.build.constant(&self.pragmas.file)),
            "__LINE__" => Ok(self.build.constant(self.line())),
            "__PACKAGE__" => Ok(self.build.constant(&self.pragmas.package.name)),
            "break" => self.call_arguments().map(|_| self.leave_case(context::GIVEN, &[])),
            "continue" => self.call_arguments().map(|_| self.leave_case(context::WHEN, &[])),
            "print" => self.output(OpCode::Print),
            "printf" => self.output(OpCode::Printf),
            "say" => self.output(OpCode::Say),
            "system" => self.output(OpCode::System),
            "exec" => self.output(OpCode::Exec),
            "map" => self.transform(OpCode::MapStart, OpCode::MapWhile),
            "grep" => self.transform(OpCode::GrepStart, OpCode::GrepWhile),
            "any" | "all" => self.quantifier(word),
            "method" => self.anonymous_method(),
            "__CLASS__" => self.class_of_instance(),
            "sort" => self.sort(),
            "split" => self.split(),
            "return" => self.return_statement(),
            "next" => self.jump(OpCode::Next),
            "last" => self.jump(OpCode::Last),
            "redo" => self.jump(OpCode::Redo),
            "goto" => self.jump(OpCode::Goto),
            "require" => self.require_expression(),
            "chomp" => self.trim(OpCode::Chomp, OpCode::ScalarChomp),
            "chop" => self.trim(OpCode::Chop, OpCode::ScalarChop),
            "local" => {
                let operand = self.operand(Precedence::Term)?;
                self.check_lone_declaration(word, operand).and_then(|()| self.localize(operand))
            }
            "not" => self.low_not(),
            "do" if self.is_call_after_do() => self.syntax_error(),
            "do" if self.source.upcoming().starts_with('{') => self.do_block(),
            "eval" if self.source.upcoming().starts_with('{') => self.eval_block(),
            _ => {
                let arguments = self.unary_arguments()?;
                if arguments.len() > 1 && word != "scalar" {
                    self.error_in_call(format_args!("Too many arguments for {word}"));
                }
                self.unary_keyword(word, (!arguments.is_empty()).then(|| self.list_of(arguments)))
            }
        }
    }

    fn unary_keyword(&mut self, word: &str, given: Option<OpRef>) -> Flow<OpRef> {
        let operand = given.unwrap_or_else(|| self.topic());
        match word {
            "undef" => Ok(self.undefine(given)),
            "defined" => self.defined(operand),
            "pos" => self.position(operand),
            "eval" => Ok(self.eval_text(operand)),
            "evalbytes" => {
                // Its source is bytes, even under `use utf8`.
                let op = self.eval_text(operand);
                let mut pragmas = (*op.site.get().pragmas).clone();
                pragmas.hints -= Hints::UTF8;
                pragmas.evaluates_bytes = true;
                op.site.set(self.keep(Site { line: op.site.get().line.clone(), pragmas: pragmas.into() }));
                Ok(op.flagged(Flags::NUMERIC))
            }
            _ if given.is_none() => {
                self.error_near(format_args!("Not enough arguments for {word}"));
                Ok(operand)
            }
            "scalar" => Ok(self.build.unary(OpCode::Scalar, operand)),
            "exists" => self.exists(operand),
            "delete" => self.delete(operand),
            _ => Ok(self.build.unary(OpCode::DoFile, operand)),
        }
    }

    /// `do name(ARGUMENTS)` and `do $code(ARGUMENTS)` were once calls.
    fn is_call_after_do(&self) -> bool {
        let rest = self.source.upcoming();
        let name = rest.strip_prefix('$').unwrap_or(rest);
        let after = name.trim_start_matches(|next: char| next.is_ascii_alphanumeric() || next == '_');
        let word = &rest[..rest.len() - after.len()];
        after.len() < name.len()
            && after.starts_with('(')
            && !self.is_keyword(word)
            && !is_syntax(word)
            && word != "CORE"
    }

    fn low_not(&mut self) -> Flow<OpRef> {
        let operand = match self.call_arguments()? {
            Some(arguments) => self.list_of(arguments),
            None => self.optional_operand(Precedence::Comma)?.unwrap_or_else(|| self.build.leaf(OpCode::Stub)),
        };
        Ok(self.not(operand))
    }

    fn eval_text(&mut self, source: OpRef) -> OpRef {
        self.needs_scope = true;
        let visible = self.scopes.visible(self.host);
        let op = self.build.unary(OpCode::EnterEval, source).detailed(Detail::Visible(self.keep(visible)));
        if let Some(hints) = self.hint_table.with_objects() {
            let pragmas = Pragmas { hint_hash: Some(hints), ..(*self.pragmas).clone() };
            op.site.set(self.keep(Site { line: self.build.site.line.clone(), pragmas: pragmas.into() }));
        }
        op
    }

    fn require_expression(&mut self) -> Flow<OpRef> {
        let is_parenthesized = self.accept_text("(");
        let token = self.resume(Rule::want_invocant)?;
        let is_call =
            self.source.shadow()[token.end..].trim_start().starts_with(['(', '-', '.']) && token.rule == Rule::name;
        let is_version = self.spelling(token).strip_prefix('v').is_some_and(|rest| rest.parse::<u32>().is_ok());
        let spelling = self.spelling(token);
        let operand = if token.rule == Rule::name
            && !is_call
            && !is_version
            && !is_syntax(spelling)
            && !self.is_keyword(spelling)
            && !spelling.strip_prefix("CORE::").is_some_and(exists)
        {
            self.advance();
            // Naming the package creates it, so that `import Module` after this reads as a method call.
            let module = self.text(token);
            if module.bytes().starts_with(b"::") {
                return self
                    .fatal(format_args!("Bareword in require must not start with a double-colon: \"{module}\""));
            }
            self.host.symbols.class(&module);
            self.build.constant(modules::module_file(&module))
        } else {
            self.queue.clear();
            self.optional_operand(if is_parenthesized { Precedence::LowOr } else { Precedence::Shift })?
                .unwrap_or_else(|| self.topic())
        };
        if is_parenthesized {
            self.expect(Rule::want_operator, Rule::close_paren)?;
        }
        if operand.is(OpCode::ReadLine) && self.source.text().get(self.last_start) == Some(&b'<') {
            self.error_near("<> at require-statement should be quotes");
        }
        Ok(self.build.unary(OpCode::Require, operand))
    }

    fn names_sub(op: OpRef) -> bool {
        op.is(OpCode::EnterSub) && op.has(Flags::SHARES_ARGUMENTS)
    }

    fn defined(&mut self, mut operand: OpRef) -> Flow<OpRef> {
        match operand.code() {
            OpCode::PadAv | OpCode::Rv2Av => {
                return self.fatal("Can't use 'defined(@array)' (Maybe you should just omit the defined()?)");
            }
            OpCode::PadHv | OpCode::Rv2Hv => {
                return self.fatal("Can't use 'defined(%hash)' (Maybe you should just omit the defined()?)");
            }
            OpCode::Rv2Gv => _ = operand.flagged(Flags::PROBE),
            OpCode::Rv2Sv if !operand.kid(0).is(OpCode::Gv) => {
                context::vivify(operand.flagged(Flags::PROBE).kid(0), Referent::Scalar)
            }
            _ if Self::names_sub(operand) => {
                operand = self.code_of_call(operand).flagged(Flags::PROBE | Flags::DEFINED)
            }
            _ => {}
        }
        Ok(self.build.unary(OpCode::Defined, operand))
    }

    fn undefine(&mut self, operand: Option<OpRef>) -> OpRef {
        let operand = operand.map(|operand| match operand {
            _ if Self::names_sub(operand) => self.code_of_call(operand),
            _ if Self::is_aggregate(operand) => context::whole(context::vivify_container(operand)),
            _ => self.modified_by(operand, "undef operator"),
        });
        self.build.scalars(OpCode::Undef, operand.as_slice())
    }

    /// Turns an element op into one that takes the same operands.
    fn with_op_code(element: OpRef, code: OpCode) -> OpRef {
        let on_array = matches!(element.code.replace(code), OpCode::ArrayElement);
        element.access.set(Access::Read);
        element.unflagged(Flags::PARENS).flagged(if on_array { Flags::ON_ARRAY } else { Flags::empty() })
    }

    fn exists(&mut self, operand: OpRef) -> Flow<OpRef> {
        match operand.code() {
            OpCode::ArrayElement | OpCode::HashElement => Ok(Self::with_op_code(operand, OpCode::Exists)),
            _ if Self::names_sub(operand) => {
                Ok(self.build.unary(OpCode::Exists, self.code_of_call(operand).flagged(Flags::PROBE)))
            }
            OpCode::EnterSub => self.fatal("exists argument is not a subroutine name"),
            _ => self.fatal("exists argument is not a HASH or ARRAY element or a subroutine"),
        }
    }

    fn delete(&mut self, operand: OpRef) -> Flow<OpRef> {
        use OpCode::*;
        match operand.code() {
            ArrayElement | HashElement => Ok(Self::with_op_code(operand, Delete)),
            ArraySlice | HashSlice | ArrayPairs | HashPairs => Ok(Self::with_op_code(operand, DeleteSlice)),
            Null if operand.kids().len() == 1 && !operand.has(Flags::BODY_FIRST) => self.delete(operand.kid(0)),
            _ => self.fatal("delete argument is not a HASH or ARRAY element or slice"),
        }
    }

    fn trim(&mut self, list_code: OpCode, scalar_code: OpCode) -> Flow<OpRef> {
        let arguments = self.unary_arguments()?;
        let operand = if arguments.is_empty() { self.topic() } else { self.list_of(arguments) };
        let operand = self.modified_by(operand, list_code.info().description);
        let is_scalar = matches!(
            operand.code(),
            OpCode::PadSv | OpCode::Rv2Sv | OpCode::Assign | OpCode::ArrayElement | OpCode::HashElement
        );
        Ok(if is_scalar { self.build.unary(scalar_code, operand) } else { self.build.listed(list_code, &[operand]) })
    }

    fn return_statement(&mut self) -> Flow<OpRef> {
        let results = Self::items_of(self.optional_operand(Precedence::Comma)?);
        for result in &results {
            apply(if self.in_lvalue_sub { context::returned_place(result) } else { result }, Want::Caller);
        }
        Ok(self.build.marked(OpCode::Return, &results))
    }

    fn jump(&mut self, code: OpCode) -> Flow<OpRef> {
        self.needs_scope = true;
        if code == OpCode::Redo {
            self.last_redo = Some(self.build.span.start);
        }
        let token = self.resume(Rule::want_term)?;
        let is_word =
            token.rule == Rule::bareword || token.rule == Rule::version_string && !self.spelling(token).contains('.');
        let is_label = is_word && !self.source.upcoming()[token.end - token.start..].starts_with('(');
        let is_keyword = self.is_keyword(self.spelling(token)) || self.spelling(token).starts_with("CORE::");
        if is_label && self.term_follows(Rule::want_term)? && !(code == OpCode::Goto && is_keyword) {
            self.advance();
            return Ok(self.build.leaf(code).detailed(Detail::Label(self.keep(self.text(token)))));
        }
        let target = self.optional_operand(Precedence::Assign)?;
        if let Some(label) =
            target.filter(|target| target.has(Flags::BARE)).and_then(|word| word.unflagged(Flags::BARE).constant())
        {
            return Ok(self.build.leaf(code).detailed(Detail::Label(self.keep(convert::plain_text(label)))));
        }
        let target = target.map(|target| if Self::names_sub(target) { self.code_of_call(target) } else { target });
        Ok(self.build.scalars(code, target.as_slice()))
    }
}
