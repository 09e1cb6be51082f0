//! Statements: sequences, labels, modifiers and conditionals.

use memchr::memchr;
use smallvec::SmallVec;
use std::rc::Rc;

use super::Parser;
use super::line_numbers::StatementLine;
use super::tokens::{Rule, Token};
use crate::optree::context::in_void;
use crate::optree::{Detail, Flags, OpCode, OpRef, Span};
use crate::runtime::perl::warnings::Category;
use crate::runtime::{Features, Flow, Hints};
use crate::value::Str;

/// A `nextstate` and an op, as a rule.
type Statement = SmallVec<[OpRef; 2]>;

impl Parser<'_> {
    /// Statements up to a closing brace or the end of the text.
    pub(super) fn statements(&mut self) -> Flow<Vec<OpRef>> {
        let (mut ops, mut useless): (Vec<OpRef>, _) = (Vec::new(), Vec::new());
        let outer_hoisted = std::mem::take(&mut self.hoisted);
        while !matches!(self.peek(Rule::want_statement)?.rule, Rule::close_brace | Rule::end_of_text) {
            let statement = self.statement(None)?;
            if let Some(&previous) = ops.last()
                && !statement.is_empty()
            {
                self.find_useless(previous, &mut useless);
                self.check_after_exec(previous, &statement)?;
                in_void(previous);
                self.needs_scope = true;
            }
            ops.extend(statement);
            self.stop_if_too_many_errors()?;
        }
        let end = self.peek(Rule::want_statement)?;
        self.apply_line_directives(end);
        let hoisted = std::mem::replace(&mut self.hoisted, outer_hoisted);
        if !hoisted.is_empty() {
            ops.extend(ops.is_empty().then(|| self.build.leaf(OpCode::Stub)));
            ops.splice(..0, std::iter::once(self.build.leaf(OpCode::NextState)).chain(hoisted).map(in_void));
        }
        self.report_useless(useless).map(|()| ops)
    }

    /// The ops of one statement, starting with its `nextstate`. A declaration has none.
    fn statement(&mut self, label: Option<&Str>) -> Flow<Statement> {
        let token = self.peek(Rule::want_statement)?;
        self.apply_line_directives(token);
        self.build.site = self.new_site(self.source.line_at(token.start));
        let state = self.build.leaf(OpCode::NextState);
        let outer_line_state = std::mem::replace(&mut self.statement_line, StatementLine::Fixed);
        let mut ops = match token.rule {
            Rule::label => self.labelled(token)?,
            Rule::for_keyword => self.for_loop(label)?.into(),
            Rule::modifier if self.lacks_loop_variable(token) => return self.fatal("Missing $ on loop variable"),
            Rule::close_brace | Rule::end_of_text => Statement::new(),
            _ => Statement::from_iter(self.single_statement(token, label)?),
        };
        self.statement_line = outer_line_state;
        if !ops.is_empty() && token.rule != Rule::label {
            self.stopping_point(state.site.get()).inspect(|stop| ops.insert(0, stop));
        }
        self.scopes.introduce();

        self.report_unshared()?;
        if let Some(label) = label {
            self.needs_scope = true;
            state.detailed(Detail::Label(self.keep(label.clone())));
            ops.extend(ops.is_empty().then(|| self.build.leaf(OpCode::Stub)));
        }
        if !ops.is_empty() && (token.rule != Rule::label || label.is_some()) {
            state.span.set(Span { start: (self.source.offset + token.start) as u32, end: self.build.span.end });
            ops.insert(0, in_void(if self.needs_scope { state.flagged(Flags::IN_SCOPE) } else { state }));
        }
        Ok(ops)
    }

    fn labelled(&mut self, token: Token) -> Flow<Statement> {
        self.advance();
        let label = self.decode(self.bytes(token).strip_suffix(b":").unwrap_or_default().trim_ascii_end());
        self.nested(|parser| parser.statement(Some(&label)))
    }

    fn single_statement(&mut self, token: Token, label: Option<&Str>) -> Flow<Option<OpRef>> {
        let op = match (token.rule, self.spelling(token)) {
            (Rule::semicolon, _) => return self.expect(Rule::want_statement, Rule::semicolon).map(|_| None),
            (Rule::if_keyword | Rule::while_keyword, _) if self.is_lexical_sub(token) => {
                self.queue.clear();
                self.simple_statement()?
            }
            (Rule::if_keyword, "if" | "unless") => self.in_name_scope(Self::conditional)?,
            (Rule::while_keyword, _) => self.while_loop(label)?,
            (Rule::open_block, _) => self.bare_block(label, |_| Ok(()))?,
            (Rule::package_keyword, _) => return self.package(label),
            (Rule::use_keyword, _) => return self.use_statement().map(|()| None),
            (Rule::format_keyword, _) => return self.format_definition(),
            (Rule::data_marker, _) => return self.data_section().map(|()| None),
            (Rule::phase_name, _) => return self.phase_block().map(|()| None),
            (Rule::sub_keyword, _) if self.second_is(Rule::name) => return self.named_sub().map(|()| None),
            (Rule::declarator, _) if self.second_is(Rule::sub_keyword) || self.second_is(Rule::method_keyword) => {
                return self.lexical_sub().map(|()| None);
            }
            (Rule::bareword, keyword) if self.has_feature(Features::CLASS) && self.starts_declaration(token) => {
                return match keyword {
                    "class" => self.class_statement(label),
                    "field" => self.field_statement().map(|()| None),
                    "method" => self.named_method().map(|()| None),
                    _ => self.adjust_block().map(|()| None),
                };
            }
            (Rule::conflict_marker, _) => return Ok(self.conflict_marker()),
            (Rule::bareword, "try") if self.has_feature(Features::TRY) => self.try_statement()?,
            (Rule::bareword, "defer") if self.has_feature(Features::DEFER) => self.defer_statement()?,
            (Rule::bareword, "given") if self.has_feature(Features::SWITCH) => self.given_statement()?,
            (Rule::bareword, "when") if self.has_feature(Features::SWITCH) => self.when_statement()?,
            (Rule::bareword, "default") if self.has_feature(Features::SWITCH) => self.default_statement()?,
            (Rule::bareword, "CORE::given") => self.given_statement()?,
            (Rule::bareword, "CORE::when") => self.when_statement()?,
            (Rule::bareword, "CORE::default") => self.default_statement()?,
            _ => self.simple_statement()?,
        };
        Ok(Some(op))
    }

    fn second_is(&self, rule: Rule) -> bool {
        self.queue.get(1).is_some_and(|token| token.rule == rule)
    }

    fn conflict_marker(&mut self) -> Option<OpRef> {
        let token = self.advance();
        let (marker, file, line) = (&self.spelling(token)[..7], &self.pragmas.file, self.line());
        self.errors.push(format!("Version control conflict marker at {file} line {line}, near \"{marker}\"\n"));
        None
    }

    /// Applies each `# line 10 "file"` between the last statement and `next`.
    fn apply_line_directives(&mut self, next: Token) {
        let mut at = self.source.position;
        if next.start < at + "#line 1\n".len() {
            return;
        }
        while let Some(found) = self.source.shadow().as_bytes().get(at..next.start).and_then(|gap| memchr(b'#', gap)) {
            let (start, end) = (at + found, self.source.next_line(at + found));
            at = end;
            let is_at_line_start = start == 0 || self.source.text()[start - 1] == b'\n';
            if !is_at_line_start {
                continue;
            }
            let Some((line, file)) = parse_line_directive(&self.source.text()[start + 1..end]) else {
                continue;
            };
            if !file.is_empty() {
                Rc::make_mut(&mut self.pragmas).file = Str::from_bytes(file);
            }
            self.source.renumber(end, line);
        }
    }

    /// `EXPR`, or `EXPR MODIFIER EXPR`, and its end.
    fn simple_statement(&mut self) -> Flow<OpRef> {
        let first = self.peek(Rule::want_statement)?;
        self.start_statement_line(first);
        let ellipsis = self.accept(Rule::want_statement, Rule::ellipsis)?;
        let mut op = match ellipsis {
            Some(_) => self.build.listed(OpCode::Die, &[self.build.constant("Unimplemented")]),
            None => self.expression()?,
        };
        if ellipsis.is_none()
            && let Some(modifier) = self.accept(Rule::want_operator, Rule::modifier)?
        {
            op = self.modified(op, modifier)?;
        }
        self.end_statement()?;
        self.finish_statement_line();
        Ok(op)
    }

    pub(super) fn end_statement(&mut self) -> Flow<()> {
        match self.peek(Rule::want_operator)?.rule {
            Rule::semicolon => drop(self.advance()),
            Rule::close_brace => {}
            Rule::end_of_text => self.queue.clear(),
            _ => return self.missing_operator(),
        }
        Ok(())
    }

    fn modified(&mut self, statement: OpRef, modifier: Token) -> Flow<OpRef> {
        let argument = self.expression()?;
        match self.spelling(modifier) {
            "if" => self.guarded(argument, statement),
            "unless" => self.short_circuit(OpCode::Or, argument, statement),
            "while" => self.modifier_loop(OpCode::And, argument, statement),
            "until" => self.modifier_loop(OpCode::Or, argument, statement),
            "when" => Ok(self.when(argument, statement)),
            _ => Ok(self.modifier_foreach(argument, statement)),
        }
    }

    /// Checks an expression that is used for its truth.
    pub(super) fn condition(&mut self, condition: OpRef) -> Flow<OpRef> {
        if condition.is(OpCode::Assign) && condition.kid(0).is(OpCode::Const) && !condition.kid(0).has(Flags::FOLDED) {
            self.warn(Category::Syntax, "Found = in conditional, should be ==")?;
        }
        if condition.is(OpCode::Const) && condition.has(Flags::BARE) && !self.has_hint(Hints::STRICT_SUBS) {
            self.warn(Category::Bareword, "Bareword found in conditional")?;
        }
        Ok(condition)
    }

    /// `if`, `unless`, and their ladder of `elsif`s, which is built from the bottom and is not nesting.
    fn conditional(&mut self) -> Flow<OpRef> {
        let mut branches = Vec::new();
        while let Some(keyword) = self.next_elsif_keyword(branches.is_empty())? {
            if !branches.is_empty() {
                self.build.site = self.new_site(self.line());
            }
            self.expect(Rule::want_term, Rule::open_paren)?;
            let Some(condition) = self.bracketed(Rule::close_paren)? else { return self.syntax_error() };
            let condition = self.condition(condition)?;
            self.scopes.introduce();
            let block = self.block()?;
            branches.push((self.spelling(keyword) == "unless", condition, self.scoped(block), self.build));
        }
        let mut rest = None;
        if self.accept(Rule::want_statement, Rule::else_keyword)?.is_some() {
            let block = self.block()?;
            rest = Some(self.scoped(super::blocks::Block { needs_scope: true, ..block }).flagged(Flags::IN_SCOPE));
        } else {
            self.looked_ahead_to = self.source.after_space();
            branches.last().map_or(Ok(()), |(_, condition, ..)| self.check_tested_read(condition))?;
        }
        for (is_negated, condition, block, builder) in branches.into_iter().rev() {
            self.build.site = builder.site;
            rest = Some(match rest {
                None => self.logical(if is_negated { OpCode::Or } else { OpCode::And }, condition, block),
                Some(rest) if is_negated => self.choice(condition, rest, block),
                Some(rest) => self.choice(condition, block, rest),
            });
        }
        rest.map_or_else(|| self.syntax_error(), Ok)
    }

    fn next_elsif_keyword(&mut self, is_first: bool) -> Flow<Option<Token>> {
        let token = self.peek(Rule::want_statement)?;
        Ok((token.rule == Rule::if_keyword && is_first != (self.spelling(token) == "elsif")).then(|| self.advance()))
    }
}

/// The line and the file of `line 10 "file"`. The file may be empty.
fn parse_line_directive(comment: &[u8]) -> Option<(u32, &[u8])> {
    let rest = comment.trim_ascii().strip_prefix(b"line")?.strip_prefix(b" ")?.trim_ascii_start();
    let (digits, file) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let line = std::str::from_utf8(digits).ok()?.parse().ok()?;
    match file.trim_ascii_start() {
        [b'"', quoted @ .., b'"'] => Some((line, quoted)),
        bare if bare.len() < file.len() || file.is_empty() => (!bare.contains(&b' ')).then_some((line, bare)),
        _ => None,
    }
}
