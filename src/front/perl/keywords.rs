//! Keywords with a syntax of their own, which no prototype can describe.

use super::expressions::Level;
use super::tokens::Rule;
use super::{Parser, functions, modules};
use crate::front::scopes::Variables;
use crate::optree::context::{self, apply, in_list, in_scalar};
use crate::optree::{Access, Detail, Flags, Iteration, OpCode, OpRef, Region, RegionKind, SortOrder};
use crate::runtime::{Features, Flow, Want};
use crate::runtime::{Pragmas, Site};

/// Those that no sub can override.
const FIXED: &[&str] = &[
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
    functions::find(word).is_some() || FIXED.contains(&word) || OVERRIDABLE.contains(&word)
}

pub fn can_be_overridden(word: &str) -> bool {
    !FIXED.contains(&word) && word != "do"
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
                let operand = self.operand(Level::Term)?;
                self.check_lone_declaration(word, operand).and_then(|()| self.localize(operand))
            }
            "not" => self.low_not(),
            "do" if self.source.upcoming().starts_with('{') => self.do_block(),
            "eval" if self.source.upcoming().starts_with('{') => self.eval_block(),
            _ => {
                let arguments = self.unary_arguments()?;
                if arguments.len() > 1 && word != "scalar" {
                    self.error_near(format_args!("Too many arguments for {word}"));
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
            "evalbytes" => Ok(self.eval_text(operand).flagged(Flags::NUMERIC)),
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

    fn low_not(&mut self) -> Flow<OpRef> {
        let operand = match self.call_arguments()? {
            Some(arguments) => self.list_of(arguments),
            None => self.optional_operand(Level::Comma)?.unwrap_or_else(|| self.build.leaf(OpCode::Stub)),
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
            self.optional_operand(if is_parenthesized { Level::LowOr } else { Level::Shift })?
                .unwrap_or_else(|| self.topic())
        };
        if is_parenthesized {
            self.expect(Rule::want_operator, Rule::close_paren)?;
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
            OpCode::Rv2Sv if !operand.kid(0).is(OpCode::Gv) => _ = operand.flagged(Flags::PROBE),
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
    fn recast(element: OpRef, code: OpCode) -> OpRef {
        let on_array = matches!(element.code.replace(code), OpCode::ArrayElement);
        element.access.set(Access::Read);
        element.unflagged(Flags::PARENS).flagged(if on_array { Flags::ON_ARRAY } else { Flags::empty() })
    }

    fn exists(&mut self, operand: OpRef) -> Flow<OpRef> {
        match operand.code() {
            OpCode::ArrayElement | OpCode::HashElement => Ok(Self::recast(operand, OpCode::Exists)),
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
            ArrayElement | HashElement => Ok(Self::recast(operand, Delete)),
            ArraySlice | HashSlice | ArrayPairs | HashPairs => Ok(Self::recast(operand, DeleteSlice)),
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
        let results = Self::items_of(self.optional_operand(Level::Comma)?);
        for result in &results {
            apply(if self.in_lvalue_sub { context::returned_place(result) } else { result }, Want::Caller);
        }
        Ok(self.build.marked(OpCode::Return, &results))
    }

    fn jump(&mut self, code: OpCode) -> Flow<OpRef> {
        self.needs_scope = true;
        let token = self.resume(Rule::want_term)?;
        let is_word =
            token.rule == Rule::bareword || token.rule == Rule::version_string && !self.spelling(token).contains('.');
        let is_label = is_word && !self.source.upcoming()[token.end - token.start..].starts_with('(');
        let is_keyword = self.is_keyword(self.spelling(token)) || self.spelling(token).starts_with("CORE::");
        if is_label && self.term_follows(Rule::want_term)? && !(code == OpCode::Goto && is_keyword) {
            self.advance();
            return Ok(self.build.leaf(code).detailed(Detail::Label(self.keep(self.text(token)))));
        }
        let target = self
            .optional_operand(Level::Assign)?
            .map(|target| if Self::names_sub(target) { self.code_of_call(target) } else { target });
        Ok(self.build.scalars(code, target.as_slice()))
    }

    /// Reads `FIRST LIST` or `(FIRST LIST)`, where `first` reads an argument that has no comma after it.
    fn leading_and_list(
        &mut self,
        first: impl FnOnce(&mut Self) -> Flow<Option<OpRef>>,
    ) -> Flow<(Option<OpRef>, Vec<OpRef>)> {
        let is_parenthesized = self.accept_text("(");
        let leading = first(self)?;
        self.queue.clear();
        let list =
            if is_parenthesized { self.bracketed(Rule::close_paren)? } else { self.optional_operand(Level::Comma)? };
        Ok((leading, Self::items_of(list)))
    }

    /// `print HANDLE LIST`, or `system PROGRAM LIST`. The op is flagged as stacked if it has that first part.
    fn output(&mut self, code: OpCode) -> Flow<OpRef> {
        let (handle, mut items) = self.leading_and_list(|parser| parser.output_handle(code))?;
        if items.is_empty() && !matches!(code, OpCode::System | OpCode::Exec) {
            items.push(self.topic());
        }
        let items: Vec<OpRef> = handle.map(in_scalar).into_iter().chain(items.into_iter().map(in_list)).collect();
        Ok(self.build.marked(code, &items).flagged(if handle.is_some() { Flags::STACKED } else { Flags::empty() }))
    }

    fn output_handle(&mut self, code: OpCode) -> Flow<Option<OpRef>> {
        let token = self.resume(Rule::want_handle)?;
        match token.rule {
            Rule::open_block => self.block_reference().map(|handle| Some(self.handle_in_block(handle))),
            Rule::handle_variable => {
                self.advance();
                self.scalar_variable(token).map(Some)
            }
            Rule::handle_word if !matches!(code, OpCode::System | OpCode::Exec) && self.is_handle_name(token) => {
                self.advance();
                Ok(Some(self.named_handle(&self.text(token))))
            }
            _ => Ok(None),
        }
    }

    fn handle_in_block(&mut self, op: OpRef) -> OpRef {
        if op.is(OpCode::Const) { self.handle(op) } else { op }
    }

    fn is_handle_name(&mut self, token: super::tokens::Token) -> bool {
        let (name, spelling) = (self.text(token), self.spelling(token));
        let is_other_word = self.is_keyword(spelling)
            || is_syntax(spelling)
            || spelling.starts_with("CORE::")
            || spelling == "state"
            || spelling.starts_with('v') && spelling[1..].parse::<u32>().is_ok();
        let rest = &self.source.shadow()[token.end..];
        let (is_call, is_indirect_call) = (rest.starts_with('('), spelling == "new");
        let has_io = self.host.symbols.find_glob(&name, &self.pragmas.package).is_some_and(|glob| glob.io().is_some());
        !is_other_word
            && (has_io
                || !is_call
                    && !is_indirect_call
                    && self.known_sub(&name).is_none()
                    && self.find_declared(b'&', &name).is_none())
    }

    /// `map` and `grep`, with a block or an expression.
    fn transform(&mut self, start: OpCode, step: OpCode) -> Flow<OpRef> {
        let mut variables = Variables { own: Vec::new(), all: 0..0 };
        let (block, mut items) = self.leading_and_list(|parser| {
            if parser.resume(Rule::want_mapper)?.rule != Rule::open_block {
                return Ok(None);
            }
            let block = parser.value_block()?;
            parser.accept_text(",");
            // The transform's own region clears the block's variables on each pass.
            let needs_scope = block.statements.len() > 2;
            variables = block.variables;
            Ok(Some(parser.sequence(if needs_scope { OpCode::LineSeq } else { OpCode::Scope }, &block.statements))
                .inspect(|_| {
                    block.statements.first().filter(|_| !needs_scope).inspect(|state| _ = state.nulled());
                }))
        })?;
        let Some(block) = block.or_else(|| (!items.is_empty()).then(|| items.remove(0))) else {
            self.error_near(format_args!("Not enough arguments for {}", start.info().description));
            return Ok(self.build.leaf(OpCode::Stub));
        };
        let iteration =
            Iteration { variables: Vec::new(), global: Some(self.host.globals.topic.clone()), reversed: false };
        let region = Detail::Region(self.keep(Region {
            iteration: Some(iteration),
            ..Region::new(RegionKind::Transform, variables.own, variables.all)
        }));
        let access = if self.may_change_topic(block) { Access::Modify } else { Access::Read };
        let block = apply(
            self.build.op(OpCode::Null, &[block]),
            if start == OpCode::MapStart { Want::List } else { Want::Scalar },
        );
        let items = items.into_iter().map(|item| {
            in_list(if access == Access::Read {
                context::vivified(item)
            } else {
                context::alias(item, Access::Argument)
            })
        });
        let start = self.build.marked(start, &std::iter::once(block).chain(items).collect::<Vec<_>>()).detailed(region);
        start.access.set(access);
        Ok(self.build.op(step, &[start]).detailed(region))
    }

    /// Whether a block could write to `$_`, or keep a reference to it. If not, it can work on copies.
    fn may_change_topic(&self, block: OpRef) -> bool {
        block.any(|op| match op.code() {
            OpCode::Rv2Sv if op.named_glob().is_some_and(|glob| glob.is(&self.host.globals.topic)) => {
                matches!(op.access(), Access::Modify | Access::Argument)
            }
            OpCode::Substitute | OpCode::Transliterate | OpCode::Pos | OpCode::EnterSub | OpCode::EnterEval => true,
            _ => false,
        })
    }

    fn sort(&mut self) -> Flow<OpRef> {
        let (comparator, items) = self.leading_and_list(Self::comparator)?;
        if items.is_empty() && comparator.is_none() {
            self.error_near("Not enough arguments for sort");
        }
        let order = comparator
            .map_or(Some(SortOrder { numeric: false, descending: false }), |block| self.recognized_order(block));
        let kids: Vec<OpRef> = comparator
            .filter(|_| order.is_none())
            .map(in_scalar)
            .into_iter()
            .chain(items.into_iter().map(in_list))
            .collect();
        let sort = self.under_pragmas(self.build.marked(OpCode::Sort, &kids));
        self.list_ops.push(sort);
        Ok(order.map_or_else(|| sort.flagged(Flags::STACKED), |order| sort.detailed(Detail::Order(order))))
    }

    fn comparator(&mut self) -> Flow<Option<OpRef>> {
        let token = self.resume(Rule::want_comparator)?;
        let is_call =
            self.source.shadow()[token.end..].starts_with('(') && self.source.text()[..token.start].ends_with(b"(");
        Ok(match token.rule {
            Rule::open_block => Some(
                self.block().map(|block| self.region_block(RegionKind::Barrier, block.variables, &block.statements))?,
            ),
            Rule::comparator_variable => {
                self.advance();
                Some(self.scalar_variable(token)?)
            }
            Rule::comparator_word
                if !is_call
                    && !self.is_keyword(self.spelling(token).trim_start_matches("CORE::"))
                    && !is_syntax(self.spelling(token)) =>
            {
                self.advance();
                let sub = self.named_variable(b'&', &self.text(token));
                Some(if sub.is(OpCode::PadSv) { sub } else { sub.kid(0) })
            }
            _ => None,
        })
    }

    /// The order that a block such as `{ $b <=> $a }` gives.
    fn recognized_order(&self, block: OpRef) -> Option<SortOrder> {
        let &[_, _, comparison] = block.kids() else { return None };
        let name = |op: OpRef| {
            op.named_glob()
                .filter(|glob| op.is(OpCode::Rv2Sv) && glob.package == self.pragmas.package.name)
                .map(|glob| glob.name.bytes())
        };
        let (OpCode::Compare | OpCode::StringCompare, &[left, right]) = (comparison.code(), comparison.kids()) else {
            return None;
        };
        let numeric = comparison.is(OpCode::Compare);
        match (name(left)?, name(right)?) {
            (b"a", b"b") => Some(SortOrder { numeric, descending: false }),
            (b"b", b"a") => Some(SortOrder { numeric, descending: true }),
            _ => None,
        }
    }
}
