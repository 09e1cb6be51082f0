//! Subs, `use`, formats, and whatever else a program declares between its statements.

use super::calls::method_name;
use super::constants::{content, string_literal};
use super::functions::module_name;
use super::operators::Precedence;
use super::statements::inner;
use super::{Deparser, Extent, body_of, classes};
use crate::optree::Passing;
use crate::optree::{Arity, Body, Capture, Detail, Flags, Home, OpCode, OpRef};
use crate::runtime::Features;
use crate::runtime::perl::classes::DefaultWhen;
use crate::runtime::perl::convert;
use crate::runtime::perl::declarations::{Declaration, Declared};
use crate::runtime::perl::text::formats::Picture;
use crate::value::{Code, Definition, Label, Str, Value};

/// The `refassign` that makes a lexical sub when its block is entered, if `op` is one.
fn lexical_definition(op: OpRef) -> Option<OpRef> {
    let op = if inner(op).is(OpCode::Once) { inner(op).kid(1) } else { op };
    (op.is(OpCode::RefAssign) && op.has(Flags::DEFINED)).then_some(op)
}

pub fn defines_lexical_sub(op: OpRef) -> bool {
    lexical_definition(op).is_some()
}

/// The checks that a signature makes, as statements.
fn arity_checks(arity: &Arity) -> Vec<String> {
    let check = |problem: &str, test: String| {
        format!("die sprintf(\"{problem} for subroutine at %s line %d.\\n\", (caller)[1, 2]) {test};")
    };
    let most = arity.required + arity.optional;
    let checks = [
        (arity.required > 0).then(|| check("Too few arguments", format!("unless @_ >= {}", arity.required))),
        arity.slurpy.is_none().then(|| check("Too many arguments", format!("unless @_ <= {most}"))),
        (arity.slurpy == Some(b'%'))
            .then(|| check("Odd name/value argument", format!("if @_ > {most} and (@_ - {most}) & 1"))),
    ];
    checks.into_iter().flatten().collect()
}

impl Deparser<'_> {
    /// Adds the lines for what is declared before `position`, by the program and among the block's lexical `subs`.
    pub(super) fn declare_up_to(&mut self, position: u32, subs: &mut Vec<OpRef>, lines: &mut Vec<String>) {
        loop {
            let sub_start = subs.first().map(|sub| sub.span.get().end).filter(|end| *end <= position);
            let is_due = |next: &mut Declaration| {
                next.position < sub_start.unwrap_or(position) && !matches!(next.what, Declared::Data(_))
            };
            if let Some(declaration) = self.declarations.pop_front_if(is_due) {
                self.declaration(declaration, lines);
            } else if let Some(definition) = sub_start.and_then(|_| lexical_definition(subs.remove(0))) {
                lines.push(self.lexical_sub(definition));
            } else {
                return;
            }
        }
    }

    fn declaration(&mut self, Declaration { site, what, .. }: Declaration, lines: &mut Vec<String>) {
        // The block that the switches make is written from what it has set.
        if site.line.get() == 0
            && matches!(&what, Declared::Code(code) if body_of(code).is_some_and(|body| body.label.origin.is_some()))
        {
            return;
        }
        if !matches!(what, Declared::Class { .. }) {
            self.enter_site(&site, lines);
        }
        lines.extend(self.line_directive(&site));
        lines.push(match what {
            Declared::Class { version, attributes } => self.class(&site, version, &attributes),
            Declared::Field { name, attributes, field } => self.field(&name, &attributes, &field),
            Declared::Code(code) if code.label().is_format => self.format(&code),
            Declared::Code(code) => self.use_statement(&code).unwrap_or_else(|| self.named_sub(&code)),
            Declared::Requirement { version, is_use } => {
                format!("{} {};", if is_use { "use" } else { "no" }, version_text(&version))
            }
            Declared::Version { package, version } => {
                format!("BEGIN {{ ${package}::VERSION = {} }}", string_literal(&version))
            }
            Declared::Data(_) => String::new(),
        });
    }

    /// Adds the marker before the program's data, and returns that data.
    pub(super) fn data_section(&mut self, lines: &mut Vec<String>) -> Str {
        let Some(Declaration { site, what: Declared::Data(data), .. }) = self.declarations.pop_back() else {
            return Str::default();
        };
        if !data.is_empty() {
            self.enter_site(&site, lines);
            lines.push("__DATA__".into());
        }
        data
    }

    /// The `use` or `no` for which the front end has made the block `code`, if it has.
    fn use_statement(&mut self, code: &Code) -> Option<String> {
        let steps = self.tree(body_of(code).filter(|body| body.label.origin.is_none())?).kid(0).kids();
        let file =
            steps[0].kids().first().map(|file| if steps[0].is(OpCode::Require) { *file } else { file.items()[0] })?;
        let module = module_name(inner(file))?;
        let (mut verb, mut version, mut list) = ("use", String::new(), " ()".to_owned());
        for call in &steps[1..] {
            let [_, arguments @ .., method] = call.kid(0).items() else { return None };
            match method_name(method)?.as_str() {
                "VERSION" => version = format!(" {}", version_text(&content(arguments[0].constant()?))),
                method => {
                    verb = if method == "import" { "use" } else { "no" };
                    list =
                        if arguments.is_empty() { String::new() } else { format!(" ({})", self.bare_list(arguments)) };
                }
            }
        }
        Some(format!("{verb} {module}{version}{list};"))
    }

    fn named_sub(&mut self, code: &Code) -> String {
        let label = code.label();
        let name = if label.package == self.pragmas.package.name { label.name.clone() } else { label.full_name() };
        let definition = self.sub_definition(code);
        if label.takes_instance && name == *"ADJUST" {
            return format!("ADJUST {definition}");
        }
        format!("{}{} {name} {definition}", if label.is_lexical { "my " } else { "" }, classes::keyword(&label))
    }

    fn lexical_sub(&mut self, definition: OpRef) -> String {
        let Some(variable) = definition.lexical() else { return String::new() };
        let word = if matches!(variable.home, Home::Captured(_)) {
            self.feature_word("state", Features::STATE)
        } else {
            "my".into()
        };
        let closure = self.expression(definition.kid(0), Precedence::Comma);
        let name = self.declare_lexical(variable).split_off(1);
        match closure.split_once(' ') {
            Some((keyword @ ("sub" | "method"), rest)) => format!("{word} {keyword} {name} {rest}"),
            _ => format!("{word} sub {name};"),
        }
    }

    pub(super) fn anonymous_sub(&mut self, closure: OpRef, attributes: &str) -> String {
        let Detail::Body(body) = closure.detail.get() else { return self.refuse("this sub") };
        format!("{} {}", classes::keyword(&body.label), self.compiled_sub(&body.label, body, attributes))
    }

    /// The block of a `defer` or a `finally`.
    pub(super) fn block_of_closure(&mut self, closure: OpRef) -> String {
        self.anonymous_sub(closure, "").trim_start_matches("sub ").into()
    }

    /// Everything after the name of a sub.
    pub(super) fn sub_definition(&mut self, code: &Code) -> String {
        let (label, definition) = (code.label(), code.definition.borrow().clone());
        match definition {
            _ if let Some(body) = body_of(code) => self.compiled_sub(&label, body, ""),
            Definition::Constant(value) => format!("{}{{ {} }}", self.sub_head(&label, ""), self.literal(&value, 1)),
            Definition::ConstantList(values) => {
                let values = values.elements().to_vec();
                format!("{}{{ {} }}", self.sub_head(&label, ""), self.literals(&values, 1))
            }
            _ => self.sub_head(&label, "") + ";",
        }
    }

    /// The prototype and the attributes, each with a space after it.
    fn sub_head(&self, label: &Label, attributes: &str) -> String {
        let mut words = Vec::from_iter(label.prototype.as_ref().map(|prototype| {
            if self.pragmas.features.contains(Features::SIGNATURES) {
                format!(": prototype({prototype})")
            } else {
                format!("({prototype})")
            }
        }));
        words.extend(
            [(label.is_lvalue, ": lvalue"), (label.is_method, ": method"), (!attributes.is_empty(), attributes)]
                .into_iter()
                .filter(|word| word.0)
                .map(|word| word.1.into()),
        );
        words.iter().map(|word| format!("{word} ")).collect()
    }

    fn compiled_sub(&mut self, label: &Label, body: &Body, attributes: &str) -> String {
        let root = self.tree(body);
        let is_parameter =
            |pair: &[OpRef]| matches!(pair, [_, op] if matches!(op.code(), OpCode::ArgCheck | OpCode::ArgElement));
        self.scoped(|this| {
            let mut statements = this.after_method_start(root.kid(0).kids());
            let signature = statements
                .split_off(..2 * statements.chunks(2).take_while(|pair| is_parameter(pair)).count())
                .unwrap_or_default();
            // A lexical from outside hides the package variable of its name.
            for capture in &body.captures {
                if let Capture::Outer(lexical) = capture {
                    this.declare_lexical(lexical);
                }
            }
            let is_recent = |op: &OpRef| {
                matches!(op.detail.get(), Detail::Parameter(own) if own.default_when != DefaultWhen::Missing || !matches!(own.passing, Passing::ByPosition))
            };
            let keeps_signature = signature.iter().any(is_recent) ||
                this.extent == Extent::Program || this.pragmas.features.contains(Features::SIGNATURES);
            let mut head = this.sub_head(label, attributes);
            if keeps_signature && !signature.is_empty() {
                head += &format!("({}) ", this.signature(signature));
            }
            head + &this.braces(|this| {
                let mut lines = if keeps_signature { Vec::new() } else { this.signature_as_statements(signature) };
                lines.extend(this.statements(statements, root.span.get().end));
                lines
            })
        })
    }

    fn signature(&mut self, ops: &[OpRef]) -> String {
        let Detail::Arity(arity) = ops[1].detail.get() else { return String::new() };
        let mut parameters = Vec::new();
        for op in ops {
            let (OpCode::ArgElement, Detail::Parameter(parameter)) = (op.code(), op.detail.get()) else { continue };
            let operator = DefaultWhen::OPERATORS[parameter.default_when as usize].0;
            let default = op
                .kids()
                .first()
                .map(|default| format!(" {operator} {}", self.expression(default.kid(0), Precedence::Assign)));
            let is_slurpy = parameter.index == arity.required + arity.optional;
            let nameless = || char::from(if is_slurpy { arity.slurpy.unwrap_or(b'$') } else { b'$' }).to_string();
            let name = parameter.variable.map_or_else(nameless, |variable| self.declare_lexical(variable));
            let is_optional = parameter.index >= arity.required && !is_slurpy;
            let name = if matches!(parameter.passing, Passing::ByName(_)) { format!(":{name}") } else { name };
            parameters.push(name + &default.unwrap_or_else(|| if is_optional { "=" } else { "" }.into()));
        }
        parameters.join(", ")
    }

    /// A signature for where the feature is off.
    fn signature_as_statements(&mut self, ops: &[OpRef]) -> Vec<String> {
        let mut lines = Vec::new();
        for op in ops {
            match (op.code(), op.detail.get()) {
                (OpCode::ArgCheck, Detail::Arity(arity)) => {
                    self.enter_site(op.site.get(), &mut lines);
                    lines.extend(arity_checks(arity));
                }
                (OpCode::ArgElement, Detail::Parameter(parameter)) => {
                    let index = parameter.index;
                    let value = match op.kids() {
                        [default] => {
                            format!(
                                "@_ > {index} ? $_[{index}] : {}",
                                self.expression(default.kid(0), Precedence::Assign)
                            )
                        }
                        _ if parameter.variable.is_some_and(|variable| variable.sigil() != b'$') => {
                            format!("@_[{index} .. $#_]")
                        }
                        _ => format!("$_[{index}]"),
                    };
                    lines.extend(
                        parameter.variable.map(|variable| format!("my {} = {value};", self.declare_lexical(variable))),
                    );
                }
                _ => {}
            }
        }
        lines
    }

    fn format(&mut self, code: &Code) -> String {
        let mut text = format!("format {} =\n", code.label().name);
        for statement in body_of(code).map_or(&[][..], |body| self.tree(body).kid(0).kids()) {
            let line = if statement.is(OpCode::Leave) { inner(statement.kid(1)).kid(0) } else { statement };
            let Some(picture) = line.compiled::<Picture>() else { continue };
            text += &picture.to_string();
            if picture.has_fields() {
                text += &format!("{}\n", self.bare_list(line.items()).replace(&self.new_line(), " "));
            }
        }
        text + "."
    }
}

fn version_text(version: &Value) -> String {
    crate::runtime::perl::versions::literal(version)
        .cloned()
        .unwrap_or_else(|| convert::plain_text(version))
        .to_string()
}
