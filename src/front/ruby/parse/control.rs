//! Conditionals, loops, `case` and `begin`.

use super::{Claimed, Parser};
use crate::front::ruby::Parsed;
use crate::front::ruby::locals::{Naming, Purpose};
use crate::front::ruby::nodes::{Kind, Node};
use crate::optree::ruby::ScopeKind;
use crate::value::ruby::{Symbol, sym};

impl Parser<'_> {
    /// The statements after a condition.
    pub(super) fn then_body(&mut self) -> Parsed<Node> {
        let is_ended = self.sees("\n") || self.sees(";");
        self.skip_terminators();
        if self.eat_word("then") || is_ended {
            self.statements()
        } else {
            self.unexpected("'then' or the end of the line")
        }
    }

    fn clause(&mut self, keyword: &str) -> Parsed<Option<Node>> {
        self.eat_word(keyword).then(|| self.statements()).transpose()
    }

    pub(super) fn if_statement(&mut self, start: usize) -> Parsed<Node> {
        let (branches, otherwise) = self.enclosed("end", |parser| {
            let mut branches = vec![(start, parser.condition()?, parser.then_body()?)];
            while parser.eat_word("elsif") {
                branches.push((parser.source.position, parser.condition()?, parser.then_body()?));
            }
            Ok((branches, parser.clause("else")?))
        })?;
        let branch = |subsequent, (start, predicate, statements)| {
            Some(self.node(start, Kind::If { predicate, statements, subsequent }))
        };
        Ok(branches.into_iter().rfold(otherwise, branch).unwrap_or_else(|| self.node(start, Kind::Nil)))
    }

    pub(super) fn unless(&mut self) -> Parsed<Kind> {
        self.enclosed("end", |parser| {
            Ok(Kind::Unless {
                predicate: parser.condition()?,
                statements: parser.then_body()?,
                else_clause: parser.clause("else")?,
            })
        })
    }

    fn loop_head(&mut self, parse: fn(&mut Self) -> Parsed<Node>) -> Parsed<Node> {
        let head = self.claiming(Claimed { keyword_do: true, ..Claimed::default() }, parse)?;
        self.eat_word("do");
        Ok(head)
    }

    pub(super) fn repetition(&mut self, keyword: Symbol) -> Parsed<Kind> {
        let (predicate, statements, is_body_first) =
            (self.loop_head(Self::condition)?, self.enclosed("end", Self::statements)?, false);
        Ok(if keyword == sym!("while") {
            Kind::While { predicate, statements, is_body_first }
        } else {
            Kind::Until { predicate, statements, is_body_first }
        })
    }

    /// The body is a block for `each`, which assigns its one parameter to the loop's variables.
    pub(super) fn for_loop(&mut self) -> Parsed<Kind> {
        let (start, mut collection) = (self.skip_space(), None);
        let code = self.scope(ScopeKind::Block, |parser| {
            let own = parser.table;
            own.naming.set(Naming::Transparent);
            let targets = parser.targets(start, None)?;
            let is_lone = !parser.source.text()[start..parser.source.position].iter().any(|byte| b",*(".contains(byte));
            let pattern = if let (Kind::MultiTarget { targets: [only] }, true) = (targets.kind, is_lone) {
                *only
            } else {
                targets
            };
            parser.expect("in")?;
            parser.table = own.parent.unwrap_or(own);
            collection = Some(parser.loop_head(Self::expression)?);
            parser.table = own;
            let name = parser.add_variable(own, sym!("%item"), Purpose::Parameter);
            let parameter = parser.node(start, Kind::RequiredParameter { name, pattern: Some(pattern) });
            Ok((vec![parameter], parser.enclosed("end", Self::statements)?))
        })?;
        Ok(Kind::For { collection: collection.unwrap_or(code.body), code })
    }

    pub(super) fn case(&mut self) -> Parsed<Kind> {
        self.enclosed("end", |parser| {
            let claimed = Claimed { keyword_in: true, ..Claimed::default() };
            let predicate = parser.starts_value().then(|| parser.claiming(claimed, Self::expression)).transpose()?;
            parser.skip_terminators();
            let (is_match, mut clauses) = (parser.sees_word("in"), Vec::new());
            while parser.eat_word(if is_match { "in" } else { "when" }) {
                clauses.push(if is_match { parser.in_clause()? } else { parser.when_clause()? });
            }
            let (conditions, else_clause) = (parser.nodes(&clauses), parser.clause("else")?);
            match predicate {
                _ if clauses.is_empty() => parser.unexpected("a `when` or `in` clause"),
                Some(predicate) if is_match => Ok(Kind::CaseMatch { predicate, conditions, else_clause }),
                None if is_match => parser.fail("expected a value for the patterns to match"),
                _ => Ok(Kind::Case { predicate, conditions, else_clause }),
            }
        })
    }

    fn when_clause(&mut self) -> Parsed<Node> {
        let (start, first) = (self.skip_lines(), self.splat_or_argument()?);
        let (conditions, statements) = (self.value_list(first)?, self.then_body()?);
        Ok(self.node(start, Kind::When { conditions: self.nodes(&conditions), statements }))
    }

    /// Statements, with any `rescue`, `else` and `ensure`.
    pub(super) fn clauses(&mut self) -> Parsed<Kind> {
        let (statements, mut rescues) = (self.statements()?, Vec::new());
        while self.eat_word("rescue") {
            rescues.push(self.rescue_clause()?);
        }
        if rescues.is_empty() && self.sees_word("else") {
            return self.fail("else without rescue is useless");
        }
        let (else_clause, ensure_clause) = (self.clause("else")?, self.clause("ensure")?);
        Ok(Kind::Begin { statements, rescue_clauses: self.nodes(&rescues), else_clause, ensure_clause })
    }

    fn rescue_clause(&mut self) -> Parsed<Node> {
        let start = self.skip_space();
        let exceptions = if self.starts_value() {
            self.splat_or_argument().and_then(|first| self.value_list(first))?
        } else {
            Vec::new()
        };
        let reference = self.eat("=>").then(|| self.postfix().and_then(|node| self.target(node))).transpose()?;
        let statements = self.then_body()?;
        Ok(self.node(start, Kind::Rescue { exceptions: self.nodes(&exceptions), reference, statements }))
    }

    /// The body of a definition or a block, up to and with what closes it.
    pub(super) fn body(&mut self, closer: &str) -> Parsed<Node> {
        if closer != "end" {
            return self.enclosed(closer, Self::statements);
        }
        let start = self.skip_space();
        Ok(match self.enclosed(closer, Self::clauses)? {
            Kind::Begin { statements, rescue_clauses: [], ensure_clause: None, .. } => statements,
            kind => self.node(start, kind),
        })
    }
}
