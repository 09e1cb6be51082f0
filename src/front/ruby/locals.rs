//! Local variable tables. A name is a local from the point where the parser sees it assigned.
//!
//! A variable gets its slot only when its scope ends, since parameters come first and a default value can declare
//! a local between two of them.

use std::cell::{Cell, RefCell};

use hashbrown::HashMap;

use super::nodes::Nodes;
use crate::optree::ruby::{LINK_SLOT, Local, Scope, ScopeKind};
use crate::optree::{Arena, Span};
use crate::value::ruby::Symbol;

pub const BLOCK: &str = "%block";
pub const LAST_MATCH: &str = "%match";
pub const LAST_LINE: &str = "%line";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Parameter,
    /// It may hold a lent block, which must become a proc before a program sees it.
    Block,
    Other,
}

pub struct Variable {
    pub name: Symbol,
    pub purpose: Purpose,
    pub table: &'static Table,
    pub line: u32,
    pub index: Cell<u32>,
    pub reads: Cell<u32>,
    /// Where it is assigned, in order.
    writes: RefCell<Vec<u32>>,
    pub is_written_by_block: Cell<bool>,
}

impl Variable {
    pub fn slot(&self) -> u32 {
        self.table.first_slot() + self.index.get()
    }

    pub fn seen_from(&self, table: &Table) -> Local {
        let (level, is_parameter) = ((table.depth - self.table.depth) as u16, self.purpose != Purpose::Other);
        Local {
            name: self.name,
            index: self.index.get(),
            slot: self.slot(),
            level,
            is_parameter,
            is_implicit: self.is_implicit(),
        }
    }

    pub fn is_implicit(&self) -> bool {
        self.purpose == Purpose::Parameter && matches!(self.table.naming.get(), Naming::It | Naming::Numbered)
    }

    pub fn note_write(&self, from: &Table, position: usize) {
        self.writes.borrow_mut().push(position as u32);
        self.is_written_by_block.set(self.is_written_by_block.get() || from.depth != self.table.depth);
    }

    pub fn is_ever_written(&self) -> bool {
        !self.writes.borrow().is_empty() || self.table.is_exposed.get()
    }

    /// Whether its own frame sees one value in it for as long as the code in `span` runs.
    pub fn is_steady_in(&self, span: Span) -> bool {
        let writes = self.writes.borrow();
        let next_write = writes.get(writes.partition_point(|at| *at <= span.start));
        !self.is_written_by_block.get() && !self.table.is_exposed.get() && next_write.is_none_or(|at| *at > span.end)
    }
}

/// How a block gets its parameters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    Undecided,
    Declared,
    It,
    Numbered,
    /// A block inside it has numbered parameters, so it cannot.
    NumberedInside,
    /// The body of a `for`, whose locals belong to the scope around it.
    Transparent,
}

pub struct Table {
    pub kind: ScopeKind,
    pub parent: Option<&'static Table>,
    pub depth: u32,
    pub naming: Cell<Naming>,
    /// A method's parameters, which a bare `super` passes on.
    pub parameters: Cell<Option<Nodes>>,
    /// A string `eval` may use its locals.
    pub is_exposed: Cell<bool>,
    pub variables: RefCell<Vec<&'static Variable>>,
    by_name: RefCell<HashMap<Symbol, &'static Variable>>,
}

impl Table {
    pub fn open(arena: &'static Arena, kind: ScopeKind, around: Option<&'static Table>) -> &'static Table {
        let parent = if kind.is_open() { around } else { None };
        let (parameters, is_exposed, variables, by_name) = Default::default();
        let (depth, naming) = (parent.map_or(0, |parent| parent.depth + 1), Cell::new(Naming::Undecided));
        arena.keep(Table { kind, parent, depth, naming, parameters, is_exposed, variables, by_name })
    }

    /// The tables of compiled scopes, given innermost first, for a string `eval` to go on from.
    pub fn reopen(arena: &'static Arena, scopes: &[&'static Scope]) -> Option<&'static Table> {
        scopes.iter().rfold(None, |around, scope| {
            let table = Table::open(arena, scope.kind, around);
            table.naming.set(Naming::Declared);
            table.is_exposed.set(true);
            for local in &scope.locals {
                table.add(
                    arena,
                    if local.is_implicit { Symbol::new("%implicit") } else { local.name },
                    Purpose::Other,
                    0,
                );
            }
            Some(table)
        })
    }

    pub fn first_slot(&self) -> u32 {
        LINK_SLOT + u32::from(self.kind.is_open())
    }

    /// This table, and those that it can see.
    pub fn outward(&'static self) -> impl Iterator<Item = &'static Table> {
        std::iter::successors(Some(self), |table| table.parent)
    }

    /// The method, class body or file that it is in.
    pub fn home(&'static self) -> &'static Table {
        self.outward().last().unwrap_or(self)
    }

    pub fn own(&self, name: Symbol) -> Option<&'static Variable> {
        self.by_name.borrow().get(&name).copied()
    }

    pub fn find(&'static self, name: Symbol) -> Option<&'static Variable> {
        self.outward().find_map(|table| table.own(name))
    }

    pub fn add(&'static self, arena: &'static Arena, name: Symbol, purpose: Purpose, line: u32) -> &'static Variable {
        let (index, (reads, writes, is_written_by_block)) =
            (Cell::new(self.variables.borrow().len() as u32), Default::default());
        let variable =
            arena.keep(Variable { name, purpose, table: self, line, index, reads, writes, is_written_by_block });
        self.variables.borrow_mut().push(variable);
        self.by_name.borrow_mut().entry(name).or_insert(variable);
        variable
    }

    /// Settles the order of the variables.
    pub fn close(&self) {
        let mut variables = self.variables.borrow_mut();
        variables.sort_by_key(|variable| {
            (variable.purpose as u8, variable.name.name().starts_with('%') && variable.purpose != Purpose::Parameter)
        });
        variables.iter().zip(0..).for_each(|(variable, index)| variable.index.set(index));
    }

    pub fn locals(&self) -> Vec<Local> {
        self.variables.borrow().iter().map(|variable| variable.seen_from(self)).collect()
    }
}
