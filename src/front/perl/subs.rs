//! Sub definitions: named and anonymous, with their prototypes.

use crate::optree::Capture;
use crate::optree::perl::mask;
use crate::optree::{SourceKind, Span};
use crate::runtime::Site;
use crate::runtime::perl::declarations::{Declaration, Declarations, Declared};
use std::cell::RefCell;
use std::rc::Rc;

use super::Parser;
use super::tokens::{Rule, Token};
use crate::front::scopes::{Captures, Found, Function};
use crate::optree::context::{apply, returned_place};
use crate::optree::{Body, Detail, Flags, OpCode, OpRef};
use crate::optree::{Folded, Instruction, Operand};
use crate::runtime::perl::debugger::SubCount;
use crate::runtime::perl::warnings::Category;
use crate::runtime::perl::{globs, phases, symbols};
use crate::runtime::{Features, Flow, Want};
use crate::value::{Code, Definition, Glob, Label, Str, Value};

/// The keyword that declares a sub.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SubKind {
    Sub,
    Method,
}

impl SubKind {
    pub fn label(self, label: Label) -> Label {
        Label { takes_instance: self == SubKind::Method, ..label }
    }
}

/// A sub that has been read, whose function is still open.
pub struct Parsed {
    pub label: Label,
    /// Absent for a forward declaration.
    pub root: Option<OpRef>,
    /// Those that the interpreter does not handle itself.
    pub attributes: Vec<Str>,
    pub has_prototype_attribute: bool,
}

impl Parser<'_> {
    pub(super) fn finish_body(&mut self, label: Label, root: OpRef) -> (&'static Body, Vec<Value>) {
        let root = if mask::is_in_force() { self.unless_masked(root) } else { root };
        let (arena, owner) = (self.arenas.current(), Rc::downgrade(self.arenas.owner()));
        let is_listed = label.name == *"BEGIN" && self.notes_declarations();
        let root = if is_listed { self.arenas.lasting_tree(root) } else { self.arenas.tree(root) };
        let Function { slot_count, captures, captured_values, seeds, enclosure, .. } = self.close_function();
        self.host.extension::<SubCount>().0 += u64::from(label.origin.is_some());
        let body = Body::new(arena, Rc::new(label), root, slot_count);
        let body = Body { owner, captures, seeds: RefCell::new(seeds), ..body };
        // A format knows the body around it by its address, even after that has run.
        let body = self.arenas.lasting().keep(body);
        enclosure.inspect(|enclosure| _ = enclosure.set(body));
        (body, captured_values)
    }

    /// A sub is defined before its unit is known to have failed, so one with a masked op gets an empty body.
    fn unless_masked(&mut self, root: OpRef) -> OpRef {
        match mask::trap_in(root) {
            Some(mask::Trap { description, line }) => {
                self.errors
                    .push(format!("'{description}' trapped by operation mask at {} line {line}.\n", self.pragmas.file));
            }
            None if self.errors.is_empty() => return root,
            None => {}
        }
        self.build.op(OpCode::LeaveSub, &[self.sequence(OpCode::LineSeq, &[])])
    }

    /// Closes a function that captures while it is compiled, and so is complete already.
    pub(super) fn finish_code(&mut self, label: Label, root: OpRef) -> Code {
        let start = root.span.get().start;
        let (body, captures) = self.finish_body(label, root);
        let definition = Definition::Compiled { body: body.erased(), captures: captures.into() };
        let code = Code::with(body.label.clone(), definition);
        if body.label.name != *"__ANON__" {
            self.note_declaration(start, || Declared::Code(code.clone()));
        }
        code
    }

    fn notes_declarations(&mut self) -> bool {
        self.kind == SourceKind::Program && self.host.extension::<Declarations>().0.is_some()
    }

    /// Tells any tool that lists the program of something that will leave no op in it.
    pub(super) fn note_declaration(&mut self, position: u32, what: impl FnOnce() -> Declared) {
        if self.notes_declarations() {
            let site = Site { line: self.build.site.line.clone(), pragmas: self.pragmas.clone() };
            self.host.extension::<Declarations>().0.get_or_insert_default().push(Declaration {
                position,
                site,
                what: what(),
            });
        }
    }

    pub(super) fn finish_closure(&mut self, label: Label, root: OpRef) -> OpRef {
        let (body, _) = self.finish_body(label, root);
        let closure = self.build.leaf(OpCode::AnonCode).detailed(Detail::Body(body));
        self.build.unary(OpCode::Reference, closure).flagged(Flags::WHOLE)
    }

    pub(super) fn anonymous_label(&self) -> Label {
        Label::new(self.pragmas.package.name.clone(), "__ANON__".into())
    }

    /// Everything after the name. The function is left open.
    pub(super) fn parse_sub(&mut self, label: Label, timing: Captures) -> Flow<Parsed> {
        self.parse_function(label, timing, Self::sub_head_and_body)
    }

    /// Opens a function, has `parse` read it, and reports what is wrong with it.
    pub(super) fn parse_function(
        &mut self,
        label: Label,
        timing: Captures,
        parse: impl FnOnce(&mut Self, &mut Parsed) -> Flow<()>,
    ) -> Flow<Parsed> {
        self.open_sub(timing);
        self.scopes.function().has_arguments = label.is_lexical || !phases::is_block_name(&label.name);
        let (needed_scope, was_lvalue) = (self.needs_scope, self.in_lvalue_sub);
        let scope = self.open_scope();
        let mut sub = Parsed {
            label: Label { origin: Some((self.pragmas.file.clone(), self.line())), ..label },
            root: None,
            attributes: Vec::new(),
            has_prototype_attribute: false,
        };
        let start = self.source.after_space();
        let (outer_calls, first_bareword) = (std::mem::take(&mut self.early_calls), self.barewords.len());
        let first_list_op = self.list_ops.len();
        parse(self, &mut sub)?;
        self.report_scalar_contexts(first_list_op, Want::Caller)?;
        self.check_barewords(first_bareword);
        if let Some(root) = sub.root {
            root.span.set(Span { start: (self.source.offset + start) as u32, ..root.span.get() });
        }
        self.close_scope(scope);
        (self.needs_scope, self.in_lvalue_sub) = (needed_scope, was_lvalue);
        let own_calls = std::mem::replace(&mut self.early_calls, outer_calls);
        self.report_early_recursion(own_calls, &sub.label)?;
        Ok(sub)
    }

    /// A prototype or a signature, attributes, and then the block unless this is only a declaration.
    fn sub_head_and_body(&mut self, sub: &mut Parsed) -> Flow<()> {
        let (mut statements, has_signatures) =
            (Vec::new(), sub.label.takes_instance || self.has_feature(Features::SIGNATURES));
        if sub.label.takes_instance {
            self.open_method()?;
        }
        loop {
            let token = self.peek(Rule::want_sub_head)?;
            match token.rule {
                Rule::prototype if !statements.is_empty() => return self.syntax_error(),
                Rule::prototype if !has_signatures && (sub.label.prototype.is_some() || sub.label.is_method) => {
                    return self.syntax_error();
                }
                Rule::prototype if has_signatures => {
                    self.move_to(token.start + 1);
                    (self.last_start, self.in_lvalue_sub) = (token.start, sub.label.is_lvalue);
                    statements = self.signature()?;
                }
                Rule::prototype => {
                    let prototype = self.in_parentheses();
                    let name = if sub.label.name == *"__ANON__" { "?".into() } else { sub.label.full_name() };
                    self.check_prototype(&name, &prototype)?;
                    sub.label.prototype = Some(prototype);
                }
                Rule::attribute if !statements.is_empty() => {
                    return self.fatal("Subroutine attributes must come before the signature");
                }
                Rule::attribute => self.sub_attribute(sub)?,
                Rule::no_attributes => _ = self.advance(),
                Rule::open_block => {
                    sub.label.origin.iter_mut().for_each(|(_, line)| *line = self.source.line_at(token.start));
                    break sub.root = Some(self.sub_body(statements, sub.label.is_lvalue)?);
                }
                _ => break,
            }
        }
        Ok(())
    }

    /// What the next token has between its first parenthesis and its last.
    pub(super) fn in_parentheses(&mut self) -> Str {
        let token = self.advance();
        let start = self.spelling(token).find('(').map_or(0, |at| at + 1);
        self.decode(&self.bytes(token)[start..token.end - token.start - 1])
    }

    fn sub_body(&mut self, mut statements: Vec<OpRef>, is_lvalue: bool) -> Flow<OpRef> {
        self.advance();
        self.in_lvalue_sub = is_lvalue;
        let (has_signature, own) = (!statements.is_empty(), self.block_statements()?);
        if has_signature {
            own.iter().try_for_each(|statement| self.check_arguments_unused(statement, statement))?;
        }
        statements.splice(..0, self.method_start());
        statements.extend(own);
        let body = apply(self.sequence(OpCode::LineSeq, &statements), Want::Caller);
        Ok(self.build.op(OpCode::LeaveSub, &[if is_lvalue { returned_place(body) } else { body }]))
    }

    /// `sub ...` as an expression, after the keyword.
    pub(super) fn anonymous_sub(&mut self, kind: SubKind) -> Flow<OpRef> {
        let Parsed { mut label, root, attributes, .. } =
            self.parse_sub(kind.label(self.anonymous_label()), Captures::WhenCreated)?;
        label.name = self.anonymous_name();
        self.announce_sub(&label)?;
        let Some(root) = root else { return self.fatal("Illegal declaration of anonymous subroutine") };
        self.reset_statement_line();
        let is_closure = self.scopes.function().is_closure();
        let closure = self.finish_closure(label, root);
        // `:const` calls each closure as it is made.
        if attributes.iter().any(|attribute| *attribute == *"const") {
            return self.with_attributes(closure, self.pragmas.package.name.clone(), attributes);
        }
        if !attributes.is_empty() {
            return self.attributed_closure(closure, is_closure, attributes);
        }
        if !is_closure {
            let keeper = self.scopes.declare_closure_cache();
            let folded = Folded { operand: Operand::lexical(keeper), ..Folded::NONE };
            closure.kid(0).lowered(Instruction::Generic(self.keep(folded)));
        }
        Ok(closure)
    }

    /// A handler sees the attributes once, while compiling. It gets the sub itself if there will be only one, and
    /// otherwise a stand-in for the closures that cannot be called.
    fn attributed_closure(&mut self, closure: OpRef, is_closure: bool, attributes: Vec<Str>) -> Flow<OpRef> {
        let Detail::Body(body) = closure.kid(0).detail.get() else { return Ok(closure) };
        let captures = body.captures.iter().map(|_| Capture::fresh(b'$')).collect();
        let definition =
            if is_closure { Definition::Declared } else { Definition::Compiled { body: body.erased(), captures } };
        let code = Code::with(body.label.clone(), definition);
        self.apply_attributes(code.clone(), attributes)?;
        Ok(if is_closure { closure } else { self.build.constant(code) })
    }

    /// A bare block as an anonymous sub, for a `&` in a prototype.
    pub(super) fn block_sub(&mut self) -> Flow<OpRef> {
        self.queue.clear();
        self.anonymous_sub(SubKind::Sub)
    }

    /// A bare block as the `anoncode` op itself.
    pub(super) fn block_closure(&mut self) -> Flow<OpRef> {
        self.block_sub().map(|reference| reference.kid(0))
    }

    pub(super) fn named_sub(&mut self) -> Flow<()> {
        self.advance();
        let token = self.advance();
        let name = self.text(token);
        match self.find_declared(b'&', &name) {
            Some(Found::Lexical(variable))
                if self.scopes.is_of_outer_function(&variable.name)
                    && self.scopes.settled_variable(variable).is_none_or(|cell| !cell.raw().is_defined()) =>
            {
                self.define_outer_sub(variable, name)
            }
            Some(Found::Lexical(variable)) => self.define_lexical_sub(variable, self.lexical_label(name)),
            Some(Found::Global(glob)) => self.define_sub(&glob.full_name(), SubKind::Sub),
            None => self.define_sub(&name, SubKind::Sub),
        }
    }

    /// The name under which a lexical sub is declared.
    pub(super) fn sub_name(&self, token: Token) -> Str {
        let mut name = Str::from("&");
        name.push(&self.text(token));
        name
    }

    pub(super) fn define_sub(&mut self, name: &Str, kind: SubKind) -> Flow<()> {
        // After an error nothing is declared.
        let glob = if self.errors.is_empty() {
            self.host.symbols.glob(name, &self.pragmas.package)
        } else {
            Glob::named(self.pragmas.package.name.clone(), name.clone())
        };
        let timing = if glob.name == *"BEGIN" { Captures::WhenCompiled } else { Captures::WhenDefined };
        let mut label = kind.label(Label::new(glob.package.clone(), glob.name.clone()));
        if let Some(declared) = glob.code().filter(|code| !code.is_defined()).map(|code| code.label()) {
            (label.is_lvalue, label.is_method) = (declared.is_lvalue, declared.is_method);
        }
        let outer_begin_blocks = self.open_begin_blocks;
        self.open_begin_blocks += usize::from(glob.name == *"BEGIN");
        let outer_literals = self.arenas.literals.replace(Default::default());
        let Parsed { label, root, attributes, .. } = self.parse_sub(label, timing)?;
        self.open_begin_blocks = outer_begin_blocks;
        let Some(root) = root else {
            self.close_function();
            self.arenas.literals = outer_literals;
            return self.declare_sub(&glob, label, attributes);
        };

        let mut code = self.finish_code(label, root);
        self.arenas.literals = outer_literals;
        if self.schedule(&symbols::split_name(name).1, &code)? || !self.errors.is_empty() {
            return Ok(());
        }
        let body =
            if let Definition::Compiled { body, .. } = &*code.definition.borrow() { body.get::<Body>() } else { None };
        if let Some(value) = body.and_then(Body::constant_result).cloned() {
            code.definition.replace(Definition::Constant(value));
        }
        if let Some(old) = glob.code() {
            let line = code.label().origin.as_ref().map_or(self.line(), |(_, line)| *line);
            self.at(self.new_site(line), |host| globs::warn_of_redefinition(host, &glob, name, &old, &code))?;

            // References to a sub that was only declared must see its definition.
            if !old.is_defined() {
                old.define_as(&code);
                code = old;
            }
        }
        self.host.symbols.set_code(&glob, Some(code.clone()));
        self.announce_sub(&code.label())?;
        if attributes.is_empty() { Ok(()) } else { self.apply_attributes(code, attributes) }
    }

    /// `sub NAME;`, with any prototype and attributes.
    fn declare_sub(&mut self, glob: &Glob, label: Label, attributes: Vec<Str>) -> Flow<()> {
        if !self.source.upcoming().starts_with([';', '}']) && !self.source.upcoming().is_empty() {
            return self.fatal(format_args!("Illegal declaration of subroutine {}", label.full_name()));
        }
        let (code, declared) = (self.host.symbols.declare(glob), Code::with(label.clone(), Definition::Declared));
        self.note_declaration(self.build.span.start, || Declared::Code(declared.clone()));
        if label.prototype.is_some() {
            self.here(|host| globs::warn_of_prototype(host, &glob.full_name(), &code, &declared))?;
        }
        if !code.is_defined() {
            code.relabel(|old| *old = label);
        } else {
            code.relabel(|old| old.is_method |= label.is_method);
            if label.is_lvalue && !code.label().is_lvalue {
                self.warn(Category::Misc, "lvalue attribute ignored after the subroutine has been defined")?;
            }
        }
        self.end_statement()?;
        if attributes.is_empty() { Ok(()) } else { self.apply_attributes(code, attributes) }
    }
}
