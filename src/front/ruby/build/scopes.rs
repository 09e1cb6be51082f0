//! Scopes, their parameters, and the definitions that open them.

use crate::optree::Tree;
use crate::optree::ruby::DeferredMethod;

use std::cell::Cell;

use super::{Built, Generator, OpenScope};
use crate::front::ruby::Parsed;
use crate::front::ruby::locals::{BLOCK, LAST_LINE, LAST_MATCH, Naming, Table, Variable};
use crate::front::ruby::nodes::{Code, Excerpt, Kind, Node};
use crate::optree::ruby::SINGLETON_CLASS;
use crate::optree::ruby::{Scope, ScopeKind};
use crate::optree::{Body, Detail, OpCode, OpRef};
use crate::runtime::ruby::{ParameterKind, Signature};
use crate::value::ruby::{Symbol, sym};

#[derive(Clone, Copy)]
enum BodyKind {
    Class,
    Module,
}

impl OpenScope {
    pub(super) fn new(table: &'static Table, name: Symbol, block_depth: u32) -> OpenScope {
        let slot_count = table.first_slot() + table.variables.borrow().len() as u32;
        let (inner, loops, retry, redo) = Default::default();
        OpenScope { table, name, block_depth, next_temporary: slot_count, slot_count, inner, loops, retry, redo }
    }
}

fn signature_of(code: Code, is_built_in: bool) -> Signature {
    let mut signature = Signature::default();
    for parameter in code.parameters {
        let (kind, name) = match parameter.kind {
            Kind::RequiredParameter { name, .. } => (ParameterKind::Required, Some(name)),
            Kind::OptionalParameter { name, .. } => (ParameterKind::Optional, Some(name)),
            Kind::RestParameter { name } => (ParameterKind::Rest, Some(name)),
            Kind::RequiredKeywordParameter { name } => (ParameterKind::RequiredKeyword, Some(name)),
            Kind::OptionalKeywordParameter { name, .. } => (ParameterKind::OptionalKeyword, Some(name)),
            Kind::KeywordRestParameter { name } => (ParameterKind::KeywordRest, Some(name)),
            Kind::NoKeywordsParameter => (ParameterKind::NoKeywords, None),
            Kind::BlockParameter { name } => (ParameterKind::Block, Some(name)),
            // The keywords of `...` stay at the end of its other arguments, marked as keywords.
            Kind::ForwardingParameter => {
                signature.forwards_keywords.set(true);
                signature.listed.push((ParameterKind::KeywordRest, Some(sym!("**"))));
                continue;
            }
            _ => continue,
        };
        signature
            .add(kind, if code.table.naming.get() == Naming::It { None } else { name.map(|variable| variable.name) });
    }
    let named = signature.fewest() + signature.optional;
    let ends_in_comma = code.parameters.last().is_some_and(|last| matches!(last.kind, Kind::ImplicitRest));
    let takes_parts = match code.parameters {
        [only] if let Kind::RequiredParameter { pattern: Some(pattern), .. } = only.kind => {
            matches!(pattern.kind, Kind::MultiTarget { .. })
        }
        _ => false,
    };
    signature.spreads = named > 1 || named == 1 && (signature.has_rest || ends_in_comma);
    signature.gathers = named == 1
        && !signature.spreads
        && (is_built_in || takes_parts && code.table.naming.get() == Naming::Transparent);
    signature.notes_gathering = is_built_in && code.table.own(sym!("several")).is_some();
    let is_exact = named == signature.required && !signature.has_rest && !signature.takes_keywords();
    signature.exact = if is_exact { named } else { Signature::INEXACT };
    signature
}

impl Generator {
    pub(super) fn scope_from(&mut self, code: Code, name: Symbol, block_depth: u32) -> Parsed<&'static Scope> {
        let table = code.table;
        let around = std::mem::replace(&mut self.scope, OpenScope::new(table, name, block_depth));
        // The outermost scope is built in order to run.
        let may_never_run =
            matches!(table.kind, ScopeKind::Method | ScopeKind::Block) && !std::ptr::eq(around.table, table);
        let outer_ops = self.ops.ops;
        self.ops.ops = if may_never_run { self.draft } else { self.ops.arena };
        let named_block = code
            .parameters
            .last()
            .and_then(|last| if let Kind::BlockParameter { name } = last.kind { Some(name) } else { None });
        let own_block = if table.kind == ScopeKind::Method { table.own(Symbol::new(BLOCK)) } else { None };
        let mut steps = Vec::from_iter(named_block.and_then(|named| self.block_prologue(named, own_block)));
        for parameter in code.parameters {
            steps.extend(self.prologue(parameter)?);
        }
        let body = self.value(code.body)?;
        steps.push(self.scope.redo.map_or(body, |redo| self.labelled(redo, body)));
        let root = self.ops.unary(OpCode::LeaveFrame, self.sequence(&steps));
        let OpenScope { slot_count, inner, .. } = std::mem::replace(&mut self.scope, around);
        let arena = self.ops.arena;
        let tree = if may_never_run { self.packer.pack(root, arena) } else { Tree::unpacked(root, arena) };
        self.ops.ops = outer_ops;
        Ok(self.keep(Scope {
            body: Body::new(arena, self.label.clone(), tree, slot_count),
            owner: self.owner.clone(),
            kind: table.kind,
            name,
            site: root.site.get(),
            block_depth,
            signature: signature_of(code, self.is_built_in),
            locals: table.locals(),
            block_slot: own_block.or(named_block).map(Variable::slot),
            special_variables: [LAST_MATCH, LAST_LINE].map(|name| {
                table.find(Symbol::new(name)).map(|variable| (variable.seen_from(table).level, variable.slot()))
            }),
            inner,
            is_built_in: self.is_built_in,
            depth: Cell::new(0),
            frame_size: Cell::new(Scope::UNPREPARED),
        }))
    }

    /// `&name` starts as the method's block. If it is ever assigned to, it is an ordinary local, and needs a proc.
    fn block_prologue(&self, named: &Variable, own: Option<&Variable>) -> Option<OpRef> {
        let block = self.get_local(self.local(own.unwrap_or(named)));
        let value = if named.is_ever_written() { self.support("capture", &[block]) } else { own.map(|_| block)? };
        Some(self.set_local(self.local(named), value))
    }

    fn prologue(&mut self, parameter: Node) -> Parsed<Option<OpRef>> {
        Ok(Some(match parameter.kind {
            Kind::OptionalParameter { name, value } | Kind::OptionalKeywordParameter { name, value } => {
                let is_missing =
                    self.ops.leaf(OpCode::CheckMissing).detailed(Detail::Local(self.keep(self.local(name))));
                let default = self.value(value)?;
                self.ops.logical(OpCode::And, is_missing, self.set_local(self.local(name), default))
            }
            Kind::RequiredParameter { name, pattern: Some(pattern) } => {
                self.assign_to(pattern, self.get_local(self.local(name)))?
            }
            _ => return Ok(None),
        }))
    }

    /// Builds a scope that is written in the current one, and returns its index there.
    pub(super) fn inner_scope(&mut self, code: Code, name: Symbol, block_depth: u32) -> Parsed<u32> {
        let scope = self.scope_from(code, name, block_depth)?;
        self.scope.inner.push(scope);
        Ok(self.scope.inner.len() as u32 - 1)
    }

    fn defining(&mut self, op: OpCode, operands: &[OpRef], code: Code, name: Symbol) -> Built {
        let index = self.inner_scope(code, name, 0)?;
        Ok(self.ops.scalars(op, operands).detailed(Detail::Scope(self.scope.inner[index as usize])))
    }

    fn deferring(&mut self, operands: &[OpRef], excerpt: &Excerpt, name: Symbol) -> Built {
        excerpt.patterns.iter().try_for_each(|pattern| self.check_pattern(pattern))?;

        let method: Box<dyn std::any::Any> = Box::new(DeferredMethod {
            name,
            text: excerpt.text.clone(),
            offset: self.offset + excerpt.start,
            site: self.site_of(excerpt.line),
            span: self.ops.span,
            label: self.label.clone(),
            encoding: self.encoding,
            freezes_strings: self.freezes_strings,
            is_built_in: self.is_built_in,
            arena: self.ops.arena,
            owner: self.owner.clone(),
            scope: Cell::new(None),
        });
        Ok(self.ops.scalars(OpCode::DefineMethod, operands).detailed(Detail::Compiled(self.keep(method))))
    }

    /// `class` or `module`. The support module gets where it is, its name, and any superclass.
    fn opening(&mut self, keyword: BodyKind, path: Node, superclass: Option<Node>, code: Code) -> Built {
        let (home, name) = self.constant_home(path)?;
        let mut arguments = vec![home, self.ops.constant(name)];
        arguments.extend(superclass.map(|superclass| self.value(superclass)).transpose()?);
        let (module, label) = match keyword {
            BodyKind::Class => (self.support("open_class", &arguments), format!("<class:{name}>")),
            BodyKind::Module => (self.support("open_module", &arguments), format!("<module:{name}>")),
        };
        self.defining(OpCode::DefineClass, &[module], code, Symbol::new(&label))
    }

    pub(super) fn definition(&mut self, node: Node) -> Built {
        match node.kind {
            Kind::Def { receiver, name, code } => {
                let object = receiver.map(|receiver| self.value(receiver)).transpose()?;
                match code.excerpt {
                    Some(excerpt) => self.deferring(object.as_slice(), excerpt, name),
                    None => self.defining(OpCode::DefineMethod, object.as_slice(), code, name),
                }
            }
            Kind::Class { constant_path, superclass, code } => {
                self.opening(BodyKind::Class, constant_path, superclass, code)
            }
            Kind::Module { constant_path, code } => self.opening(BodyKind::Module, constant_path, None, code),
            Kind::SingletonClass { expression, code } => {
                let singleton = self.value(expression).map(|object| self.support("singleton_of", &[object]))?;
                self.defining(OpCode::DefineClass, &[singleton], code, Symbol::new(SINGLETON_CLASS))
            }
            Kind::AliasMethod { new_name, old_name } => {
                let arguments = [self.self_object(), self.value(new_name)?, self.value(old_name)?];
                Ok(self.support("alias", &arguments))
            }
            Kind::AliasGlobalVariable { new_name, old_name } => {
                Ok(self.support("alias_global", &[self.ops.constant(new_name), self.ops.constant(old_name)]))
            }
            Kind::Undef { names } => {
                let names = self.array(names)?;
                Ok(self.support("undef", &[self.self_object(), names]))
            }
            _ => self.fail("expected a definition"),
        }
    }
}
