//! `print`, `map`, `sort` and their like, whose first argument may stand without a comma.

use super::Parser;
use super::blocks::Block;
use super::expressions::Precedence;
use super::keywords::is_syntax;
use super::tokens::Rule;
use crate::front::scopes::Variables;
use crate::optree::context::{self, apply, in_list, in_scalar};
use crate::optree::{Access, Detail, Flags, Iteration, OpCode, OpRef, Region, RegionKind, SortOrder};
use crate::runtime::perl::warnings::Category;
use crate::runtime::{Flow, Want};
use crate::value::Str;

impl Parser<'_> {
    /// Reads `FIRST LIST` or `(FIRST LIST)`, where `first` reads an argument that has no comma after it.
    fn leading_and_list(
        &mut self,
        first: impl FnOnce(&mut Self) -> Flow<Option<OpRef>>,
    ) -> Flow<(Option<OpRef>, Vec<OpRef>)> {
        let is_parenthesized = self.accept_text("(");
        let leading = first(self)?;
        self.queue.clear();
        let list = if is_parenthesized {
            self.bracketed(Rule::close_paren)?
        } else {
            self.optional_operand(Precedence::Comma)?
        };
        Ok((leading, Self::items_of(list)))
    }

    /// `print HANDLE LIST`, or `system PROGRAM LIST`. The op is flagged as stacked if it has that first part.
    pub(super) fn output(&mut self, code: OpCode) -> Flow<OpRef> {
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
                // After a handle, a slash can only open a pattern.
                if self.source.upcoming().starts_with('/') && !self.term_follows(Rule::want_term)? {
                    return self.syntax_error();
                }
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

    pub(super) fn has_handle(&mut self, name: &Str) -> bool {
        self.host.symbols.find_glob(name, &self.pragmas.package).is_some_and(|glob| glob.io().is_some())
    }

    fn is_handle_name(&mut self, token: super::tokens::Token) -> bool {
        let (name, spelling) = (self.text(token), self.spelling(token));
        let is_other_word = self.is_keyword(spelling)
            || is_syntax(spelling)
            || spelling.starts_with("CORE::")
            || spelling == "state"
            || spelling.starts_with('v') && spelling[1..].parse::<u32>().is_ok();
        let rest = &self.source.shadow()[token.end..];
        let (is_call, is_indirect_call, is_class) =
            (rest.starts_with('('), spelling == "new", spelling.ends_with("::"));
        !is_other_word
            && (self.has_handle(&name)
                || !is_call
                    && !is_indirect_call
                    && !is_class
                    && self.known_sub(&name).is_none()
                    && self.find_declared(b'&', &name).is_none())
    }

    /// `any` and `all`
    pub(super) fn quantifier(&mut self, word: &str) -> Flow<OpRef> {
        let (start, category) = match word {
            "any" => (OpCode::AnyStart, Category::ExperimentalKeywordAny),
            _ => (OpCode::AllStart, Category::ExperimentalKeywordAll),
        };
        self.warn(category, format_args!("{word} is experimental"))?;
        self.transform(start, OpCode::AnyWhile)
    }

    /// `map` and `grep`, with a block or an expression.
    pub(super) fn transform(&mut self, start: OpCode, step: OpCode) -> Flow<OpRef> {
        let mut variables = Variables::default();
        let (block, mut items) = self.leading_and_list(|parser| {
            let needs_block = step == OpCode::AnyWhile;
            if parser.resume(if needs_block { Rule::want_block } else { Rule::want_mapper })?.rule != Rule::open_block {
                return if needs_block { parser.syntax_error() } else { Ok(None) };
            }
            let block = parser.value_block()?;
            parser.accept_text(",");
            // The transform's own region clears the block's variables on each pass.
            variables = block.variables;
            if block.statements.len() > 2 {
                return Ok(Some(parser.sequence(OpCode::LineSeq, &block.statements)));
            }
            block.statements.first().inspect(|state| _ = state.nulled());
            Ok(Some(parser.sequence(OpCode::Scope, &block.statements)))
        })?;
        let Some(block) = block.or_else(|| (!items.is_empty()).then(|| items.remove(0))) else {
            self.error_near(format_args!("Not enough arguments for {}", start.info().description));
            return Ok(self.build.leaf(OpCode::Stub));
        };
        let iteration = Iteration {
            variables: Vec::new(),
            lexicals: &[],
            global: Some(self.host.globals.topic.clone()),
            reversed: false,
        };
        let region = Detail::Region(self.keep(Region {
            iteration: Some(self.keep(iteration)),
            ..Region::new(RegionKind::Transform, variables.own)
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
            // The element may be an item that is still to come.
            OpCode::ArrayElement | OpCode::ArraySlice => op.access() == Access::Modify,
            _ => false,
        })
    }

    pub(super) fn sort(&mut self) -> Flow<OpRef> {
        let (comparator, items) = self.leading_and_list(Self::comparator)?;
        if items.is_empty() && comparator.is_none() {
            self.error_near("Not enough arguments for sort");
        }
        comparator.map_or(Ok(()), |block| self.check_sort_variables(block))?;
        let order = comparator
            .map_or(Some(SortOrder { numeric: false, descending: false }), |block| self.recognized_order(block));
        if comparator.is_some() && order.is_none() {
            // A comparator could assign to `$a`, so the elements that are named must exist.
            let is_element = |item: &&OpRef| {
                matches!(
                    item.code(),
                    OpCode::ArrayElement | OpCode::HashElement | OpCode::ArraySlice | OpCode::HashSlice
                )
            };
            items.iter().filter(is_element).for_each(|item| _ = context::alias(item, Access::Modify));
        }
        let comparator = if order.is_none() { comparator.map(in_scalar) } else { None };
        let kids: Vec<OpRef> = comparator.into_iter().chain(items.into_iter().map(in_list)).collect();
        let sort = self.under_pragmas(self.build.marked(OpCode::Sort, &kids));
        self.list_ops.push(sort);
        Ok(order.map_or_else(|| sort.flagged(Flags::STACKED), |order| sort.detailed(Detail::Order(order))))
    }

    fn comparator(&mut self) -> Flow<Option<OpRef>> {
        let is_parenthesized = self.source.text()[..self.source.position].ends_with(b"(");
        let token = self.resume(Rule::want_comparator)?;
        let is_call = is_parenthesized && self.source.shadow()[token.end..].starts_with('(');
        Ok(match token.rule {
            Rule::open_block => {
                let Block { variables, statements, .. } = self.value_block()?;
                let region = Region::new(RegionKind::Barrier, variables.own);
                Some(self.around_region(Region { label: Some(context::COMPARATOR.into()), ..region }, &statements))
            }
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
