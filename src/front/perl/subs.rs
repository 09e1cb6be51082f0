//! Sub definitions: named, anonymous and lexical, with their prototypes, attributes and signatures.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::Parser;
use super::expressions::Level;
use super::tokens::Rule;
use crate::front::scopes::{Captures, Found, Function};
use crate::optree::context::{apply, in_scalar, in_void, returned_place};
use crate::optree::{Arity, Body, Detail, Flags, OpCode, OpRef, Parameter};
use crate::runtime::perl::{globs, methods, symbols};
use crate::runtime::{Features, Flow, Want};
use crate::value::{Code, Definition, Erased, Glob, Label, Str, Value};

/// A sub that has been read, whose function is still open.
struct Parsed {
    label: Label,
    /// Absent for a forward declaration.
    root: Option<OpRef>,
    /// Those that the interpreter does not handle itself.
    attributes: Vec<Str>,
}

impl Parser<'_> {
    fn finish_body(&mut self, label: Label, root: OpRef) -> (&'static Body, Vec<Value>) {
        let Function { slot_count, captures, captured_values, seeds, .. } = self.scopes.close_function();
        let body = Body {
            arena: self.build.arena,
            label: Rc::new(label),
            root: Cell::new(root),
            start: Cell::new(None),
            slot_count: Cell::new(slot_count),
            captures,
            seeds: RefCell::new(seeds),
            labels: RefCell::default(),
        };
        (self.keep(body), captured_values)
    }

    /// Closes a function that captures while it is compiled, and so is complete already.
    pub(super) fn finish_code(&mut self, label: Label, root: OpRef) -> Code {
        let (body, captures) = self.finish_body(label, root);
        let definition =
            Definition::Compiled { body: Erased::new(body, Some(self.arena.clone())), captures: captures.into() };
        Code::with(body.label.clone(), definition)
    }

    fn finish_closure(&mut self, label: Label, root: OpRef) -> OpRef {
        let (body, _) = self.finish_body(label, root);
        let closure = self.build.leaf(OpCode::AnonCode).detailed(Detail::Body(body));
        self.build.unary(OpCode::Reference, closure).flagged(Flags::WHOLE)
    }

    fn anonymous_label(&self) -> Label {
        Label::new(self.pragmas.package.name.clone(), "__ANON__".into())
    }

    /// Everything after the name. The function is left open.
    fn parse_sub(&mut self, label: Label, timing: Captures) -> Flow<Parsed> {
        self.scopes.open_function(timing);
        let (needed_scope, was_lvalue) = (self.needs_scope, self.in_lvalue_sub);
        let scope = self.open_scope();
        let mut sub = Parsed {
            label: Label { origin: Some((self.pragmas.file.clone(), self.line())), ..label },
            root: None,
            attributes: Vec::new(),
        };
        let mut statements = Vec::new();
        loop {
            let token = self.peek(Rule::want_sub_head)?;
            match token.rule {
                Rule::prototype if self.has_feature(Features::SIGNATURES) => {
                    self.move_to(token.start + 1);
                    statements = self.signature()?;
                }
                Rule::prototype => {
                    let prototype = self.in_parentheses();
                    self.check_prototype(&sub.label.name, &prototype)?;
                    sub.label.prototype = Some(prototype);
                }
                Rule::attribute => self.sub_attribute(&mut sub),
                Rule::open_block => break sub.root = Some(self.sub_body(statements, sub.label.is_lvalue)?),
                _ => break,
            }
        }
        self.close_scope(scope);
        (self.needs_scope, self.in_lvalue_sub) = (needed_scope, was_lvalue);
        Ok(sub)
    }

    /// What the next token has between its first parenthesis and its last.
    fn in_parentheses(&mut self) -> Str {
        let token = self.advance();
        let start = self.spelling(token).find('(').map_or(0, |at| at + 1);
        self.decode(&self.bytes(token)[start..token.end - token.start - 1])
    }

    fn sub_attribute(&mut self, sub: &mut Parsed) {
        let token = self.queue[0];
        match self.spelling(token) {
            "lvalue" => sub.label.is_lvalue = true,
            "method" => sub.label.is_method = true,
            spelling if spelling.starts_with("prototype(") => return sub.label.prototype = Some(self.in_parentheses()),
            _ => sub.attributes.push(self.text(token)),
        }
        self.advance();
    }

    fn sub_body(&mut self, mut statements: Vec<OpRef>, is_lvalue: bool) -> Flow<OpRef> {
        self.advance();
        self.in_lvalue_sub = is_lvalue;
        statements.extend(self.block_statements()?);
        let body = apply(self.sequence(OpCode::LineSeq, &statements), Want::Caller);
        Ok(self.build.op(OpCode::LeaveSub, &[if is_lvalue { returned_place(body) } else { body }]))
    }

    /// `PARAMETERS )`, as the ops that check and bind them.
    fn signature(&mut self) -> Flow<Vec<OpRef>> {
        self.build.site = self.new_site(self.line());
        let (mut arity, mut ops) = (Arity { required: 0, optional: 0, slurpy: None }, Vec::new());
        while self.accept(Rule::want_parameter, Rule::close_paren)?.is_none() {
            if self.accept(Rule::want_parameter, Rule::comma_op)?.is_none() {
                ops.extend([self.build.leaf(OpCode::NextState), self.parameter(&mut arity)?]);
            }
        }
        self.queue.clear();
        let check = self.build.leaf(OpCode::ArgCheck).detailed(Detail::Arity(self.keep(arity)));
        Ok([self.build.leaf(OpCode::NextState), check].into_iter().chain(ops).map(in_void).collect())
    }

    fn parameter(&mut self, arity: &mut Arity) -> Flow<OpRef> {
        let token = self.expect(Rule::want_parameter, Rule::parameter)?;
        let (name, has_default) = (self.declared_name(token), self.accept_waiting(Rule::assign_op).is_some());
        let default = if has_default { self.optional_operand(Level::Assign)? } else { None };
        let variable = (name.len() > 1).then(|| self.declare_my(&name)).transpose()?;
        self.scopes.introduce();
        let parameter = Detail::Parameter(self.keep(Parameter { index: arity.required + arity.optional, variable }));
        match (name.bytes()[0], arity.slurpy) {
            (b'$', Some(_)) => self.error_near("Slurpy parameter not last"),
            (_, Some(_)) => self.error_near("Multiple slurpy parameters not allowed"),
            (b'$', _) if has_default => arity.optional += 1,
            (b'$', _) if arity.optional > 0 => self.error_near("Mandatory parameter follows optional parameter"),
            (b'$', _) => arity.required += 1,
            _ if has_default => self.error_near("A slurpy parameter may not have a default value"),
            (sigil, _) => arity.slurpy = Some(sigil),
        }
        if has_default {
            // What follows the default was read as if it went on with the expression.
            self.queue.clear();
        }
        let default =
            default.map(|default| self.build.op(OpCode::ArgDefault, &[in_scalar(default)]).detailed(parameter));
        Ok(self.build.scalars(OpCode::ArgElement, default.as_slice()).detailed(parameter))
    }

    /// `sub ...` as an expression, after the keyword.
    pub(super) fn anonymous_sub(&mut self) -> Flow<OpRef> {
        let Parsed { label, root, attributes } = self.parse_sub(self.anonymous_label(), Captures::WhenCreated)?;
        let Some(root) = root else { return self.fatal("Illegal declaration of anonymous subroutine") };
        // perl dates a statement from the end of the last sub in it.
        self.build.site.line.set(self.line());
        let closure = self.finish_closure(label, root);
        if attributes.is_empty() { Ok(closure) } else { self.with_attributes(closure, attributes) }
    }

    /// A bare block as an anonymous sub, for a `&` in a prototype.
    pub(super) fn block_sub(&mut self) -> Flow<OpRef> {
        self.queue.clear();
        self.anonymous_sub()
    }

    /// A bare block as the `anoncode` op itself.
    pub(super) fn block_closure(&mut self) -> Flow<OpRef> {
        self.block_sub().map(|reference| reference.kid(0))
    }

    pub(super) fn named_sub(&mut self) -> Flow<Option<OpRef>> {
        self.advance();
        let name = self.advance();
        let name = self.text(name);
        if let Some(Found::Lexical(variable)) = self.scopes.find(self.host, &format!("&{name}").into()) {
            return self.define_lexical_sub(self.build.lexical(variable), name);
        }
        self.define_sub(&name).map(|()| None)
    }

    pub(super) fn define_sub(&mut self, name: &Str) -> Flow<()> {
        let glob = self.host.symbols.glob(name, &self.pragmas.package);
        let timing = if glob.name == *"BEGIN" { Captures::WhenCompiled } else { Captures::WhenDefined };
        let Parsed { label, root, attributes } =
            self.parse_sub(Label::new(glob.package.clone(), glob.name.clone()), timing)?;
        let Some(root) = root else {
            self.scopes.close_function();
            return self.declare_sub(&glob, label, attributes);
        };
        let constant = constant_result(&label, root);
        let mut code = self.finish_code(label, root);
        if self.schedule(&symbols::split_name(name).1, &code)? || !self.errors.is_empty() {
            return Ok(());
        }
        if let Some(value) = constant {
            code.definition.replace(Definition::Constant(value.clone()));
        }
        if let Some(old) = glob.code() {
            self.here(|host| globs::warn_of_redefinition(host, name, &old, &code))?;
            // References to a sub that was only declared must see its definition.
            if !old.is_defined() {
                old.definition.replace(code.definition.replace(Definition::Declared));
                old.relabel(|label| {
                    *label = Label { is_lvalue: label.is_lvalue || code.label().is_lvalue, ..(*code.label()).clone() }
                });
                code = old;
            }
        }
        self.host.symbols.set_code(&glob, Some(code.clone()));
        if attributes.is_empty() { Ok(()) } else { self.apply_attributes(code.into(), attributes) }
    }

    /// `sub NAME;`, with any prototype and attributes.
    fn declare_sub(&mut self, glob: &Glob, label: Label, attributes: Vec<Str>) -> Flow<()> {
        let (code, declared) = (self.host.symbols.declare(glob), Code::with(label.clone(), Definition::Declared));
        if label.prototype.is_some() {
            self.here(|host| globs::warn_of_redefinition(host, &glob.full_name(), &code, &declared))?;
        }
        if !code.is_defined() {
            code.relabel(|old| *old = Label { is_lvalue: old.is_lvalue || label.is_lvalue, ..label });
        }
        self.end_statement()?;
        if attributes.is_empty() { Ok(()) } else { self.apply_attributes(code.into(), attributes) }
    }

    /// Hands attributes to the `attributes` pragma, while compiling.
    pub(super) fn apply_attributes(&mut self, target: Value, attributes: Vec<Str>) -> Flow<()> {
        let package = if let Value::CodeRef(code) = &target {
            code.label().package.clone()
        } else {
            self.pragmas.package.name.clone()
        };
        let arguments: Vec<Value> =
            [package.into(), target].into_iter().chain(attributes.into_iter().map(Value::from)).collect();
        let outcome = self.here(|host| {
            host.require(&"attributes.pm".into())?;
            methods::call(host, &"attributes".into(), "import", &arguments, Want::Void)
        });
        outcome.map(drop).or_else(|unwind| self.begin_failed(unwind.into_exception()?))
    }

    /// An op that hands attributes to the pragma when it runs, and gives the reference that they apply to.
    pub(super) fn with_attributes(&mut self, reference: OpRef, attributes: Vec<Str>) -> Flow<OpRef> {
        self.here(|host| host.require(&"attributes.pm".into()))?;
        let arguments = [self.build.constant(&self.pragmas.package.name), reference].into_iter();
        let arguments =
            arguments.chain(attributes.into_iter().map(|attribute| self.build.constant(attribute))).collect();
        Ok(self.named_method_call(self.build.constant("attributes"), "_apply".into(), arguments))
    }

    /// `my sub NAME ...`, `state sub` or `our sub`. The first two are a variable that holds a closure.
    pub(super) fn lexical_sub(&mut self) -> Flow<Option<OpRef>> {
        let [declarator, _, name] = [self.advance(), self.advance(), self.advance()];
        let (name, sigil_name) = (self.text(name), Str::from(format!("&{}", self.text(name))));
        if self.spelling(declarator) == "our" {
            self.declare_our(&sigil_name)?;
            return self.define_sub(&name).map(|()| None);
        }
        let is_state = self.spelling(declarator) == "state";
        let variable = if is_state { self.scopes.declare_state(&sigil_name) } else { self.scopes.declare(&sigil_name) };
        let stand_in = Code::with(self.anonymous_label(), Definition::Declared);
        let pending = self.scopes.attach_sub(stand_in.clone());
        self.needs_scope = true;
        let definition = self.define_lexical_sub(self.build.lexical(variable), name)?;
        if let Some(Detail::Body(body)) = definition.map(|assignment| assignment.kid(0).kid(0).detail.get()) {
            stand_in.relabel(|label| *label = (*body.label).clone());
        }
        self.scopes.introduce_one(pending);
        Ok(definition
            .map(|assignment| if is_state { self.once(assignment, self.build.lexical(variable)) } else { assignment }))
    }

    fn define_lexical_sub(&mut self, variable: OpRef, name: Str) -> Flow<Option<OpRef>> {
        let Parsed { label, root, .. } =
            self.parse_sub(Label { name, is_lexical: true, ..self.anonymous_label() }, Captures::WhenCreated)?;
        let Some(root) = root else {
            self.scopes.close_function();
            return self.end_statement().map(|()| None);
        };
        let closure = self.finish_closure(label, root);
        self.assignment(variable, closure).map(Some)
    }
}

/// The value of `sub NAME () { CONSTANT }`.
fn constant_result(label: &Label, root: OpRef) -> Option<&'static Value> {
    let (Some(prototype), [_, result]) = (&label.prototype, root.kid(0).kids()) else { return None };
    result.constant().filter(|_| prototype.is_empty() && result.is(OpCode::Const))
}
