//! `class`, `field`, `method` and `ADJUST`.
//!
//! A method is a sub that starts with `methstart`. So is each `ADJUST` block, and each field's initializer.

use crate::runtime::perl::declarations::{Attribute, Declarations, Declared};
use std::rc::Rc;

use super::Parser;
use super::subs::SubKind;
use super::tokens::{Rule, Token};
use crate::front::scopes::{Captures, Found};
use crate::optree::context::{apply, in_void};
use crate::optree::{Detail, Member, OpCode, OpRef};
use crate::runtime::perl::classes::{self, DefaultWhen, Field, Initializer, Layout};
use crate::runtime::perl::methods;
use crate::runtime::perl::warnings::Category;
use crate::runtime::{Flow, Want};
use crate::value::{Class, Label, Str};

/// The field that `__CLASS__` reads.
const CLASS_NAME: &str = "$<class>";

impl Parser<'_> {
    /// `class NAME VERSION ATTRIBUTES`, and then a block or the end of the statement.
    pub(super) fn class_statement(&mut self, label: Option<&Str>) -> Flow<Option<OpRef>> {
        self.class_keyword()?;
        let name = self.expect(Rule::want_class, Rule::name)?;
        let (class, noted) = self.capturing_declarations(|parser| parser.package_with_version(name))?;
        let version = if let [Declared::Version { version, .. }] = &noted[..] { Some(version.clone()) } else { None };
        if classes::layout_of(&class).is_some() {
            return self.fatal(format_args!("Cannot reopen existing class \"{}\"", class.name));
        }
        if !methods::parents(self.host, &class).is_empty() {
            return self.fatal(format_args!("Cannot create class {} as it already has a non-empty @ISA", class.name));
        }
        let attributes = self.waiting_attributes();
        let parent = self.capturing_declarations(|parser| parser.parent_class(&attributes))?.0;
        classes::declare(self.host, &class, parent.as_deref());
        self.enter_package(label, class.clone(), |parser| {
            parser.scopes.declare_field(&CLASS_NAME.into(), class.clone(), Member::ClassName);
            parser.scopes.introduce();
            parser.open_classes.push((parser.scopes.block_depth(), class));
            parser.note_declaration(parser.last_start as u32, || Declared::Class { version, attributes });
        })
    }

    /// Removes the declarations that `parse` records, and returns them. Deparse lists them with the class or the field.
    fn capturing_declarations<T>(&mut self, parse: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<(T, Vec<Declared>)> {
        let before = self.host.extension::<Declarations>().0.as_ref().map_or(0, Vec::len);
        let parsed = parse(self)?;
        let noted =
            self.host.extension::<Declarations>().0.iter_mut().flat_map(|all| all.drain(before.min(all.len())..));
        Ok((parsed, noted.map(|declaration| declaration.what).collect()))
    }

    /// Takes one of the feature's keywords, and leaves what follows to be read afresh.
    fn class_keyword(&mut self) -> Flow<()> {
        let keyword = self.advance();
        self.move_to(keyword.end);
        self.warn_of_class_feature(&self.text(keyword).to_string())
    }

    fn warn_of_class_feature(&mut self, keyword: &str) -> Flow<()> {
        self.warn(Category::ExperimentalClass, format_args!("{keyword} is experimental"))
    }

    /// Ends the classes that were declared in `depth` blocks or more.
    pub(super) fn complete_classes(&mut self, depth: usize) {
        while let Some((_, class)) = self.open_classes.pop_if(|(own, _)| *own >= depth) {
            classes::layout_of(&class).inspect(|layout| layout.is_complete.set(true));
        }
    }

    fn waiting_attributes(&mut self) -> Vec<Attribute> {
        self.accept_waiting(Rule::no_attributes);
        let mut attributes = Vec::new();
        while let Some(token) = self.queue.front().copied().filter(|token| token.rule == Rule::attribute) {
            attributes.push(match self.spelling(token).split_once('(') {
                Some((name, _)) => (name.to_owned(), Some(self.in_parentheses())),
                None => {
                    self.advance();
                    (self.spelling(token).to_owned(), None)
                }
            });
        }
        let trimmed = |value: Str| self.decode(value.bytes().trim_ascii());
        attributes.into_iter().map(|(name, value)| (name, value.map(trimmed))).collect()
    }

    fn parent_class(&mut self, attributes: &[Attribute]) -> Flow<Option<Rc<Layout>>> {
        let mut parent = None;
        for attribute in attributes {
            match (attribute.0.as_str(), &attribute.1) {
                ("isa", _) if parent.is_some() => {
                    return self.fatal("Class already has a superclass, cannot add another");
                }
                ("isa", Some(value)) => parent = Some(self.superclass(&value.to_string())?),
                ("isa", None) => return self.fatal("Class attribute isa requires a value"),
                (name, _) => return self.fatal(format_args!("Unrecognized class attribute {name}")),
            }
        }
        Ok(parent)
    }

    /// The class in `:isa(NAME VERSION)`, which is loaded if need be.
    fn superclass(&mut self, text: &str) -> Flow<Rc<Layout>> {
        let mut words = text.split_whitespace();
        let (name, version) = (Str::from(words.next().unwrap_or_default()), words.next());
        if let Some(rest) = words.next() {
            return self.fatal(format_args!("Unexpected characters while parsing class :isa attribute: {rest}"));
        }
        let find = |parser: &mut Self| classes::layout_of(&parser.host.symbols.find_class(&name)?);
        if find(self).is_none() {
            let file = self.build.constant(super::modules::module_file(&name));
            self.scopes.open_function(Captures::WhenCompiled);
            self.run_as_begin(&[self.build.unary(OpCode::Require, file)])?;
        }
        let Some(layout) = find(self) else {
            return self.fatal(format_args!("Class :isa attribute requires a class but \"{name}\" is not one"));
        };
        if let Some(version) = version {
            self.here(|host| methods::call(host, &(&name).into(), "VERSION", &[version.into()], Want::Void))?;
        }
        if !layout.is_complete.get() {
            self.complete_classes(self.scopes.block_depth());
        }
        if !layout.is_complete.get() {
            return self.fatal(format_args!("Cannot inherit from incomplete class \"{name}\""));
        }
        Ok(layout)
    }

    /// The class that a keyword is in. Only a method can be added to one that is complete.
    fn current_class(&mut self, keyword: &str) -> Flow<(Class, Rc<Layout>)> {
        let class = self.pragmas.package.clone();
        match classes::layout_of(&class) {
            Some(layout) if keyword == "method" || !layout.is_complete.get() => Ok((class, layout)),
            _ => self.fatal(format_args!("Cannot '{keyword}' outside of a 'class'")),
        }
    }

    /// `field VARIABLE ATTRIBUTES = DEFAULT;`
    pub(super) fn field_statement(&mut self) -> Flow<()> {
        self.class_keyword()?;
        let (class, layout) = self.current_class("field")?;
        let token = self.expect(Rule::want_term, Rule::variable)?;
        let name = self.declared_name(token);
        if !matches!(name.bytes(), [b'$' | b'@' | b'%', ..]) {
            return self.syntax_error();
        }
        self.check_lexical_name("field", &name)?;
        self.resume(Rule::want_attributes)?;
        let attributes = self.waiting_attributes();
        let parameter = self.field_parameter(&layout, &name, &attributes)?;
        let default = self.accept(Rule::want_operator, Rule::assign_op)?;
        let default = default.map(|operator| self.field_default(operator, name.bytes()[0])).transpose()?;
        self.end_statement()?;
        // Code that ran meanwhile may have ended the class, and be constructing an instance.
        self.current_class("field")?;
        let index = layout.fields.borrow().len() as u32;
        let field = Rc::new(Field { sigil: name.bytes()[0], parameter, default });
        layout.fields.borrow_mut().push(field.clone());
        self.note_declaration(token.start as u32, || Declared::Field {
            name: name.clone(),
            attributes: attributes.clone(),
            field,
        });
        self.scopes.declare_field(&name, class, Member::Field(index));
        self.scopes.introduce();
        let define = |parser: &mut Self| {
            attributes.into_iter().try_for_each(|attribute| parser.define_accessor(&name, attribute))
        };
        self.capturing_declarations(define).map(drop)
    }

    fn field_parameter(&mut self, layout: &Layout, field: &Str, attributes: &[Attribute]) -> Flow<Option<Str>> {
        let mut names = attributes.iter().filter(|(name, _)| name == "param").map(|(_, value)| value.clone());
        let Some(name) = names.next().map(|name| name.unwrap_or_else(|| field.slice(1..field.len()))) else {
            return Ok(None);
        };
        if field.bytes()[0] != b'$' {
            self.fatal("Only scalar fields can take a :param attribute")
        } else if names.next().is_some() {
            self.fatal("Field already has a parameter name, cannot add another")
        } else if layout.fields.borrow().iter().any(|other| other.parameter.as_ref() == Some(&name)) {
            self.fatal(format_args!(
                "Cannot assign :param({name}) to field {field} because that name is already in use"
            ))
        } else {
            Ok(Some(name))
        }
    }

    fn field_default(&mut self, operator: Token, sigil: u8) -> Flow<(DefaultWhen, Initializer)> {
        let Some(when) = DefaultWhen::of_operator(self.spelling(operator)) else { return self.syntax_error() };
        let mut constant = None;
        let parsed = self.parse_function(self.anonymous_label(), Captures::WhenDefined, |parser, sub| {
            parser.scopes.open_method(parser.pragmas.package.clone(), &"$<self>".into());
            let value = parser.expression()?;
            constant = if value.is(OpCode::Const) && sigil == b'$' { value.constant().cloned() } else { None };
            let mut statements = parser.method_start();
            statements.extend([in_void(parser.build.leaf(OpCode::NextState)), value]);
            let body = apply(parser.sequence(OpCode::LineSeq, &statements), Want::Caller);
            sub.root = Some(parser.build.op(OpCode::LeaveSub, &[body]));
            Ok(())
        })?;
        let Some(root) = parsed.root else { return self.syntax_error() };
        let code = self.finish_code(parsed.label, root);
        Ok((when, constant.map_or(Initializer::Computed(code), Initializer::Constant)))
    }

    /// Compiles the method that `:reader` or `:writer` stands for.
    fn define_accessor(&mut self, field: &Str, (attribute, name): Attribute) -> Flow<()> {
        let (bare, variable) = (field.slice(1..field.len()), field.bytes());
        let (name, source) = match attribute.as_str() {
            "param" => return Ok(()),
            "reader" => (name.unwrap_or(bare), [b"() { ", variable, b" }"].concat()),
            "writer" if variable[0] == b'$' => {
                let source = [b"(", variable, b"_) { ", variable, b" = ", variable, b"_; $self }"].concat();
                (name.unwrap_or_else(|| format!("set_{bare}").into()), source)
            }
            "writer" => return self.fatal("Cannot apply a :writer attribute to a non-scalar field"),
            _ => return self.fatal(format_args!("Unrecognized field attribute {attribute}")),
        };
        let spelling = name.to_string();
        if spelling.starts_with(char::is_numeric) || !spelling.chars().all(|next| next == '_' || next.is_alphanumeric())
        {
            return self.fatal(format_args!("\"{name}\" is not a valid name for a generated method"));
        }
        self.inside(source, self.last_start, |parser| parser.define_sub(&name, SubKind::Method))
    }

    /// `method NAME ...`
    pub(super) fn named_method(&mut self) -> Flow<()> {
        self.class_keyword()?;
        let name = self.expect(Rule::want_name, Rule::name)?;
        self.define_sub(&self.text(name), SubKind::Method)
    }

    /// `method ...` as an expression, after the keyword.
    pub(super) fn anonymous_method(&mut self) -> Flow<OpRef> {
        self.warn_of_class_feature("method")?;
        self.anonymous_sub(SubKind::Method)
    }

    /// Whether a word starts one of the feature's declarations. Without a name, `method` starts an expression.
    pub(super) fn starts_declaration(&self, word: Token) -> bool {
        let next = self.source.shadow().as_bytes().get(self.source.after_space_from(word.end));
        match self.spelling(word) {
            "method" => matches!(next, Some(b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x1E)),
            word => matches!(word, "class" | "field" | "ADJUST"),
        }
    }

    pub(super) fn adjust_block(&mut self) -> Flow<()> {
        self.class_keyword()?;
        let (class, layout) = self.current_class("ADJUST")?;
        let label = Label { takes_instance: true, ..Label::new(class.name.clone(), "ADJUST".into()) };
        let parsed = self.parse_sub(label, Captures::WhenDefined)?;
        let Some(root) = parsed.root else { return self.syntax_error() };
        let block = self.finish_code(parsed.label, root);
        self.current_class("ADJUST")?;
        layout.adjusters.borrow_mut().push(block);
        Ok(())
    }

    /// Gives the sub that has just been opened its `$self`, and the fields of its class.
    pub(super) fn open_method(&mut self) -> Flow<()> {
        let (class, _) = self.current_class("method")?;
        self.scopes.open_method(class, &"$self".into());
        Ok(())
    }

    /// The `methstart` statement, built after the body, once the fields that the method uses are known.
    pub(super) fn method_start(&mut self) -> Vec<OpRef> {
        let Some(method) = self.scopes.function().method.take() else { return Vec::new() };
        let start = self.build.leaf(OpCode::MethodStart).detailed(Detail::MethodStart(self.keep(method.start)));
        vec![in_void(self.build.leaf(OpCode::NextState)), in_void(start)]
    }

    /// `__CLASS__`
    pub(super) fn class_of_instance(&mut self) -> Flow<OpRef> {
        self.warn_of_class_feature("__CLASS__")?;
        match self.scopes.find(self.host, &CLASS_NAME.into()) {
            Some(Found::Lexical(name)) => Ok(self.build.unary(OpCode::Stringify, self.build.lexical(name))),
            _ => self.fatal("Cannot use __CLASS__ outside of a method or field initializer expression"),
        }
    }
}
