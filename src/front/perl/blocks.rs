//! Blocks: their lexical scope, and the ops around their statements.

use std::rc::Rc;

use super::Parser;
use super::tokens::Rule;
use crate::front::scopes::Variables;
use crate::optree::context::in_void;
use crate::optree::{Detail, Flags, OpCode, OpRef, Region, RegionKind};
use crate::runtime::perl::{destruction, scalars};
use crate::runtime::{Flow, Pragmas, Site};
use crate::value::{Hash, Str, Value, released};

/// What the enclosing block gets back when a scope closes.
pub struct OpenScope {
    pragmas: Rc<Pragmas>,
    hint_table: HintTable,
    needed_scope: bool,
    site: &'static Site,
}

/// A scope gets a `%^H` of its own when code first runs in it. Modules use the end of that hash, and of the
/// objects in it, to learn that the scope has been compiled.
#[derive(Clone, Default)]
pub struct HintTable {
    hash: Option<Hash>,
    is_own: bool,
}

impl HintTable {
    /// The content, if any of it is an object. Only a string `eval` keeps those alive, to compile under them.
    pub fn with_objects(&self) -> Option<Rc<[(Str, Value)]>> {
        let table = self.hash.as_ref()?.table();
        let pairs = table.iter().map(|(key, value)| (key.clone(), Value::from(scalars::fetch_quietly(value))));
        Some(pairs.collect::<Rc<[_]>>()).filter(|pairs| pairs.iter().any(|(_, value)| value.class().is_some()))
    }
}

pub struct Block {
    /// A `nextstate` and an op for each statement. All but the last are in void context.
    pub statements: Vec<OpRef>,
    pub variables: Variables,
    pub needs_scope: bool,
}

impl Parser<'_> {
    pub(super) fn open_scope(&mut self) -> OpenScope {
        self.scopes.open_block();
        let hint_table = self.hint_table.clone();
        self.hint_table.is_own = false;
        OpenScope {
            pragmas: self.pragmas.clone(),
            hint_table,
            needed_scope: std::mem::take(&mut self.needs_scope),
            site: self.build.site,
        }
    }

    pub(super) fn close_scope(&mut self, scope: OpenScope) -> Variables {
        // A `#line` directive outlasts its block.
        let file = std::mem::replace(&mut self.pragmas, scope.pragmas).file.clone();
        if !file.is(&self.pragmas.file) {
            Rc::make_mut(&mut self.pragmas).file = file;
        }
        self.needs_scope |= scope.needed_scope;
        self.build.site = scope.site;
        self.replace_hint_table(scope.hint_table);
        self.complete_classes(self.scopes.block_depth());
        self.scopes.close_block()
    }

    /// The current scope's own `%^H`.
    pub(super) fn own_hint_table(&mut self) -> Hash {
        if let HintTable { hash: Some(hash), is_own: true } = &self.hint_table {
            return hash.clone();
        }
        let own = Hash::default();
        let copy = |key: &Str, value: &Value| own.table_mut().insert(key, scalars::fetch_quietly(value).into());
        match &self.hint_table.hash {
            Some(outer) => outer.table().iter().for_each(|(key, value)| copy(key, value)),
            None => {
                self.pragmas.hint_hash.iter().flat_map(|pairs| pairs.iter()).for_each(|(key, value)| copy(key, value))
            }
        }
        self.set_hint_table(own.clone());
        own
    }

    pub(super) fn set_hint_table(&mut self, hash: Hash) {
        self.hint_table = HintTable { hash: Some(hash), is_own: true };
    }

    pub(super) fn replace_hint_table(&mut self, table: HintTable) {
        let floor = released::length();
        self.hint_table = table;
        if released::length() > floor {
            // A destructor's exception becomes a warning, so nothing is lost here.
            _ = self.here(|host| destruction::drain(host, floor));
        }
    }

    /// Runs `parse` in a scope for names only. The enclosing block clears the variables.
    pub(super) fn in_name_scope<R>(&mut self, parse: impl FnOnce(&mut Self) -> Flow<R>) -> Flow<R> {
        let scope = self.open_scope();
        self.needs_scope = scope.needed_scope;
        let result = parse(self)?;
        let variables = self.close_scope(scope);
        self.scopes.adopt(variables);
        Ok(result)
    }

    /// `{ STATEMENTS }`
    pub(super) fn block(&mut self) -> Flow<Block> {
        self.block_after(|_| Ok(()))
    }

    /// A block that is there for its value, as after a sigil or `map`. A brace at its start is an anonymous hash.
    pub(super) fn value_block(&mut self) -> Flow<Block> {
        let mut content = 0;
        let mut block = self.block_after(|parser| {
            content = parser.source.after_space();
            if parser.source.upcoming().starts_with('{') { parser.resume(Rule::want_term).map(drop) } else { Ok(()) }
        })?;
        if let [_, stop, _] = block.statements[..] {
            // A debugger has no reason to stop in the middle of an expression.
            block.statements.retain(|op| !(stop.is(OpCode::DbState) && std::ptr::eq(*op, stop)));
        }
        self.set_statement_line(content);
        Ok(block)
    }

    /// A block, in whose scope `prepare` runs first.
    pub(super) fn block_after(&mut self, prepare: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<Block> {
        let brace = self.expect(Rule::want_block, Rule::open_block)?;
        let scope = self.open_scope();
        prepare(self)?;
        let statements = self.block_statements()?;
        let needs_scope = self.needs_scope;
        let variables = self.close_scope(scope);
        self.set_statement_line(brace.start);
        Ok(Block { statements, needs_scope, variables })
    }

    /// `STATEMENTS }`
    pub(super) fn block_statements(&mut self) -> Flow<Vec<OpRef>> {
        self.nested(|parser| {
            let statements = parser.statements()?;
            parser.expect(Rule::want_statement, Rule::close_brace).map(|_| statements)
        })
    }

    pub(super) fn sequence(&self, code: OpCode, statements: &[OpRef]) -> OpRef {
        if statements.is_empty() {
            self.build.op(code, &[self.build.leaf(OpCode::Stub)])
        } else {
            self.build.op(code, statements)
        }
    }

    /// A block as one op. As in perl, a simple one costs nothing at run time.
    pub(super) fn scoped(&mut self, block: Block) -> OpRef {
        if block.needs_scope {
            return self.region_block(RegionKind::Block, block.variables, &block.statements).flagged(Flags::PARENS);
        }
        if let Some(state) = block.statements.first() {
            state.nulled();
        }
        self.sequence(OpCode::Scope, &block.statements)
    }

    /// A block as an expression, which does not count as being in parentheses.
    pub(super) fn block_value(&mut self) -> Flow<OpRef> {
        let block = self.block()?;
        let op = self.scoped(block);
        Ok(self.build.op(OpCode::Null, &[op]))
    }

    /// `enter`, the statements and `leave`, around a region of this kind.
    pub(super) fn region_block(&self, kind: RegionKind, variables: Variables, statements: &[OpRef]) -> OpRef {
        self.around_region(Region::new(kind, variables.own), statements)
    }

    pub(super) fn around_region(&self, region: Region, statements: &[OpRef]) -> OpRef {
        let catches = matches!(region.kind, RegionKind::Eval | RegionKind::Try);
        let (enter, leave) =
            if catches { (OpCode::EnterTry, OpCode::LeaveTry) } else { (OpCode::Enter, OpCode::Leave) };
        let region = Detail::Region(self.keep(region));
        let mut kids = vec![in_void(self.build.leaf(enter).detailed(region))];
        kids.extend(statements);
        if statements.is_empty() {
            kids.push(self.build.leaf(OpCode::Stub));
        }
        self.build.op(leave, &kids).detailed(region)
    }
}
